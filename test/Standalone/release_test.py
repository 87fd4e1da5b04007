"""The files that release 0.1.0 wrote open whole, and today's files hold all that they held."""

import json
import re
import shutil
import unittest
from typing import Any

from binary import RECEIPTS, ROOT, BinaryTest

STORED = ROOT / "test/release/0.1.0/files"
RUN = "run events --config config.ini --json run.json"


def settings_of(text: str) -> dict[str, str]:
    return dict(re.findall(r"^([\w.]+) = ?(.*)$", text, re.MULTILINE))


def typed_keys(value: Any, path: str = "") -> set[tuple[str, str]]:
    """Every key of a JSON value with its type. Null stands for any type, so it has only a key."""
    found = {(path, "key")} | ({(path, type(value).__name__)} if value is not None else set())
    if isinstance(value, dict):
        return found.union(*(typed_keys(item, f"{path}/{key}") for key, item in value.items()))
    if isinstance(value, list):
        return found.union(*(typed_keys(item, f"{path}[]") for item in value))
    return found


def typed_columns(rows: list[dict[str, str]]) -> dict[str, str]:
    forms = {"integer": r"-?\d+", "number": r"-?[\d.]+(e[-+]?\d+)?", "ids": r"\d+( \d+)*",
             "text": ".*"}
    return {column: next(name for name, form in forms.items()
                         if all(re.fullmatch(form, row[column]) for row in rows))
            for column in rows[0]}


class Test(BinaryTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(STORED, self.folder, dirs_exist_ok=True)

    def test_settings_files_keep_every_value(self) -> None:
        for name, count in (("config.ini", 35), ("tuned.ini", 23)):
            stored = settings_of((STORED / name).read_text())
            self.assertEqual(len(stored), count)
            loaded = settings_of(self.gpureco(f"config --config {name}").stdout)
            self.assertEqual({key: loaded.get(key) for key in stored}, stored)
        self.gpureco(f"{RUN} -o plain")
        self.gpureco(f"{RUN} -o tuned --config tuned.ini")
        self.assert_same_tracks("tuned", "plain")

    def test_events_truth_and_detector_are_read_whole(self) -> None:
        self.assertNotIn("warning", self.gpureco(f"{RUN} --qa").stderr)
        report, stored = self.report(), self.report("report.json")
        self.assertEqual((report["detector"], report["bz"]), ("alice-run1", -0.5))
        for key in ("name", "status", "clusters", "strays", "duplicates"):
            self.assertEqual([e[key] for e in report["events"]], [e[key] for e in stored["events"]])
        self.assertEqual((report["qa"]["out_of"]["efficiency"], report["qa"]["efficiency"]),
                         (4, 100))

    def test_the_report_keeps_every_key_and_type(self) -> None:
        self.gpureco(f"{RUN} --qa --quiet -o new")
        stored = typed_keys(json.loads((STORED / "report.json").read_text()))
        self.assertLessEqual({("/events[]/caps/links", "int"), ("/qa/pull", "float")}, stored)
        self.assertEqual(stored - typed_keys(self.report()), set())

    def test_track_files_keep_every_column_and_type(self) -> None:
        self.gpureco(f"{RUN} -o new")
        stored, new = (self.table(f"{folder}/event1.tracks.csv") for folder in ("tracks", "new"))
        self.assertEqual(set(typed_columns(stored).values()), {"integer", "number", "ids"})
        self.assertLessEqual(typed_columns(stored).items(), typed_columns(new).items())

    def test_receipts_in_a_folder_load(self) -> None:
        self.gpureco(f"{RUN} -o new")
        self.assertNotIn("warning", self.gpureco(f"{RUN} -o tracks --resume").stderr)
        self.assert_same_tracks("tracks", "new")  # Kept if they are current, else made anew.

        # Only the stored receipt can tell that these tracks were of other clusters.
        shutil.copytree(STORED / "tracks", self.folder / "tracks", dirs_exist_ok=True)
        shutil.copy(STORED / "events/event2.csv", self.folder / "events/event1.csv")
        self.assertIn("other clusters", self.gpureco(f"{RUN} -o tracks").stderr)

    def test_tracks_and_receipts_in_hdf5_load(self) -> None:
        self.need_module("hdf5")
        self.gpureco("convert tracks.h5 unpacked")
        self.assertEqual((self.folder / "unpacked" / RECEIPTS).read_text(),
                         (STORED / "tracks" / RECEIPTS).read_text())
        for name in ("event1.tracks.csv", "event2.tracks.csv"):
            self.assertEqual(self.table(f"unpacked/{name}"), self.table(f"tracks/{name}"))

        self.assertNotIn("warning", self.gpureco(f"{RUN} -o tracks.h5 --resume").stderr)
        self.gpureco(f"{RUN} -o new.h5")
        self.gpureco("convert tracks.h5 resumed")
        self.gpureco("convert new.h5 new")
        self.assert_same_tracks("resumed", "new")

    def test_events_truth_and_tracks_convert_without_loss(self) -> None:
        self.need_module("hdf5")
        shutil.copytree(STORED / "tracks", self.folder / "events", dirs_exist_ok=True)
        self.gpureco("convert events all.h5")
        self.gpureco("convert all.h5 back")
        names = [path.relative_to(self.folder / "events")
                 for path in (self.folder / "events").rglob("*.csv")]
        self.assertEqual(len(names), 8)
        for name in names:
            self.assertEqual(self.table(f"back/{name}"), self.table(f"events/{name}"), name)


if __name__ == "__main__":
    unittest.main()
