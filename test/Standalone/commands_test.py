"""The binary's commands, as a user runs them."""

import gzip
import json
import os
import pty
import random
import re
import resource
import shutil
import subprocess
import sys
import unittest
from collections import Counter

from binary import BINARY, PATIENCE, ROOT, SHARED, BinaryTest


class Test(BinaryTest):
    def test_run_finds_the_generated_particles(self) -> None:
        self.generate(1, "--particles 30 --bz=-0.5 --set simulation.min_pt=0.3")
        printed = self.gpureco("run events --backend cpu --bz=-0.5 -o out").stdout
        for word in ("Kernel", "events/s", "clusters/s", "p99", "Peak memory"):
            self.assertIn(word, printed)
        labels = [row["particle"] for row in self.table("events/truth/event1.labels.csv")]
        found = {}
        for track in self.table("out/event1.tracks.csv"):
            owners = Counter(labels[int(id)] for id in track["cluster_ids"].split())
            found[owners.most_common(1)[0][0]] = track
        particles = self.table("events/truth/event1.particles.csv")
        findable = [particle for particle in particles if int(particle["clusters"]) >= 100]
        self.assertGreater(len(findable), 20)
        for particle in findable:
            track, pt = found[particle["particle"]], float(particle["pt_first"])
            self.assertEqual(track["charge"], particle["charge"])
            self.assertAlmostEqual(float(track["px"]), float(particle["px_first"]), delta=0.1 * pt)
            self.assertAlmostEqual(float(track["cov_qpt_qpt"]) ** 0.5,
                                   float(track["sigma_q_over_pt"]), delta=1e-6)

    def test_the_report_describes_the_run(self) -> None:
        self.generate(4)
        result = self.gpureco("run events -s 1 -n 2 --runs 3 --preload --memory 8M -q",
                              "--config", ROOT / "config/cpu.ini", "--json", "new/run.json")
        self.assertEqual(result.stdout + result.stderr, "")
        report = self.report("new/run.json")
        self.assertEqual((report["backend"], report["program"]), ("cpu", "native"))
        self.assertEqual([event["name"] for event in report["events"]], ["event2", "event3"])
        self.assertEqual(report["summary"]["chain_runs"], 2 * (1 + 3))
        self.assertGreaterEqual(report["memory"]["arena_bytes"], 8 << 20)
        for event in report["events"]:
            self.assertEqual(event["clusters"], len(self.table(event["file"])))
            self.assertEqual((event["status"], event["backend"], event["runs"]), ("ok", "cpu", 3))
            self.assertGreater(event["median_ms"], 0)

    def test_a_run_for_a_set_time_goes_round_its_events(self) -> None:
        self.gpureco("run --simulate 1 --particles 1 --backend cpu --duration 1 --json run.json")
        self.assertGreaterEqual(self.report()["summary"]["wall_seconds"], 0.9)
        self.assertGreater(self.report()["events"][0]["runs"], 1)

    def test_empty_and_one_cluster_events_work(self) -> None:
        (self.folder / "none.csv").write_text("x,y,z\n")
        (self.folder / "one.csv").write_text("x,y,z\n83.75,15.8,48.5\n")
        self.gpureco("run . --backend cpu -o out --json run.json")
        self.assertEqual([event["clusters"] for event in self.report()["events"]], [0, 1])
        self.assertEqual(self.table("out/none.tracks.csv") + self.table("out/one.tracks.csv"), [])

    def test_one_packed_stream_of_events_gives_the_same_tracks(self) -> None:
        self.generate(2)
        self.gpureco("run events --backend cpu -o clean")
        rows = [(index, f"{number};{row['z']};{row['y']};{row['x']}".replace(".", ","))
                for number in (1, 2)
                for index, row in enumerate(self.table(f"events/event{number}.csv"))]
        text = "\r\n".join(["Two events", "Event;Z;Y;X", *(row for _, row in sorted(rows))])
        (self.folder / "all.gz").write_bytes(gzip.compress(text.encode("utf-16")))
        with (self.folder / "all.gz").open("rb") as stream:
            self.gpureco("run - --backend cpu -o piped", stdin=stream)
        clean = self.files("clean")
        self.assertEqual(self.files("piped"),
                         {name.replace("event", "stdin_"): clean[name] for name in clean})

    def test_shuffled_rows_strays_and_duplicates_change_only_the_ids(self) -> None:
        self.generate(1, "--particles 50")
        header, *rows = (self.folder / "events/event1.csv").read_text().splitlines()
        mixed = rows + rows[:7] + ["0,0,0,0,0"] * 3
        random.Random(1).shuffle(mixed)
        (self.folder / "events/mixed.csv").write_text("\n".join([header, *mixed, ""]))
        warnings = self.gpureco("run events --backend cpu -o out --json run.json").stderr
        self.assertIn("3 stray clusters off the pad rows and 7 exact duplicates", warnings)
        self.assertEqual(self.report()["events"][1]["clusters"], len(mixed))

        def tracks(name: str, lines: list[str]) -> list[dict[str, str]]:
            return [track | {"cluster_ids": " ".join(lines[int(id)] for id in ids)}
                    for track in self.table(f"out/{name}.tracks.csv")
                    for ids in [track["cluster_ids"].split()]]
        self.assertGreater(len(tracks("event1", rows)), 40)
        self.assertTrue(tracks("mixed", mixed) == tracks("event1", rows))

    def test_a_bad_file_fails_alone(self) -> None:
        self.generate(2)
        (self.folder / "events/bad\"<b>.csv").write_text("x,y,z\n1,nan,3\n")
        errors = self.gpureco("run events --backend cpu -o out --json run.json", code=1).stderr
        self.assertIn("<b>.csv:2: y is 'nan'", errors)
        self.assertEqual(self.statuses(), ["failed", "ok", "ok"])
        self.assertEqual(sorted(self.files("out")), ["event1.tracks.csv", "event2.tracks.csv"])
        self.gpureco("run events/bad\"<b>.csv absent.csv --backend cpu", code=2)

    def test_bad_usage_and_settings_give_code_2(self) -> None:
        (self.folder / "a.ini").write_text("\nthraeds = 2\n")
        for line, message in {"": "give a command", "fly": "no command 'fly'",
                              "run": "--simulate", "run --simulate 1 -s 1": "--first",
                              "run --simulate 1 --backend hip": "hip",
                              "run --simulate 1 --detector star": "alice-run3",
                              "generate events --species quark": "quark",
                              "run --simulate 1 -o -": "standard output",
                              "run --simulate 1 -o t.root": "ends in .h5",
                              "generate events.CSV": "folder of CSV files",
                              "run --out a": "the nearest is --output",
                              "compare --simulate 1 --against foo": "cpu",
                              "compare --simulate 1 --against input.detector=alice-run1":
                                  "cannot change input.detector",
                              "config --config a.ini": "a.ini:2"}.items():
            self.assertIn(message, self.gpureco(line, code=2).stderr)
        self.assertIn("empty", self.gpureco("run --simulate 1 -o", "", code=2).stderr)

    def test_what_would_pass_unnoticed_gets_a_warning(self) -> None:
        self.generate(1, "--particles 10 --bz=-0.5")
        result = self.gpureco("run events -q --program source",
                              env={"OCL_ICD_VENDORS": str(self.folder)})
        self.assertRegex(result.stderr, "(?s)written with --bz=-0.5.*--program has no effect")
        self.assertIn("Overall", self.gpureco("run events --backend cpu --qa -q").stdout)
        self.assertIn("--json has no effect",
                      self.gpureco("compare events --against cpu --json a.json").stderr)

    def test_a_detector_that_is_not_as_described_gets_a_warning(self) -> None:
        preset = (ROOT / "config/detectors/alice-run3.ini").read_text()
        for name, scale in (("blurred", 3), ("sharp", 0.3)):
            (self.folder / f"{name}.ini").write_text(re.sub(
                r"(?m)^(base|diffusion|angular) = ([\d.]+)",
                lambda found: f"{found[1]} = {scale * float(found[2])}", preset))
            self.gpureco(f"generate {name} --detector {name}.ini")
        line = "run --backend cpu -q"
        self.assertRegex(self.gpureco(f"{line} blurred").stderr, "chi2/ndf .* scatter more")
        self.assertRegex(self.gpureco(f"{line} sharp").stderr, "chi2/ndf .* scatter less")
        self.assertEqual(self.gpureco(f"{line} blurred --detector blurred.ini").stderr, "")
        self.assertIn("event1 and 1 more have many clusters, but under 20%",
                      self.gpureco(f"{line} --simulate 2 --set tpc.min_clusters=999").stderr)

    def test_help_is_that_of_the_command(self) -> None:
        self.assertRegex(self.gpureco("tune --help").stdout, r"(?s)file to write.*\[5\].*\[2000\]")
        self.assertRegex(self.gpureco("compare --help").stdout, r"by\s+default\s+opencl")

    def test_a_detector_file_may_lie_beside_the_settings_file(self) -> None:
        (self.folder / "cfg").mkdir()
        shutil.copy(ROOT / "config/detectors/alice-run1.ini", self.folder / "cfg/tpc.ini")
        (self.folder / "cfg/c.ini").write_text("input.detector = tpc.ini\n")
        self.assertIn("detector = cfg/tpc.ini", self.gpureco("config --config cfg/c.ini").stdout)

    def test_no_usable_device_gives_code_3(self) -> None:
        no_drivers = {"OCL_ICD_VENDORS": str(self.folder)}
        self.gpureco("run --simulate 1 --config", ROOT / "config/opencl.ini", code=3,
                     env=no_drivers)
        self.assertIn("no device", self.gpureco("devices", env=no_drivers).stdout)
        self.gpureco("run --simulate 1 --json run.json", env=no_drivers)
        self.assertEqual(self.report()["backend"], "cpu")

    def test_devices_lists_each_with_its_rank(self) -> None:
        self.assertRegex(self.gpureco("devices").stdout, r"backend cpu\n  device .*\n +rank +1\n")

    def test_no_output_replaces_an_input(self) -> None:
        self.generate(1)
        shutil.copy(self.folder / "events/event1.csv", self.folder / "event1.tracks.csv")
        before = (self.folder / "events/event1.csv").read_bytes()
        for options in ("--json events/event1.csv", "event1.tracks.csv -o ."):
            self.assertIn("overwrite", self.gpureco(f"run events {options}", code=2).stderr)
        shutil.copy(self.folder / "events/event1.csv", self.folder / "a.txt")
        for options in ("--report events/event1.csv", "--trace a.txt"):
            self.assertIn("overwrite", self.gpureco(f"run --simulate 1 {options}", code=2).stderr)
        for name in ("events/event1.csv", "event1.tracks.csv", "a.txt"):
            self.assertEqual((self.folder / name).read_bytes(), before)

    def test_a_full_disk_is_an_error_and_leaves_no_part_of_a_file(self) -> None:
        def limit_files() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        result = self.gpureco("run --simulate 1 --backend cpu -o out", code=1,
                              preexec_fn=limit_files)
        self.assertIn("cannot write out/event1.tracks.csv", result.stderr)
        self.assertEqual(self.files("out"), {})
        result = self.gpureco("run --simulate 1 --backend cpu --json /dev/full", code=1)
        self.assertIn("No space left", result.stderr)

    def test_config_prints_a_file_that_loads_back(self) -> None:
        text = self.gpureco("config --threads 3 --bz=-0.2 --detector alice-run1 --memory 2G").stdout
        for line in ("threads = 3", "bz = -0.2", "detector = alice-run1", "timeout_ms = "):
            self.assertIn(line, text)
        (self.folder / "mine.ini").write_text(text)
        self.assertEqual(self.gpureco("config --config mine.ini").stdout, text)
        self.assertIn("one of auto, cpu", self.gpureco("config --backend cpuu", code=2).stderr)

    def test_the_settings_reference_is_current(self) -> None:
        page = (ROOT / "docs/settings.md").read_text()
        self.assertTrue(self.gpureco("--help-all").stdout == page,
                        "run: build/bin/gpureco --help-all > docs/settings.md")
        self.assertRegex(self.gpureco("--version").stdout, r"^gpureco \d+\.\d+\.\d+\n$")

    def test_a_terminal_gets_a_bar_and_a_pipe_gets_lines(self) -> None:
        line = "run --simulate 2 --particles 1 --backend cpu"
        piped = self.gpureco(line).stderr
        self.assertIn("2/2 event2", piped)
        self.assertNotIn("\x1b", piped)
        screen, terminal = pty.openpty()
        subprocess.run([BINARY, *line.split()], stderr=terminal, stdout=subprocess.DEVNULL,
                       env=os.environ | {"TERM": "xterm"}, timeout=PATIENCE, check=True)
        self.assertIn(b"] 0/2 events", os.read(screen, 4096))

    def test_compare_names_the_first_difference(self) -> None:
        same = self.gpureco("compare --simulate 2 --against launch.shape=gpu").stdout
        self.assertIn("2 of 2 events are identical", same)
        differs = self.gpureco("compare --simulate 1 --against tpc.bz=0.4", code=1).stdout
        self.assertRegex(differs, r"event1: .*step.*buffer")

    def test_tune_writes_settings_that_change_no_track(self) -> None:
        self.generate(1)
        self.gpureco("tune events --backend cpu --runs 1 -o tuned.ini")
        self.assertRegex((self.folder / "tuned.ini").read_text(), r"items_per_group\.\w+ = \d+")
        self.gpureco("run events --backend cpu -o plain")
        self.gpureco("run events --config tuned.ini -o tuned")
        self.assert_same_tracks("tuned", "plain")

    def test_real_events_meet_the_referees_quality(self) -> None:
        self.need((SHARED / "referee").exists(), "../shared is absent")
        result = self.gpureco("run --backend cpu --detector alice-run1 --bz=-0.5 -o out -q",
                              SHARED / "alice-pp/events")
        self.assertEqual(result.stderr, "")
        figures = json.loads(subprocess.check_output(
            [sys.executable, "-B", SHARED / "referee/score.py", SHARED / "alice-pp/reference",
             self.folder / "out"]))
        targets = json.loads((SHARED / "referee/targets.json").read_text())["real"]["ahead"]
        for name, (lowest, highest) in targets.items():
            self.assertTrue((lowest or 0) <= figures[name] <= (highest or 1e9),
                            f"{name}: {figures}")


if __name__ == "__main__":
    unittest.main()
