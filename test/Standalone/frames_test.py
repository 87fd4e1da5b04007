"""Time frames through the binary: their files, their errors, and the commands."""

import contextlib
import shutil
import signal
import unittest
from pathlib import Path
from typing import Callable

from frame_files import CLUSTERS, DIGITS, Columns, FramesTest
from ranks_test import LOCAL

with contextlib.suppress(ImportError):  # Without h5py, which needs NumPy, the tests skip.
    import h5py
    import numpy as np

RUN = "run --calibration frames/calibration.h5 --backend cpu --json run.json"


class Test(FramesTest):
    def test_the_job_takes_two_commands(self) -> None:
        said = self.generate_frames("-n 2 --bz=-0.5")
        line = said.split("To reconstruct them: gpureco ")[1]
        result = self.gpureco(f"{line} --backend cpu -o out --json run.json --report run.html")
        self.assertNotIn("warning", result.stderr)
        self.assertEqual(sorted(self.files("out")), [
            f"frame{i}.{ending}" for i in (1, 2) for ending in ("clusters.h5", "tracks.csv")])
        report, tracks = self.report(), self.table("out/frame1.tracks.csv")
        clusters, _ = self.load("out/frame1.clusters.h5")
        self.assertEqual([report["events"][0][key] for key in ("digits", "clusters", "tracks")],
                         [len(self.load(DIGITS)[0]["adc"]), len(clusters["row"]), len(tracks)])
        self.assertGreater(report["qa"]["efficiency"], 90)
        for track in tracks:
            self.assertLessEqual(float(track["time_min"]), float(track["time_max"]))
            self.assertGreater(float(track["dedx"]), 0)
        self.gpureco(f"{RUN} out -o again")
        self.assertEqual(self.files("again"),
                         {name: text for name, text in self.files("out").items() if "csv" in name})

    def test_files_as_people_save_them_give_the_same_bytes(self) -> None:
        self.generate_frames()
        self.gpureco(f"{RUN} frames -o clean")
        columns, attributes = self.load(DIGITS)
        order = np.random.default_rng(1).permutation(len(columns["adc"]))
        rounded = {key: np.float32(value) for key, value in attributes.items()}
        self.save("floats/frame1.digits.h5",
                  {key.upper(): values[order].astype(">f8") for key, values in columns.items()},
                  rounded, compression="gzip", shuffle=True, chunks=(1000,))
        table = np.rec.fromarrays(list(columns.values()), dtype=[(key, "i8") for key in columns])
        self.save("table/frame1.digits.hdf5", {"digits": table}, attributes)
        for folder in ("floats", "table"):
            self.gpureco(f"{RUN} {folder} -o {folder}.out")
            self.assert_same_tracks(f"{folder}.out", "clean")

    def test_times_far_from_zero_stay_exact(self) -> None:
        self.generate_frames()
        self.gpureco(f"{RUN} frames -o near")
        columns, attributes = self.load(DIGITS)
        start = 4_000_000_000
        self.save("far/frame1.digits.h5", columns | {"time": columns["time"] + start}, attributes)
        self.gpureco(f"{RUN} far -o far.out")
        self.gpureco(f"{RUN} far.out -o again")
        near, far = (self.load(f"{out}/frame1.clusters.h5")[0] for out in ("near", "far.out"))
        self.assertTrue(np.array_equal(far["time"] - start, near["time"]))
        expected = self.table("near/frame1.tracks.csv")
        for out in ("far.out", "again"):
            tracks = self.table(f"{out}/frame1.tracks.csv")
            self.assertEqual(len(tracks), len(expected))
            for track, other in zip(tracks, expected):
                self.assertAlmostEqual(float(track["time"]) - start, float(other["time"]),
                                       delta=0.01)

    def test_an_error_names_its_cause_and_spoils_no_other_frame(self) -> None:
        def changed(name: str, value: float) -> Callable[[Columns, Columns], object]:
            def change(columns: Columns, _: Columns) -> None:
                columns[name] = columns[name].astype(type(value))
                columns[name][7] = value
            return change

        self.generate_frames()
        for file, cases in {DIGITS: [
            (lambda columns, _: columns.pop("adc"), "missing the column 'adc'"),
            (lambda columns, _: columns.update(row=columns["row"][1:]), "the column 'row' has"),
            (changed("adc", 1024), "adc[7] is 1024, not from 0 to 1023"),
            (changed("pad", 200), "pad[7] is 200, but row"),
            (changed("pad", 2.5), "pad[7] is 2.5, not a whole number"),
            (changed("sector", 36), "sector[7] is 36, but the detector alice-run3"),
            (changed("time", -1), "time[7] is -1"),
            (changed("time", 10**6), "262144"),
            (lambda _, root: root.update(drift_length=105.5), "drift_length is 105.5 cm"),
            (lambda _, root: root.pop("time_bin"), "missing the attribute time_bin"),
        ], CLUSTERS: [
            (changed("pad", 200.0), "cluster 7 has the pad 200"),
            (changed("time", float("nan")), "time[7] is nan"),
            (changed("q_total", 70000), "q_total[7] is 70000"),
        ]}.items():
            folder = Path(file).parent.name
            for i, (change, _) in enumerate(cases):
                columns, attributes = self.load(file)
                change(columns, attributes)
                self.save(f"{folder}/bad{i}.{folder}.h5", columns, attributes)
            shutil.copy(self.folder / file, self.folder / folder)
            self.gpureco(f"{RUN} {folder}", code=1)
            self.assertEqual(self.statuses(), ["failed"] * len(cases) + ["ok"])
            for event, (_, message) in zip(self.report()["events"], cases):
                self.assertIn(message, event["error"])
        self.assertIn("input.max_digits",
                      self.gpureco(f"{RUN} frames --set input.max_digits=99", code=2).stderr)

    def test_a_virtual_column_needs_its_file(self) -> None:
        self.generate_frames("--frame-length 100")
        self.gpureco(f"{RUN} {CLUSTERS} -o plain")
        part = shutil.copy(self.folder / CLUSTERS, self.folder / "frames/clusters/part.h5")
        with h5py.File(self.folder / CLUSTERS, "r+") as file:
            times = file.pop("time")
            layout = h5py.VirtualLayout(times.shape, times.dtype)
            layout[:] = h5py.VirtualSource("part.h5", "time", times.shape)
            file.create_virtual_dataset("time", layout)
        self.gpureco(f"{RUN} {CLUSTERS} -o virtual")
        self.assertEqual(self.files("virtual"), self.files("plain"))
        part.unlink()
        self.assertIn("part.h5, which is not there",
                      self.gpureco(f"{RUN} {CLUSTERS}", code=2).stderr)

    def test_a_simulation_far_beyond_the_limit_is_refused_at_its_start(self) -> None:
        said = self.gpureco("generate frames --frames --frame-length 200000 --particles 10000 "
                            "--rate 5000", code=2, wrapper="prlimit --cpu=30").stderr
        self.assertIn("lower its rate, length or particles", said)

    def test_a_wrong_or_forgotten_calibration_is_named(self) -> None:
        self.generate_frames()
        for options, message in [("--detector alice-run1", "rows of the detector alice-run1"),
                                 ("--bz=-0.5", "the field map of frames/calibration.h5 has 0.5"),
                                 (f"--calibration {DIGITS}", "holds no calibration")]:
            self.assertIn(message, self.gpureco(f"{RUN} frames {options}", code=2).stderr)
        self.assertIn("give --calibration frames/calibration.h5",
                      self.gpureco("run frames/clusters --backend cpu").stderr)
        self.gpureco(f"{RUN} frames -o found")
        self.assertIn("give the same --calibration", self.gpureco("run found --backend cpu").stderr)
        self.assertNotIn("warning", self.gpureco(f"{RUN} found").stderr)
        self.assertIn("another calibration",
                      self.gpureco("generate frames --frames --seed 2 --bz=0.2", code=2).stderr)

    def test_no_input_is_lost_or_passed_over_in_silence(self) -> None:
        self.generate_frames("--frame-length 100")
        ideal = self.files("frames/clusters")
        self.assertIn("will not overwrite",
                      self.gpureco(f"{RUN} frames -o frames/clusters", code=1).stderr)
        self.assertEqual(self.files("frames/clusters"), ideal)
        shutil.copy(self.folder / CLUSTERS, self.folder / "frames/digits/frame2.clusters.h5")
        self.assertIn("passed over frames/digits/frame2.clusters.h5,",
                      self.gpureco(f"{RUN} frames/digits").stderr)
        self.assertIn(f"{CLUSTERS} holds clusters, but this run takes digits",
                      self.gpureco(f"{RUN} {DIGITS} {CLUSTERS}", code=2).stderr)
        self.gpureco(f"compress {CLUSTERS} --backend cpu -o packed")
        self.assertIn("unpack it with gpureco decompress",
                      self.gpureco(f"{RUN} packed/frame1.ctf", code=2).stderr)

    def test_files_that_no_longer_match_the_tracks_are_named(self) -> None:
        self.generate_frames("--frame-length 100")
        self.gpureco(f"{RUN} frames -o out")
        self.assertNotIn("is left", self.gpureco(f"{RUN} out -o out").stderr)
        self.assertIn("out/frame1.clusters.h5 is left from an earlier run",
                      self.gpureco(f"{RUN} {CLUSTERS} -o out").stderr)
        self.gpureco("run --simulate 1 --backend cpu --refit -o events")
        self.assertIn("event1.residuals.csv is left from an earlier run",
                      self.gpureco("run --simulate 1 --backend cpu -o events").stderr)

    def test_a_calibration_in_other_units_or_words_is_refused(self) -> None:
        self.generate_frames("--frame-length 100")
        arrays, attributes = self.load("frames/calibration.h5")
        renamed = {key.replace("correction", "corr"): value for key, value in arrays.items()}
        for changed, message in [
                (renamed, "corr_"),
                (arrays | {"field_r": arrays["field_r"] / 100}, "field_r ends at"),
                (arrays | {"correction_drift": arrays["correction_drift"] / 100}, "must be in cm"),
                (arrays | {"correction_pad": arrays["correction_pad"] * 100}, "share of the row")]:
            self.save("bad.h5", changed, attributes)
            self.assertIn(message,
                          self.gpureco(f"{RUN} frames --calibration bad.h5", code=2).stderr)

    def test_triggered_events_take_a_calibration(self) -> None:
        self.generate_frames("--frame-length 1 --bz=-0.5")
        self.generate(1, "--particles 30 --calibration frames/calibration.h5")
        self.gpureco(f"{RUN} events --qa")
        self.gpureco("run events --backend cpu --bz=-0.5 --qa --json without.json")
        self.assertLess(self.report()["qa"]["pt_resolution"],
                        0.7 * self.report("without.json")["qa"]["pt_resolution"])

    def test_resume_goes_by_the_clusters_and_the_calibration_too(self) -> None:
        def resumed(options: str) -> list[bool]:
            self.gpureco(f"{RUN} frames --resume {options}")
            return [event["resumed"] for event in self.report()["events"]]

        self.generate_frames("-n 2 --frame-length 300")
        for out, clusters in (("out", "out/frame2.clusters.h5"), ("a.h5", "a.frame2.clusters.h5")):
            self.assertEqual(resumed(f"-o {out}"), [False, False])
            (self.folder / clusters).unlink()
            self.assertEqual(resumed(f"-o {out}"), [True, False])
        columns, attributes = self.load("frames/calibration.h5")
        self.save("frames/calibration.h5", columns | {"gain": 2 * columns["gain"]}, attributes)
        self.assertEqual(resumed("-o out"), [False, False])

    def test_ranks_share_frames(self) -> None:
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "mpirun is not installed")
        self.generate_frames("-n 3 --frame-length 300")
        self.gpureco(f"{RUN} frames -o alone")
        self.gpureco(f"{RUN} frames -o shared --qa", wrapper="mpirun -n 2", env=LOCAL)
        self.assertEqual(len(self.report()["ranks"]), 2)
        self.assert_same_tracks("shared", "alone")

    def test_compare_and_tune_take_frames(self) -> None:
        self.generate_frames("--frame-length 2200 --rate 30")
        compare = "compare frames --calibration frames/calibration.h5 --against"
        self.assertIn("1 of 1 events are identical", self.gpureco(f"{compare} threads=2").stdout)
        self.assertRegex(self.gpureco(f"{compare} tpc.mass=0.9", code=1).stdout,
                         r"after step \w+ of slice 0")
        tuned = self.gpureco("tune --frames --simulate 1 --particles 1 --frame-length 200 "
                             "--backend cpu --runs 1").stdout
        self.assertIn("launch.items_per_group.", tuned)

    def test_opencl_gives_the_same_bytes_and_survives_a_stuck_device(self) -> None:
        self.need_module("opencl")
        self.generate_frames("-n 2 --frame-length 2200 --rate 30")
        self.gpureco(f"{RUN} frames -o cpu")
        self.gpureco(f"{RUN} frames -o opencl --backend opencl --cross-check 2")
        self.assertEqual({event["backend"] for event in self.report()["events"]}, {"opencl"})
        self.assert_same_tracks("opencl", "cpu")
        stuck = f"{RUN} frames --backend opencl --inject-fault hang --timeout-ms 1000 --on-failure"
        self.gpureco(f"{stuck} fail", code=1)
        self.assertEqual(self.statuses(), ["failed", "skipped"])
        self.gpureco(f"{stuck} fallback -o fallback")
        self.assert_same_tracks("fallback", "cpu")

    def test_ctrl_c_ends_a_run_with_its_report(self) -> None:
        self.generate_frames()
        process = self.start(f"{RUN} frames -o out --duration 100")
        self.wait_for("out/frame1.tracks.csv", process)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(30), 130)
        self.assertEqual(self.statuses(), ["ok"])


if __name__ == "__main__":
    unittest.main()
