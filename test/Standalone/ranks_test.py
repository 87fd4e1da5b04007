"""Jobs of several ranks, all on this machine and over shared memory."""

import os
import shutil
import signal
import unittest
from pathlib import Path

from binary import BINARY, PATIENCE, BinaryTest, Result

LOCAL = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
         "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_hwloc_base_binding_policy": "none",
         "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_plm": "isolated",
         "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_odls_base_sigkill_timeout": "0"}
RUN = "run events --backend cpu -o out --json run.json"
LONG = "run --simulate 300 --particles 10 --backend cpu -o out --json run.json"


class Test(BinaryTest):
    def setUp(self) -> None:
        super().setUp()
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "there is no mpirun")
        self.generate(8)
        self.gpureco("run events --backend cpu -o reference --json reference.json --qa")

    def job(self, line: str, ranks: int = 3, code: int = 0, **env: str) -> Result:
        return self.gpureco(line, wrapper=f"mpirun -n {ranks}", env=LOCAL | env, code=code)

    def pair(self, line: str, first: str, second: str, code: int) -> Result:
        """Two ranks, each with options of its own."""
        return self.gpureco(f"{line} {first} : -n 1", BINARY, *f"{line} {second}".split(),
                            wrapper="mpirun -n 1", env=LOCAL, code=code)

    def process_of(self, rank: int, launcher: int) -> int:
        """Among the children of a launcher that this test started."""
        for status in Path("/proc").glob("[0-9]*/status"):
            try:
                if (f"PPid:\t{launcher}\n" in status.read_text() and
                        f"\0OMPI_COMM_WORLD_RANK={rank}\0".encode() in
                        b"\0" + status.with_name("environ").read_bytes()):
                    return int(status.parent.name)
            except OSError:
                continue  # It has ended meanwhile.
        self.fail(f"there is no rank {rank}")

    def test_tracks_and_report_equal_those_of_one_process(self) -> None:
        (self.folder / "events/event9.csv").write_text("x,y,z\n1,2,nan\n")
        result = self.job(f"{RUN} --qa --in-flight 2 --runs 2", code=1)
        self.assertEqual(result.stdout.count("8 ok, 1 failed"), 1)
        self.assertEqual(result.stderr.count("event9.csv:2"), 1)
        self.assert_same_tracks("out", "reference")
        report, alone = self.report(), self.report("reference.json")
        for key in ("name", "status", "clusters", "tracks"):
            self.assertEqual([e[key] for e in report["events"][:8]],
                             [e[key] for e in alone["events"]])
        self.assertEqual([e["runs"] for e in report["events"]], [2] * 8 + [0])
        self.assertEqual([e["rank"] for e in report["events"][:3]], [0, 1, 2])
        self.assertEqual(sum(rank["turns"] for rank in report["ranks"]), 9)
        self.assertEqual(report["summary"]["chain_runs"], 8 * 3)
        self.assertEqual(report["qa"], alone["qa"])
        self.gpureco(f"{RUN} --resume -n 8")
        self.assertEqual(self.report()["summary"]["resumed"], 8)

    def test_more_ranks_than_events_write_the_same_hdf5_file(self) -> None:
        self.need_module("hdf5")
        self.gpureco("convert events events.h5")
        self.gpureco("run events.h5 --backend cpu -n 2 -o alone.h5")
        self.job("run events.h5 --backend cpu -n 2 -o job.h5")
        self.assertTrue((self.folder / "job.h5").read_bytes() ==
                        (self.folder / "alone.h5").read_bytes())

    def test_a_run_for_a_set_time_goes_round_on_all_ranks(self) -> None:
        self.job(f"{RUN} -n 2 --duration 0.5", ranks=2)
        events, ranks = self.report()["events"], self.report()["ranks"]
        self.assertEqual(sum(e["runs"] for e in events), sum(rank["turns"] for rank in ranks))
        self.assertEqual(self.files("out")["event1.tracks.csv"],
                         self.files("reference")["event1.tracks.csv"])

    def test_a_stuck_rank_stops_the_job(self) -> None:
        line = f"{LONG} --simulate 5000 --runs 100 --timeout-ms 1500"
        self.job(f"{line} --inject-fault hang --set run.faulty_rank=1", ranks=2, code=1)
        report = self.report()
        self.assertEqual(self.statuses()[:2], ["ok", "failed"])
        self.assertRegex(report["events"][1]["error"], "kernel.*stream")
        self.assertEqual(self.statuses()[-1], "skipped")
        self.assertIn("rank 1", report["stopped"])

    def test_with_skip_the_others_take_a_failed_ranks_share(self) -> None:
        self.job(f"{RUN} --on-failure skip --inject-fault device-error", ranks=2, code=1)
        self.assertEqual(self.statuses(), ["skipped"] + ["ok"] * 7)
        self.assertEqual([rank["turns"] for rank in self.report()["ranks"]], [1, 7])

    def test_a_nodes_ranks_spread_over_opencl_devices_and_fall_back(self) -> None:
        self.need_module("opencl")
        self.gpureco("run events -n 1 --backend opencl")  # Else each rank might build the program.
        self.job(f"{RUN} --backend opencl --inject-fault device-error --on-failure fallback",
                 POCL_DEVICES="pthread pthread")
        first, second, third = (rank["device_id"] for rank in self.report()["ranks"])
        self.assertNotEqual(first, second)
        self.assertEqual(first, third)
        for event in self.report()["events"]:
            self.assertEqual(event["backend"], "cpu" if event["rank"] == 0 else "opencl")
        self.assert_same_tracks("out", "reference")

    def test_a_first_rank_whose_driver_blocks_still_serves_the_others(self) -> None:
        self.need_module("opencl")
        library = self.preload_blocking("clCreateContext")
        self.gpureco(f"{RUN} --backend opencl --on-failure skip --timeout-ms 100 : -n 1", BINARY,
                     *RUN.split(), wrapper=f"mpirun -n 1 -x LD_PRELOAD={library}", env=LOCAL,
                     code=3)
        self.assert_same_tracks("out", "reference")
        self.assertIn("stuck", self.report()["ranks"][0]["stopped"])

    def test_ranks_that_disagree_write_nothing(self) -> None:
        self.assertIn("rank 1 has other", self.pair(RUN, "", "--bz=-0.5", code=1).stderr)
        self.assertEqual(self.files("out"), {})

    def test_a_rank_without_a_device_is_no_usable_device(self) -> None:
        self.pair(RUN, "", "--gpu-only", code=3)
        self.assertEqual(set(self.statuses()), {"skipped"})

    def test_a_killed_rank_costs_only_the_events_in_flight(self) -> None:
        launcher = self.start(f"{LONG} --runs 100", "mpirun -n 2", LOCAL)
        self.wait_for("out/event9.tracks.csv", launcher)
        os.kill(self.process_of(1, launcher.pid), signal.SIGKILL)
        self.assertNotEqual(launcher.wait(PATIENCE), 0)
        written = sum(name.endswith(".csv") for name in self.files("out"))
        self.assertLess(written, 300)
        self.job(f"{LONG} --resume", ranks=2)
        self.assertIn(written - self.report()["summary"]["resumed"], (0, 1, 2))
        self.gpureco(f"{LONG} -o reference")
        self.assert_same_tracks("out", "reference")

    def test_sigterm_leaves_the_report_and_tracks_to_resume_from(self) -> None:
        self.need_module("hdf5")
        launcher = self.start(f"{LONG} --runs 100 -o out.h5", "mpirun -n 2", LOCAL)
        self.wait_for("out.h5.parts/event9.h5", launcher)
        os.kill(self.process_of(0, launcher.pid), signal.SIGTERM)
        self.assertEqual(launcher.wait(PATIENCE), 143)
        self.assertEqual(set(self.statuses()), {"ok", "skipped"})
        done = {event["name"] for event in self.report()["events"] if event["status"] == "ok"}
        written = {part.stem for part in self.folder.glob("out.h5.parts/*.h5")}
        self.assertLessEqual(done, written)
        self.assertLessEqual(len(written - done), 1, "the one that rank 1 ended after the report")
        self.gpureco(f"{LONG} -o out.h5 --resume")
        self.assertEqual({e["name"] for e in self.report()["events"] if e["resumed"]}, written)

    def test_a_frozen_rank_is_given_up(self) -> None:
        launcher = self.start(f"{LONG} --runs 2 --timeout-ms 2000 --on-failure skip",
                              "mpirun -n 2", LOCAL)
        self.wait_for("out/event2.tracks.csv", launcher)
        frozen = self.process_of(1, launcher.pid)
        os.kill(frozen, signal.SIGSTOP)
        self.assertEqual(launcher.wait(PATIENCE), 1)
        self.assertIn("silent", self.report()["ranks"][1]["stopped"])
        self.assertIn(self.statuses().count("ok"), (299, 300))

    def test_processes_can_be_told_to_stay_apart(self) -> None:
        self.assertIn("run.mpi=off", self.gpureco(RUN, code=2, env={
            "SLURM_STEP_NUM_TASKS": "4", "SLURM_JOBID": "1", "SLURM_STEP_ID": "0"}).stderr)
        self.gpureco(f"{RUN} --set run.mpi=off", env={"SLURM_STEP_NUM_TASKS": "4"})
        self.assertEqual(self.report()["ranks"], [])


if __name__ == "__main__":
    unittest.main()
