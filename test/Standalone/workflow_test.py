"""A workflow that is not the TPC's gets every command of the runner."""

import shutil
import unittest

from binary import BUILD, BinaryTest
from browser import Browser
from ranks_test import LOCAL

RUN = "run --backend cpu --json run.json"


class Test(BinaryTest):
    program = BUILD / "test/bin/toy"

    def assert_signals(self, folder: str, gain: int = 1, offset: int = 0) -> None:
        total = 0
        for event in self.report()["events"]:
            codes = [int(row["code"]) for row in self.table(f"events/{event['name']}.csv")]
            signals = [gain * code * code + offset for code in codes]
            self.assertEqual(self.table(f"{folder}/{event['name']}.signals.csv"),
                             [{"code": str(c), "signal": str(s)} for c, s in zip(codes, signals)])
            self.assertEqual((event["codes"], event["signals"], event["odd"]["codes"]),
                             (len(codes), len(codes), sum(code % 2 for code in codes)))
            total += 0 if event["resumed"] else sum(signals)
        self.assertEqual(self.report()["sum"], total)

    def test_it_generates_runs_and_resumes(self) -> None:
        self.generate(3, "--codes 200")
        printed = self.gpureco(f"{RUN} events -o out --offset 7 --runs 2 --trace trace.json").stdout
        self.assertIn("600 signals in 600 codes", printed)
        self.assert_signals("out", offset=7)
        spans = self.report("trace.json")["traceEvents"]
        self.assertIn("look_up", [span["name"] for span in spans])
        for gain, resumed in ((2, 0), (2, 3), (3, 0)):
            (self.folder / "gains.csv").write_text("gain\n" + f"{gain}\n" * 100)
            self.gpureco(f"{RUN} events -o out --gains gains.csv --resume --in-flight 2")
            self.assertEqual(self.report()["summary"]["resumed"], resumed)
            self.assert_signals("out", gain=gain)
        self.assertIn("overwrite the input",
                      self.gpureco("run events --gains gains.csv --json gains.csv", code=2).stderr)
        self.gpureco(f"{RUN} --simulate 3 --codes 200 -o simulated")
        self.assert_signals("simulated")

    def test_bad_events_fail_alone(self) -> None:
        self.generate(1, "")
        (self.folder / "events/half.csv").write_text("Code\n1\n2.5\n")
        (self.folder / "events/large.csv").write_text("code\n100\n")
        errors = self.gpureco(f"{RUN} events", code=1).stderr
        self.assertRegex(errors, "(?s)half.csv:3: code is '2.5'.*large: .*is 100, which the table")
        self.assertEqual(self.statuses(), ["ok", "failed", "failed"])
        self.assertIn("input.max_codes",
                      self.gpureco("generate big --set input.max_codes=49", code=2).stderr)

    def test_it_reads_and_writes_hdf5(self) -> None:
        self.need_module("hdf5")
        self.generate(2, "")
        self.gpureco("generate made.h5 -n 2")
        self.gpureco("convert events packed.h5")
        for name in ("made", "packed"):
            self.gpureco(f"{RUN} {name}.h5 -o from_{name}.h5 --offset 1")
            self.gpureco(f"convert from_{name}.h5 {name}")
            self.assert_signals(name, offset=1)
        self.gpureco(f"{RUN} events -o packed --config packed/settings.ini --resume")
        self.assertEqual(self.report()["summary"]["resumed"], 2)

    def test_ranks_share_its_events_and_figures(self) -> None:
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "there is no mpirun")
        self.generate(6, "")
        self.gpureco(f"{RUN} events -o out", wrapper="mpirun -n 2", env=LOCAL)
        self.assertEqual({event["rank"] for event in self.report()["events"]}, {0, 1})
        self.assert_signals("out")

    def test_it_compares_with_opencl(self) -> None:
        self.need_module("opencl")
        self.assertIn("2 of 2 events are identical", self.gpureco("compare --simulate 2").stdout)
        differs = self.gpureco("compare --simulate 1 --against toy.offset=1", code=1).stdout
        self.assertRegex(differs, "event1: .*look up.*signals")

    def test_the_other_commands_speak_of_it_alone(self) -> None:
        texts = {line: self.gpureco(line).stdout for line in (
            "--help", "--help-all", "run --help", "generate --help", "--version",
            "devices --backend cpu", "config --offset 3", "tune --backend cpu --runs 1")}
        self.assertNotRegex("".join(texts.values()), "(?i)tpc|cluster|track|detector|--qa")
        self.assertRegex(texts["run --help"], "(?s)Usage: toy run.*--gains.*--offset")
        self.assertIn("--codes", texts["generate --help"])
        self.assertIn("offset = 3", texts["config --offset 3"])
        self.assertIn("items_per_group.look_up", texts["tune --backend cpu --runs 1"])

    def test_it_gets_a_page(self) -> None:
        program = shutil.which("chromium") or ""
        self.need(program, "Chromium is not installed")
        self.gpureco(f"{RUN} --simulate 2 --report page.html")
        browser = Browser(program, self.folder / "profile")
        self.addCleanup(browser.close)
        browser.open(self.folder / "page.html")
        self.assertRegex(browser.text("#overview"), r"100\s+codes\s+100\s+signals")
        self.assertIn("look_up", browser.text("#time"))
        self.assertEqual(browser.text("h1"), "toy")
        self.assertEqual(browser.seen("Runtime.exceptionThrown"), [])


if __name__ == "__main__":
    unittest.main()
