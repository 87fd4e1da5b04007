"""HDF5 files: what we write, what h5py makes of it, and what others write."""

import gzip
import importlib
import random
import re
import resource
import shutil
import subprocess
import sys
import unittest
from typing import Any

from binary import BINARY, BUILD, ROOT, BinaryTest

# Written by the first release, and never to be written again.
VERSION_1 = ROOT / "test/release/0.1.0/files/layout_1.h5"
RUN = "run --backend cpu --json run.json"


class Test(BinaryTest):
    def setUp(self) -> None:
        super().setUp()
        self.need_module("hdf5")

    def h5py(self) -> Any:
        try:
            return importlib.import_module("h5py")
        except ImportError:
            self.need(False, "there is no h5py")

    def tree(self, folder: str) -> dict[str, bytes]:
        top = self.folder / folder
        return {str(p.relative_to(top)): p.read_bytes() for p in top.rglob("*") if p.is_file()}

    def test_a_folder_comes_back_byte_for_byte(self) -> None:
        self.generate(10)
        self.gpureco("generate events --seed 11 --particles 600")  # Several chunks.
        (self.folder / "events/empty.csv").write_text("x,y,z\n")
        self.gpureco(f"{RUN} events -o events --qa")
        from_csv = self.report()
        self.gpureco("convert events all.h5")
        self.gpureco("convert all.h5 back")
        self.assertEqual(self.tree("back"), self.tree("events"))
        self.gpureco(f"{RUN} all.h5 -o out --qa")
        self.assertEqual(self.files("out"), {name: text for name, text in self.tree("back").items()
                                             if name.endswith(".tracks.csv")})
        self.assertEqual(self.report()["qa"], from_csv["qa"])
        self.assertEqual([e["name"] for e in self.report()["events"]],
                         [e["name"] for e in from_csv["events"]])

    def test_strays_and_further_columns_are_kept(self) -> None:
        text = ('Title\n;Event;X;y;z;row;q;serial;note\r\n0;voilà;85,5;1;2;158;1,5;007;"a;""b"""\n'
                '1;2;0;0;0;;;12;x\n2;voilà;85,5;1;2;158;2;8;=1+1\n')
        (self.folder / "in.csv.gz").write_bytes(gzip.compress(text.encode()))
        self.gpureco("convert in.csv.gz in.h5")
        self.gpureco("convert in.h5 back")
        header = "x,y,z,row,column_4,q,serial,note\n"
        self.assertEqual({name: text.decode() for name, text in self.tree("back").items()}, {
            "in_voilà.csv": f'{header}85.5,1,2,158,0,1.5,007,"a;""b"""\n'
                            '85.5,1,2,158,2,2,8,\'=1+1\n',
            "in_2.csv": f"{header}0,0,0,,1,,12,x\n"})
        self.gpureco("convert back again.h5")
        self.assertTrue(self.tree(".")["again.h5"].count(b"=1+1") == 1)
        self.assertNotIn(b"'=1+1", self.tree(".")["again.h5"])

    def test_the_manuals_python_runs_and_the_settings_reproduce_the_file(self) -> None:
        h5py = self.h5py()
        self.gpureco("generate events.h5 -n 2 --particles 20 --detector alice-run1 --bz=-0.2")
        self.assertIn("--bz=-0.2", self.gpureco(f"{RUN} events.h5 --detector alice-run1").stderr)
        self.gpureco(f"{RUN} events.h5 -o tracks.h5 --detector alice-run1 --bz=-0.2")
        manual = (ROOT / "docs/hdf5.md").read_text()
        code = "".join(re.findall(r"```python\n(.*?)```", manual, re.S))
        subprocess.run([sys.executable, "-c", code], cwd=self.folder, check=True,
                       stdout=subprocess.DEVNULL)
        self.gpureco(f"{RUN} mine.h5 events.h5 -o out --detector alice-run1 --bz=-0.2")
        self.assertEqual(self.files("out")["first.tracks.csv"],
                         self.files("out")["event1.tracks.csv"])
        with h5py.File(self.folder / "tracks.h5") as file:
            tracks, ids = file["events/event2/tracks"], file["events/event2/cluster_ids"]
            rows = self.table("out/event2.tracks.csv")
            self.assertTrue(tracks.fletcher32 and ids.fletcher32 and len(tracks) == len(rows) > 10)
            for track, row in zip(tracks, rows):
                own = ids[track["first_cluster"]:][:track["cluster_count"]]
                self.assertEqual(" ".join(map(str, own)), row.pop("cluster_ids"))
                self.assertEqual([track[k] for k in row],
                                 [track[k].dtype.type(row[k]) for k in row])
        for name, command in (("events", "generate -n 2"), ("tracks", f"{RUN} events.h5")):
            self.gpureco(f"convert {name}.h5 {name}")
            self.gpureco(f"{command} -o again_{name}.h5 --config {name}/settings.ini")
            self.assertTrue(self.tree(".")[f"again_{name}.h5"] == self.tree(".")[f"{name}.h5"])

    def test_version_1_stays_readable(self) -> None:
        self.gpureco("convert", VERSION_1, "old")
        files = {name: text.decode().splitlines() for name, text in self.tree("old").items()}
        self.assertEqual({name: len(lines) for name, lines in files.items()}, {
            ".gpureco-receipts": 2, "event1.csv": 323, "event1.tracks.csv": 3, "event2.csv": 322,
            "event2.tracks.csv": 3, "settings.ini": 5, "truth/event1.labels.csv": 323,
            "truth/event1.particles.csv": 3, "truth/event2.labels.csv": 322,
            "truth/event2.particles.csv": 3})
        self.assertEqual(files["event1.csv"][:2],
                         ["x,y,z,sector,row", "86.464676,99.402306,71.61029,2,62"])
        self.assertEqual(self.table("old/event1.tracks.csv")[0]["px"], "-0.7101809")
        self.assertIn("tpc.bz = -0.5", files["settings.ini"])
        self.gpureco(f"{RUN} --config old/settings.ini --qa -o from_file", VERSION_1)
        self.gpureco(f"{RUN} --config old/settings.ini --qa -o from_csv old")
        self.assert_same_tracks("from_file", "from_csv")

    def test_damage_anywhere_is_an_error_or_harmless(self) -> None:
        self.gpureco("convert", VERSION_1, "whole")
        original, whole, refused = VERSION_1.read_bytes(), self.tree("whole"), 0
        for place in random.Random(1).sample(range(len(original)), 40):
            damaged = bytearray(original)
            damaged[place] ^= 0x10
            (self.folder / "damaged.h5").write_bytes(damaged)
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            result = subprocess.run([BINARY, "convert", "damaged.h5", "out"], cwd=self.folder,
                                    capture_output=True, text=True)
            self.assertLessEqual(self.tree("out").items(), whole.items(), place)
            if result.returncode != 0 or self.tree("out") != whole:
                self.assertIn(result.returncode, (1, 2), place)
                self.assertRegex(result.stderr, "damaged.h5.*(damaged|not an HDF5)")
                refused += 1
        self.assertGreater(refused, 20)

    def test_bad_files_and_events_fail_alone_with_their_cause(self) -> None:
        h5py, numpy = self.h5py(), importlib.import_module("numpy")
        (self.folder / "cut.h5").write_bytes(VERSION_1.read_bytes()[:-100])
        (self.folder / "text.h5").write_text("x,y,z\n" * 200)
        h5py.File(self.folder / "foreign.h5", "w").close()
        with h5py.File(self.folder / "newer.h5", "w") as file:
            file.attrs["gpureco_layout"] = 2
        with h5py.File(self.folder / "own.h5", "w") as file:
            file.attrs["gpureco_layout"] = 1
            kind = [("Z", ">f8"), ("y", "f4"), ("x", "f8"), ("row", "i1"),
                    ("note", h5py.string_dtype())]
            for name, z, row in (("a", 9, 0), ("b", numpy.nan, 0), ("c", 9, -1)):
                file[f"events/{name}/clusters"] = numpy.array([(z, 14.8, 83.9, row, "n")], kind)
            file["events/d/clusters"] = numpy.zeros(1, kind[:2])
            file["events/e/clusters"] = numpy.zeros((1, 3))
            file.create_dataset("events/f/clusters", (10**12,), kind[:3], chunks=(1000,))
            file["events/g/hits"] = numpy.zeros(1, kind[:3])
        self.gpureco(f"{RUN} own.h5 cut.h5 text.h5 foreign.h5 newer.h5 none.h5", code=1)
        good, *bad = self.report()["events"]
        self.assertEqual((good["status"], good["clusters"], good["strays"]), ("ok", 1, 0))
        causes = ("events/b/clusters: z of cluster 0 is nan", "row of cluster 0 is -1",
                  "missing the column 'x'", "named columns", "limit of 20000000", "no such table",
                  "cut.h5: the file is cut off", "not an HDF5 file", "lacks the attribute",
                  "version '2'.*newer gpureco", "No such file")
        for event, cause in zip(bad, causes, strict=True):
            self.assertRegex(event["error"], cause)
        self.gpureco("convert newer.h5 out", code=2)

    def test_nothing_is_overwritten_or_left_half_written(self) -> None:
        self.generate(3)
        self.gpureco("run events --backend cpu -o events")
        self.gpureco("convert events events.h5")
        before = self.tree(".")

        def small_disk() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        result = self.gpureco("convert events events.h5", code=1, preexec_fn=small_disk)
        self.assertIn("cannot write events.h5: File too large", result.stderr)
        for line in ("run events.h5 -o events.h5", "run events -o events.h5", "generate events.h5",
                     "convert events.h5 other.h5", "convert events", "convert none none.h5",
                     "run events/event1.tracks.csv"):
            self.gpureco(line, code=2)
        self.assertIn("limit",
                      self.gpureco("generate x.h5 --set input.max_clusters=9", code=2).stderr)
        self.gpureco("run events --backend cpu --gpu-only -o none.h5", code=3)
        self.assertTrue(self.tree(".") == before)
        self.assertEqual(len(list(self.folder.iterdir())), 2)
        (self.folder / "events/event2.csv").write_text("x,y,z\n1,2\n")
        self.assertIn("event2.csv:2", self.gpureco("convert events some.h5", code=1).stderr)

    def test_only_our_own_files_of_the_same_kind_are_replaced(self) -> None:
        self.generate(2)
        for line in ("generate g.h5 -n 2 --particles 5", "convert g.h5 mixed", "convert g.h5 mixed",
                     "convert events real.h5", "convert events real.h5", f"{RUN} events -o late"):
            self.gpureco(line)
        for folder in ("mixed", "late"):
            shutil.copy(self.folder / "events/event1.csv", self.folder / folder / "real.csv")
            self.gpureco(f"convert {folder} {folder}.h5")
        self.h5py().File(self.folder / "foreign.h5", "w").close()
        before = self.tree(".")
        for line in ("convert late real.h5", "convert mixed real.h5", "convert events foreign.h5",
                     "convert g.h5 events", "run events -o late.h5", "run events -o foreign.h5",
                     "generate mixed.h5", "generate foreign.h5"):
            self.assertIn("will not overwrite", self.gpureco(line, code=2).stderr)
        self.assertTrue(self.tree(".") == before)

    def test_convert_takes_the_events_that_run_takes(self) -> None:
        h5py, numpy = self.h5py(), importlib.import_module("numpy")
        with h5py.File(self.folder / "own.h5", "w") as file:
            file.attrs["gpureco_layout"] = 1
            kind = [("x", "f4"), ("y", "f4"), ("z", "f4"), ("Event", h5py.string_dtype())]
            for name, labels in (("a", "pp"), ("b", "pq")):
                file[f"events/{name}/clusters"] = numpy.array(
                    [(83.75, 15.75, z, label) for z, label in enumerate(labels)], kind)
            file.create_group("events/c/clusters")
        for line in (f"{RUN} own.h5", "convert own.h5 out"):
            errors = self.gpureco(line, code=1).stderr
            self.assertRegex(errors, "(?s)b/clusters.*several events.*c/clusters.*not a group")
        self.assertEqual(self.files("out"),
                         {"a.csv": b"x,y,z,Event\n83.75,15.75,0,p\n83.75,15.75,1,p\n"})
        (self.folder / "out/a.csv.gz").write_bytes(gzip.compress(b"x,y,z\n"))
        self.assertIn("becomes a-2", self.gpureco("convert out two.h5 --bz=-0.5").stderr)
        self.gpureco("convert two.h5 two")
        self.assertIn("settings.ini was written with --bz=-0.5", self.gpureco(f"{RUN} two").stderr)
        self.assertEqual([event["name"] for event in self.report()["events"]], ["a-2", "a"])

    def test_events_in_one_table_are_never_merged_in_silence(self) -> None:
        h5py, numpy = self.h5py(), importlib.import_module("numpy")
        rows = [(100 + z // 20, 1, 83.75, 15.75, z) for z in range(40)]
        with h5py.File(self.folder / "own.h5", "w") as file:
            file.attrs["gpureco_layout"] = 1
            for name, columns in (("a", "run,event"), ("b", "entry,q"), ("c", "trigger,q")):
                file[f"events/{name}/clusters"] = numpy.rec.array(rows, names=f"{columns},x,y,z")
        for line in (f"{RUN} own.h5", "convert own.h5 out"):
            errors = self.gpureco(line, code=1).stderr
            for text in ("'run' names several", "'entry' names several", "'trigger' cuts the rows"):
                self.assertIn(text, errors)
        self.assertNotIn("cuts", self.gpureco(f"{RUN} own.h5 --event-column none").stderr)
        (self.folder / "out/c.csv.xz").write_text("")
        errors = self.gpureco("convert out two.h5 --event-column trigger,q").stderr
        self.assertIn("passed over out/c.csv.xz", errors)
        with h5py.File(self.folder / "two.h5") as file:
            self.assertEqual(list(file["events"]), ["c_100_1", "c_101_1"])
            self.assertEqual(file["events/c_101_1/clusters"][:].tolist(),
                             [(83.75, 15.75, z, 101) for z in range(20, 40)])

    def test_a_sound_file_is_not_called_damaged(self) -> None:
        h5py, numpy = self.h5py(), importlib.import_module("numpy")
        table = numpy.rec.array([(83.75, 15.75, 1.0)], names="x,y,z")
        with h5py.File(self.folder / "own.h5", "w") as file:
            file.attrs["gpureco_layout"] = 1
            file["events/a/clusters"] = table
            file["events/b"] = table
            file["events/c"] = h5py.ExternalLink("gone.h5", "/a")
            file["events/d/clusters"] = h5py.SoftLink("/gone")
            file.create_dataset("events/e/clusters", (1,), table.dtype, external=[("gone", 0, 24)])
            file.create_dataset("events/f/clusters", data=numpy.repeat(table, 99),
                                compression="lzf")
            file["events/g/clusters"] = table.dtype
        self.assertNotIn("damaged", self.gpureco(f"{RUN} own.h5", code=1).stderr)
        good, *bad = self.report()["events"]
        self.assertEqual(good["status"], "ok")
        causes = ("events/b is not a group", "events/c is a link", "d/clusters is a link",
                  "in another file", "use gzip or none", "expected a table")
        for event, cause in zip(bad, causes, strict=True):
            self.assertIn(cause, event["error"])

    def test_a_module_of_another_release_is_refused(self) -> None:
        module = (BUILD / "lib/libgpureco_hdf5.so").read_bytes()
        release = self.gpureco("--version").stdout.split()[1].encode()
        (self.folder / "libgpureco_hdf5.so").write_bytes(
            module.replace(release + b"\0", b"9" * len(release) + b"\0"))
        result = self.gpureco("run", VERSION_1, code=2,
                              env={"GPURECO_BACKEND_PATH": str(self.folder)})
        self.assertRegex(result.stderr, "needs the HDF5 module.*install both from one build")

    def test_a_plain_run_loads_neither_hdf5_nor_mpi(self) -> None:
        loaded = self.gpureco(f"{RUN} --simulate 1 -o out", env={"LD_DEBUG": "files"}).stderr
        self.assertIn("libz.so", loaded)
        self.assertNotRegex(loaded, "libhdf5|libmpi")


if __name__ == "__main__":
    unittest.main()
