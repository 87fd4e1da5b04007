"""What the binary does when a device hangs or fails, a driver blocks, or the user gives up."""

import contextlib
import itertools
import os
import resource
import signal
import subprocess
import time
import unittest

from binary import PATIENCE, BinaryTest, Result

# Long enough for any real kernel of these small events on a loaded machine.
RUN = "run events -o out --json run.json --timeout-ms 1500"


class Test(BinaryTest):
    def setUp(self) -> None:
        super().setUp()
        self.generate(3)
        self.gpureco("run events --backend cpu -o reference")

    def with_blocking(self, call: str, code: int) -> Result:
        return self.gpureco(f"{RUN} --backend opencl", code=code,
                            env={"LD_PRELOAD": self.preload_blocking(call)})

    def assert_stopped_at_the_first_event(self, cause: str) -> None:
        self.assertEqual(self.statuses(), ["failed", "skipped", "skipped"])
        self.assertRegex(self.report()["events"][0]["error"], cause)
        self.assertEqual(self.files("out"), {})

    def test_a_hang_on_the_cpu_fails_even_with_fallback(self) -> None:
        self.gpureco(f"{RUN} --backend cpu --inject-fault hang --on-failure fallback", code=1)
        self.assert_stopped_at_the_first_event("kernel.*stream")

    def test_a_hang_on_opencl_stops_the_run(self) -> None:
        self.gpureco(f"{RUN} --backend opencl --inject-fault hang", code=1)
        self.assert_stopped_at_the_first_event("kernel.*stream")

    def test_skip_lists_the_events_of_a_failed_device(self) -> None:
        printed = self.gpureco(f"{RUN} --backend cpu --inject-fault device-error --on-failure skip",
                               code=1).stdout
        self.assertEqual(self.statuses(), ["skipped"] * 3)
        self.assertIn("event1, event2, event3", printed)

    def test_fallback_from_opencl_gives_the_same_bytes(self) -> None:
        for fault, in_flight in itertools.product(("hang", "device-error"), (1, 2)):
            self.gpureco(f"{RUN} --backend opencl --inject-fault {fault} --on-failure fallback",
                         f"--in-flight={in_flight}", "--runs", "2")
            backends = [event["backend"] for event in self.report()["events"]]
            self.assertEqual(backends[0], "cpu")
            # Else the other events may pass the faulty one, and end before the device is given up.
            if in_flight == 1:
                self.assertEqual(backends, ["cpu"] * 3)
            self.assert_same_tracks("out", "reference")

    def test_an_overflow_runs_the_event_again(self) -> None:
        self.gpureco(f"{RUN} --backend cpu --inject-fault overflow")
        self.assertGreater(self.report()["events"][0]["reruns"], 0)
        self.assert_same_tracks("out", "reference")

    def test_an_event_too_large_for_the_memory_limit_fails_alone(self) -> None:
        self.gpureco("generate large --particles 2000")
        self.gpureco(f"{RUN} --backend cpu --set memory.limit=6M --json run.json",
                     "large/event1.csv", "events/event3.csv", code=1)
        self.assertEqual(self.statuses(), ["ok", "ok", "ok", "failed", "ok"])

    def test_a_driver_that_blocks_at_the_start_is_no_usable_device(self) -> None:
        self.assertIn("stuck", self.with_blocking("clCreateContext", code=3).stderr)
        self.assertEqual(self.statuses(), ["skipped"] * 3)

    def test_an_opencl_call_that_blocks_in_an_event_fails_it(self) -> None:
        self.with_blocking("clEnqueueReadBuffer", code=1)
        self.assert_stopped_at_the_first_event("stuck")

    def test_an_opencl_call_that_blocks_at_the_end_costs_no_result(self) -> None:
        self.with_blocking("clReleaseContext", code=0)
        self.assert_same_tracks("out", "reference")

    def test_a_long_event_on_an_idle_host_is_not_stuck(self) -> None:
        self.gpureco(f"{RUN} -n 1 --backend opencl --proof off", env=self.scripted_driver("slow"))
        self.assertGreater(self.report()["events"][0]["median_ms"], 1500 + 2000 + 1000)

    def test_ctrl_c_leaves_whole_files_and_a_report_that_agrees(self) -> None:
        process = self.start("run --simulate 10000 --particles 10 --backend cpu --in-flight 2 "
                             "-o out --json run.json")
        self.wait_for("out/event3.tracks.csv", process)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 130)
        events = self.report()["events"]
        self.assertEqual(set(self.statuses()), {"ok", "skipped"})
        self.assertEqual(len(events), 10000)
        self.assertEqual(set(self.files("out")), {f"{event['name']}.tracks.csv" for event in events
                                                  if event["status"] == "ok"})
        self.assertEqual(self.files("out")["event3.tracks.csv"],
                         self.files("reference")["event3.tracks.csv"])

    def test_a_signal_while_a_pipe_is_read_leaves_a_report_and_no_part(self) -> None:
        self.need_module("hdf5")
        os.mkfifo(self.folder / "pipe.csv")
        for line, number in (("run pipe.csv --json run.json", signal.SIGHUP),
                             ("convert pipe.csv out.h5", signal.SIGINT)):
            process = self.start(line, wrapper="env --default-signal=HUP")
            with (self.folder / "pipe.csv").open("w"):
                process.send_signal(number)
                self.assertEqual(process.wait(PATIENCE), 128 + number)
        self.assertEqual(self.statuses(), ["skipped"])
        self.assertEqual(list(self.folder.glob(".gpureco*")), [])

    def test_ctrl_c_while_preloading_leaves_a_report_and_nohup_holds(self) -> None:
        process = self.start("run --simulate 5000 --preload --backend cpu -o out --json run.json",
                             wrapper="nohup")
        self.wait_for("out", process)
        process.send_signal(signal.SIGHUP)
        time.sleep(0.2)
        self.assertIsNone(process.poll())
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 130)
        self.assertEqual(self.statuses()[-1], "skipped")

    def full_pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self.addCleanup(os.close, ends[0])
        os.set_blocking(ends[1], False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(ends[1], b"." * 4096)
        os.set_blocking(ends[1], True)
        return ends

    def test_sigterm_ends_a_run_whose_output_nobody_reads(self) -> None:
        processes = []
        for name, stream, options in (("a", "stdout", "--qa"), ("b", "stdout", "--json -"),
                                      ("c", "stderr", "--bz=0.4")):
            _, pipe = self.full_pipe()
            self.addCleanup(os.close, pipe)
            processes.append(self.start(f"run events --backend cpu -o {name} {options}", "", None,
                                        **{stream: pipe}))
            self.wait_for(f"{name}/event3.tracks.csv", processes[-1])
        for process in processes:
            process.terminate()
        self.assertEqual([process.wait(60) for process in processes], [143] * 3)
        self.assert_same_tracks("b", "reference")

    def test_a_reader_who_pauses_gets_every_message_and_no_stuck_device(self) -> None:
        reader, pipe = self.full_pipe()
        process = subprocess.Popen([self.program, *RUN.split(), "--backend", "cpu"],
                                   cwd=self.folder, stdout=subprocess.DEVNULL, stderr=pipe)
        self.addCleanup(process.kill)
        os.close(pipe)
        self.wait_for("out/event3.tracks.csv", process)
        time.sleep(4)  # Longer than a finished run may take to end.
        self.assertRegex(os.fdopen(reader, closefd=False).read(), "(?s)backend cpu.*3/3 event3")
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_host_short_of_threads_or_memory_gets_a_clear_error(self) -> None:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))
            resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
        for options, cause in (("events --in-flight 256", "cannot start a thread"),
                               ("--simulate 1 --particles 130000", "out of memory")):
            result = subprocess.run(
                [self.program, *f"run --backend cpu --json run.json {options}".split()],
                cwd=self.folder, capture_output=True, text=True, preexec_fn=limit, timeout=PATIENCE)
            self.assertIn(result.returncode, (1, 3), result.stderr)
            self.assertIn(cause, result.stderr)

    def test_ctrl_c_ends_a_hang_that_has_no_timeout(self) -> None:
        process = self.start(f"{RUN} --backend cpu --inject-fault hang --timeout-ms 0")
        self.wait_for("out", process)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 130)
        self.assertEqual(self.statuses(), ["skipped"] * 3)


if __name__ == "__main__":
    unittest.main()
