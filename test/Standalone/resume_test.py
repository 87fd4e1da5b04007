"""--resume runs what is missing, damaged or out of date, and nothing else."""

import os
import signal
import struct
import time
import unittest

from binary import PATIENCE, RECEIPTS, ROOT, BinaryTest

RUN = "run events --backend cpu -o out --json run.json --resume"
MANY = "run --simulate 200 --particles 10 --backend cpu --in-flight 2"


class Test(BinaryTest):
    def run_again(self, line: str) -> list[str]:
        """The names of the events that had to run."""
        self.gpureco(line)
        return [event["name"] for event in self.report()["events"] if not event["resumed"]]

    def kill_and_resume(self, output: str, parts: str, ending: str) -> None:
        # So many runs of each event that the kill comes long before the end.
        process = self.start(f"{MANY} -o {output} --runs 100")
        self.wait_for(f"{parts}/event6{ending}", process)
        process.kill()
        self.assertEqual(process.wait(PATIENCE), -signal.SIGKILL)
        written = {name.split(".")[0] for name in self.files(parts) if name.endswith(ending)}
        (self.folder / parts / ".gpureco-0123.part").write_text("x,y")
        again = self.run_again(f"{MANY} -o {output} --json run.json --resume")
        self.assertLessEqual(len(written.intersection(again)), 2, "only those in flight")
        self.assertGreaterEqual(len(again), 200 - len(written))
        self.assertLess(len(written), 200)

    def test_a_kill_loses_only_what_was_in_flight(self) -> None:
        self.kill_and_resume("out", "out", ".tracks.csv")
        self.gpureco(f"{MANY} -o reference")
        self.assert_same_tracks("out", "reference")
        self.assertEqual((self.folder / "out" / RECEIPTS).read_text(),
                         (self.folder / "reference" / RECEIPTS).read_text())

    def test_a_kill_loses_no_more_of_an_hdf5_file(self) -> None:
        self.need_module("hdf5")
        self.kill_and_resume("out.h5", "out.h5.parts", ".h5")
        self.gpureco(f"{MANY} -o reference.h5")
        self.assertEqual(self.run_again(f"{MANY} -o out.h5 --json run.json --resume"), [])
        self.assertEqual(self.run_again(f"{MANY} -o out.h5 --json run.json --resume -n 2"), [])
        files = self.files(".")
        self.assertEqual(set(files), {"out.h5", "reference.h5", "run.json"})
        self.assertTrue(files["out.h5"] == files["reference.h5"])

    def test_an_hdf5_file_has_one_writer_and_outlasts_a_killed_one(self) -> None:
        self.need_module("hdf5")
        self.gpureco(f"{MANY} -o out.h5 -n 4")
        whole = (self.folder / "out.h5").read_bytes()
        process = self.start(f"{MANY} -o out.h5 -n 2 --bz=-0.5 --duration {PATIENCE}")
        self.wait_for("out.h5.parts/event2.h5", process)
        self.assertIn("another run", self.gpureco(f"{MANY} -o out.h5", code=2).stderr)
        process.kill()
        process.wait(PATIENCE)
        self.assertEqual(self.run_again(f"{MANY} -o out.h5 --json run.json --resume -n 1"), [])
        self.assertTrue((self.folder / "out.h5").read_bytes() == whole)
        self.assertIn("out.h5 is left from an earlier run",
                      self.gpureco("run absent.csv --backend cpu -o out.h5", code=2).stderr)

    def test_an_hdf5_file_loses_no_event_to_a_narrower_or_failing_run(self) -> None:
        self.need_module("hdf5")
        self.generate(3)
        line = "run events --backend cpu -o out.h5 --json run.json"
        self.gpureco(line)
        whole = (self.folder / "out.h5").read_bytes()
        self.assertIn("2 events, such as event2, that were made with other settings",
                      self.gpureco(f"{line} --resume -n 1 --bz=0.4", code=2).stderr)
        good = (self.folder / "events/event2.csv").read_text()
        (self.folder / "events/event2.csv").write_text("x,y\n")
        for options in ("--resume", ""):
            self.assertIn("would lose event2", self.gpureco(f"{line} {options}", code=1).stderr)
        self.assertTrue((self.folder / "out.h5").read_bytes() == whole)
        (self.folder / "events/event2.csv").write_text(good)
        self.assertEqual(self.run_again(f"{line} --resume"), [])
        self.assertFalse((self.folder / "out.h5.parts").exists())

    def test_jobs_share_a_folder_only_with_the_same_physics(self) -> None:
        process = self.start(f"{MANY} -o out -n 2 --duration {PATIENCE}")
        self.wait_for("out/event2.tracks.csv", process)
        self.assertIn("another run is writing out",
                      self.gpureco(f"{MANY} -o out -n 2 --bz=-0.5", code=2).stderr)
        self.assertEqual(self.gpureco(f"{MANY} -o out -s 2 -n 1 -q").stderr, "")
        self.gpureco(f"{MANY} -o out -n 1 --noise 0.5")
        process.terminate()
        process.wait(PATIENCE)
        self.assertIn("which had other settings or another build; so are 1 more",
                      self.gpureco(f"{MANY} -o out -n 1 --bz=-0.5").stderr)

    def test_another_build_makes_the_tracks_anew(self) -> None:
        self.generate(1)
        self.gpureco(RUN)
        program = bytearray(self.program.read_bytes())
        build_id = program.index(struct.pack("<III4s", 4, 20, 3, b"GNU")) + 16
        self.program = self.folder / "copy"
        for change, again in ((0, []), (1, ["event1"])):
            program[build_id] ^= change
            self.program.write_bytes(program)
            self.program.chmod(0o755)
            self.assertEqual(self.run_again(RUN), again)

    def test_any_command_clears_away_the_parts_of_dead_writers_only(self) -> None:
        self.need_module("hdf5")
        process = self.start("generate endless.h5 -n 1000000 --particles 1")
        while not list(self.folder.glob(".gpureco-*.part")):
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        for name in ("recent", "old"):
            (self.folder / f".gpureco-{name}.part").touch()
        os.utime(self.folder / ".gpureco-old.part", (0, 0))
        self.gpureco("generate . --particles 1")
        self.assertEqual(len(list(self.folder.glob(".gpureco-*.part"))), 2)
        process.kill()
        process.wait(PATIENCE)
        self.gpureco("run event1.csv --backend cpu --json run.json")
        self.assertEqual([p.name for p in self.folder.glob(".gpureco*")], [".gpureco-recent.part"])

    def test_a_second_run_tells_what_it_replaces_and_leaves(self) -> None:
        self.generate(2)
        line = "run events --backend cpu -o out -q"
        self.assertEqual(self.gpureco(line).stderr + self.gpureco(line).stderr, "")
        self.generate(1, "--particles 5")
        (self.folder / "events/event2.csv").write_text("x,y\n")
        warnings = self.gpureco(line, code=1).stderr
        self.assertIn("out/event1.tracks.csv held the tracks of other clusters", warnings)
        self.assertIn("out/event2.tracks.csv is left from an earlier run", warnings)

    def test_changed_inputs_and_outputs_run_again(self) -> None:
        self.generate(6)
        self.assertEqual(len(self.run_again(RUN)), 6)
        first, before = self.report()["events"], self.files("out")
        self.assertEqual(self.run_again(RUN), [])
        self.assertEqual([e["tracks"] for e in self.report()["events"]],
                         [e["tracks"] for e in first])

        out, events = self.folder / "out", self.folder / "events"
        (out / "event1.tracks.csv").unlink()
        (out / "event2.tracks.csv").write_bytes(before["event2.tracks.csv"].replace(b"1", b"2"))
        header, *rows = (events / "event3.csv").read_text().splitlines()
        (events / "event3.csv").write_text("\n".join([header, *reversed(rows)]))
        # A stray shifts the ids; another delimiter changes nothing.
        (events / "event4.csv").write_text(
            (events / "event4.csv").read_text().replace("\n", "\n1,1,1,0,0\n", 1))
        (events / "event5.csv").write_text((events / "event5.csv").read_text().replace(",", ";"))
        (out / RECEIPTS).write_bytes(b"\xff rubbish\n" + (out / RECEIPTS).read_bytes()[:-3])
        self.assertEqual(self.run_again(RUN), ["event1", "event2", "event3", "event4", "event6"])
        self.assertEqual(self.files("out")["event2.tracks.csv"], before["event2.tracks.csv"])
        self.assertEqual(self.run_again(RUN), [])

    def test_only_physics_settings_count(self) -> None:
        self.generate(1)
        preset = (ROOT / "config/detectors/alice-run3.ini").read_text()
        (self.folder / "copy.ini").write_text(preset)
        (self.folder / "short.ini").write_text(preset.replace("= 250", "= 249.5"))
        self.gpureco("run events --backend cpu -o out")
        self.assertEqual(self.run_again(f"{RUN} --threads 1 --bz 0.50 --detector copy.ini"), [])
        for change in ("--bz=-0.5", "--set tpc.min_clusters=40", "--detector short.ini"):
            self.assertEqual(self.run_again(f"{RUN} {change}"), ["event1"])
            self.assertEqual(self.run_again(RUN), ["event1"])
        self.assertIn("--output", self.gpureco("run events --resume", code=2).stderr)


if __name__ == "__main__":
    unittest.main()
