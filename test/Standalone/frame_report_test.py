"""QA and the HTML report of time frames."""

import shutil
import unittest

from page import HIDDEN_TEXTS, PageTest
from ranks_test import LOCAL

try:
    import h5py
except ImportError:
    h5py = None

FRAMES = "--calibration frames/calibration.h5 frames"
TRUTH = "frames/truth/frame1.truth.h5"
START = 3_000_000_000


def arrival(track: dict[str, str]) -> float:
    """When the charge of its first cluster reached the pads, in bins."""
    return float(track["time"]) + (250 - abs(float(track["z"]))) / 0.516


class Test(PageTest):
    def generate_frames(self, options: str = "") -> None:
        self.need_module("hdf5")
        self.gpureco(f"generate frames --frames --particles 10 --rate 20 {options}")

    def place_in_time(self, time: float, radius: float) -> tuple[float, float]:
        """Where the whole frame's view shows a time of the files, and a signed radius in cm."""
        times = [float(track["time"]) for track in self.table("out/frame1.tracks.csv")]
        first = min(times)
        last = START + self.data()["scenes"][0]["timeline"]["last_time"]
        self.assertLess(first, START)
        box = self.browser.box("#timeline canvas")
        half = (box["height"] - 38 - 26) / 2
        return (box["x"] + 14 + (box["width"] - 28) * (time - first) / (last - first),
                box["y"] + 38 + half * (1 - radius / self.data()["geometry"]["outer"]))

    def test_the_page_shows_a_frame_against_time(self) -> None:
        self.generate_frames(f"--set simulation.frame_start={START}")
        printed = self.open_report(f"{FRAMES} --from digits --qa -o out")
        browser, qa = self.browser, self.report()["qa"]
        self.assertGreater(min(qa["efficiency"], qa["placed"], qa["cluster_efficiency"]), 90)
        self.assertLess(qa["time_resolution"], 3)
        for figure in (f"{qa['time_resolution']:.2f} bins", f"{qa['cluster_efficiency']:.2f}%"):
            self.assertIn(figure, printed)
            self.assertIn(figure, browser.text("#qa"))
        everything = {view: self.pixels(view)[0] for view in ("timeline", "side", "dedx")}
        self.assertGreater(min(everything.values()), 100)

        # A track is picked where its first cluster was read out. This one has none near it.
        tracks = self.table("out/frame1.tracks.csv")
        track = max((t for t in tracks if len(t["cluster_ids"].split()) > 100),
                    key=lambda t: sorted(abs(arrival(t) - arrival(other)) for other in tracks)[1])
        x, y, z, time = (float(track[key]) for key in ("x", "y", "z", "time"))
        radius = abs(complex(x, y)) + 2
        browser.click(*self.place_in_time(arrival(track), radius * z / abs(z)))
        self.assertRegex(browser.text("#details"),
                         rf"(?s)Collision at bin\s+{time:.1f}.*dE/dx\s+{float(track['dedx']):.1f}")

        # A click among the bars keeps the tracks of that time, and another brings all back.
        browser.click(*self.place_in_time(time, 10))
        self.assertAlmostEqual(float(self.use("#moment", "value")), time, delta=2)
        for view, count in everything.items():
            self.assertTrue(0 < self.pixels(view)[0] < 0.7 * count, view)
        browser.click(*self.place_in_time(time, 10))
        self.assertEqual({view: self.pixels(view)[0] for view in everything}, everything)

        browser.resize(360, 4000)
        self.assertEqual(browser.evaluate("document.documentElement.scrollWidth"), 360)
        self.assertEqual(browser.evaluate(HIDDEN_TEXTS % ".controls label, .zoom"), [])
        self.assert_page_is_quiet()

    def test_a_frame_that_is_long_empty_or_untracked_has_a_page(self) -> None:
        simulated = "--simulate 1 --frames --particles 10 --rate 20"
        self.open_report(f"{simulated} --from clusters --set output.report_clusters=1000")
        self.assertRegex(self.browser.text("#details"), r"holds the frame up to bin \d+ of \d+")
        self.assertIsNone(self.report()["qa"]["cluster_efficiency"])
        self.assert_page_is_quiet()
        self.open_report("--simulate 1 --from clusters --rate 0 --bz 0")
        self.assertIn("0 clusters", self.browser.text("#details"))
        self.assert_page_is_quiet()
        self.open_report(f"{simulated} --set frames.tracking=false")
        self.assertNotIn("completeness", self.browser.text("#qa"))
        self.assertIn("cluster efficiency", self.browser.text("#qa"))
        self.assertIsNone(self.browser.evaluate("document.querySelector('.notice')"))
        self.assert_page_is_quiet()

    def test_ranks_give_the_figures_and_the_display_of_one_process(self) -> None:
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "there is no mpirun")
        line = "--simulate 3 --from clusters --particles 5 --rate 20"
        self.open_report(line)
        alone = self.data()
        self.open_report(line, wrapper="mpirun -n 2", env=LOCAL)
        self.assertGreater(alone["qa"]["out_of"]["time_resolution"], 10)
        for key in ("qa", "scenes"):
            self.assertTrue(self.data()[key] == alone[key], key)

    def test_the_truth_file_gives_the_simulations_figures_or_names_its_fault(self) -> None:
        self.need(h5py, "python3-h5py is not installed")
        self.generate_frames("--cosmics 2")
        run = "run --from clusters --qa --backend cpu --json run.json"
        self.gpureco(f"{run} --simulate 1 --particles 10 --rate 20 --cosmics 2 "
                     "--calibration frames/calibration.h5")
        simulated = self.report()["qa"]
        self.gpureco(f"{run} {FRAMES}")
        self.assertEqual(self.report()["qa"], simulated)

        with h5py.File(self.folder / TRUTH, "r+") as file:
            file["crossings/particle"][5] = 1_000_000
        self.assertRegex(self.gpureco(f"{run} {FRAMES}", code=1).stderr,
                         "frame1.truth.h5.*crossings/particle")
        self.assertEqual(self.statuses(), ["ok"])
        (self.folder / TRUTH).unlink()
        self.assertIn("truth/frame1.truth.h5", self.gpureco(f"{run} {FRAMES}").stderr)


if __name__ == "__main__":
    unittest.main()
