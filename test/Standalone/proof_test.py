"""Drivers that crash or compute wrong numbers, and the command that looks for them."""

import shutil
import unittest
from collections import Counter

from binary import BUILD, BinaryTest, Result
from ranks_test import LOCAL

RUN = "run --simulate 2 --json run.json"
PROVING = "building and proving"


class Test(BinaryTest):
    program = BUILD / "test/bin/toy"

    def on_gpus(self, script: str, line: str = RUN, code: int = 0) -> Result:
        return self.gpureco(line, code=code, env=self.scripted_driver(f"forwards {script}"))

    def device(self) -> str:
        return str(self.report()["device"])

    def results(self) -> dict[str, dict[str, str]]:
        return {device["name"] if device["backend"] != "cpu" else "cpu":
                {test["test"]: test["result"] for test in device["tests"]}
                for device in self.report()["devices"] if device["tests"]}

    def test_an_opencl_device_proves_itself_once(self) -> None:
        self.assertIn(PROVING, self.on_gpus("").stderr)
        self.assertNotIn(PROVING, self.on_gpus("").stderr)
        self.assertEqual(self.device(), "Scripted GPU")
        self.assertIn(PROVING, self.on_gpus("", f"{RUN} --proof again").stderr)

    def test_an_opencl_driver_that_crashes_gives_way_to_the_next_and_to_the_cpu(self) -> None:
        self.assertRegex(self.on_gpus("crashes second").stderr, "passing over Scripted.*SIGABRT")
        self.assertEqual(self.device(), "Second GPU")
        again = self.on_gpus("crashes").stderr
        self.assertIn("in an earlier run", again)
        self.assertNotIn(PROVING, again)
        self.assertEqual(self.report()["backend"], "cpu")
        self.assertIn("crashed", self.on_gpus("crashes", f"{RUN} --device 0:0", code=3).stderr)
        self.on_gpus("crashes", f"{RUN} --backend opencl --on-failure fallback")
        self.assertEqual(self.report()["backend"], "cpu")

    def test_an_opencl_driver_that_crashes_on_spirv_gets_the_source(self) -> None:
        self.need(list(BUILD.glob("**/*.spv")), "built without SPIR-V")
        self.assertRegex(self.on_gpus("fatal-il").stderr, "program=source.*crashed")
        self.assertEqual((self.device(), self.report()["program"]), ("Scripted GPU", "source"))

    def test_a_wrong_or_inexact_opencl_device_runs_only_by_name(self) -> None:
        for fault, words in (("wrong", "failed its proof"), ("inexact", "exact division")):
            self.assertIn(words, self.on_gpus(fault).stderr)
            self.assertEqual(self.report()["backend"], "cpu")
            self.assertRegex(self.on_gpus(fault, f"{RUN} --device scripted").stderr,
                             f"warning.*{words}")
            self.assertEqual(self.device(), "Scripted GPU")
        self.on_gpus("wrong", f"{RUN} --backend opencl", code=3)

    def test_ranks_share_the_opencl_devices_that_are_proven(self) -> None:
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "there is no mpirun")
        for script, devices in (("", {"Scripted GPU", "Second GPU"}), ("wrong", {"Second GPU"})):
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            self.gpureco(RUN, wrapper="mpirun -n 2",
                         env=LOCAL | self.scripted_driver(f"forwards second {script}"))
            self.assertEqual({rank["device"] for rank in self.report()["ranks"]}, devices)

    def test_two_opencl_devices_share_the_events_and_one_takes_over(self) -> None:
        self.need_module("opencl")
        two = {"POCL_DEVICES": "pthread pthread", "XDG_CACHE_HOME": str(self.folder / "cache"),
               "POCL_CACHE_DIR": str(BUILD / "test/cache/pocl")}
        run = "run --simulate 40 --json run.json --backend opencl --platform Portable"
        self.gpureco("run --simulate 40 --backend cpu --output cpu")
        self.assertNotIn("warning", self.gpureco(f"{run} --device all -o all", env=two).stderr)
        self.assertEqual(self.files("all"), self.files("cpu"))
        made = Counter(event["device_id"] for event in self.report()["events"])
        self.assertEqual(len(made), 2)
        self.assertEqual({device["device_id"]: device["events"]
                          for device in self.report()["devices"]}, made)

        first, second = sorted(made)
        summary = self.gpureco(f"{run} --device {first},{second} --inject-fault device-error "
                               "-o after", env=two).stdout
        self.assertEqual(self.files("after"), self.files("cpu"))
        self.assertEqual({event["device_id"] for event in self.report()["events"]}, {second})
        self.assertRegex(summary, f"device {first}.*: 0 events; it failed")

    def test_a_failed_opencl_device_returns_after_the_pause(self) -> None:
        self.on_gpus("")  # With a warm cache, the device is back long before the run ends.
        self.on_gpus("", f"{RUN} --duration 3 --inject-fault device-error --on-failure fallback "
                     "--reopen-after-ms 1")
        device = self.report()["devices"][0]
        self.assertEqual((device["failed"], device["reopened"]), (True, 1))

    def test_check_tells_a_sound_opencl_device_from_a_broken_one(self) -> None:
        table = self.on_gpus("crashes second", "check --json run.json", code=1).stdout
        self.assertRegex(table, r"opencl 0:0 +proof.* FAILED +its driver crashed")
        self.assertRegex(table, r"opencl 1:0 +speed +ok .* times the CPU")
        results = self.results()
        self.assertEqual(results["Second GPU"], dict.fromkeys(
            ("proof, source, cpu shape", "proof, source, gpu shape", "streams and events", "speed"),
            "ok"))
        self.assertEqual(set(results["cpu"].values()), {"ok"})
        self.on_gpus("crashes second", "check --device second")

    def test_a_driver_that_does_not_load_is_named(self) -> None:
        self.need_module("opencl")
        (self.folder / "gone.icd").write_text("libgone.so.1\n")
        listed = self.gpureco("devices", env={"OCL_ICD_VENDORS": str(self.folder)}).stdout
        self.assertRegex(listed, "gone.icd does not load: libgone.so.1")


if __name__ == "__main__":
    unittest.main()
