"""The HTML report, as Chromium shows it."""

import math
import re
import shutil
import unittest
from typing import Any

from page import HIDDEN_TEXTS, PageTest
from ranks_test import LOCAL

MARKUP = "<img src=x onerror=alert(1)> <!--<script> &amp; \"{{data}}\" é"


class Test(PageTest):
    def place(self, view: str, right: float, up: float) -> tuple[float, float]:
        """Where the whole detector's view shows this point, cm."""
        box, detector = self.browser.box(f"#{view} canvas"), self.data()["geometry"]
        reach = detector["drift_length" if view == "side" else "outer"]
        scale = min(box["width"] / reach, box["height"] / detector["outer"]) / (2 * 1.13)
        return (box["x"] + box["width"] / 2 + right * scale,
                box["y"] + box["height"] / 2 - up * scale)

    def open_six_tracks(self) -> tuple[dict[str, float], dict[str, float]]:
        """Gives track 2 of the first event, and its last cluster."""
        self.generate(2, "--particles 6 --noise 1")
        self.open_report("events -o out")
        track = self.table("out/event1.tracks.csv")[2]
        last = self.table("events/event1.csv")[int(track.pop("cluster_ids").split()[-1])]
        return ({key: float(value) for key, value in track.items()},
                {key: float(value) for key, value in last.items()})

    def test_it_shows_the_run_and_answers_the_mouse(self) -> None:
        track, last = self.open_six_tracks()
        browser, report = self.browser, self.report()
        self.assertIn(f"{report['qa']['pt_resolution']:.2f}%", browser.text("#qa"))
        self.assertEqual(browser.evaluate("document.querySelectorAll('#qa svg').length"), 10)
        for section, words in (("time", "follow_seeds"), ("arena", "cluster_ids"),
                               ("setup", report["device"]), ("events", "event2")):
            self.assertIn(words, self.use(f"#{section}", "textContent"))
        self.assertIsNone(browser.evaluate("document.querySelector('.notice')"))

        pt = math.hypot(track["px"], track["py"])
        for view, across in (("transverse", "x"), ("side", "z")):
            coloured, grey = self.pixels(view)
            self.assertGreater(min(coloured, grey), 300)
            place = self.place(view, last[across], last["y"])
            browser.click(*place)
            self.assertEqual(self.place(view, last[across], last["y"]), place)
            self.assertRegex(browser.text("#details"), rf"Track 2\s+pT\s+{pt:.3f} ")
            browser.click(*self.place(view, -275, 0))
            self.assertIsNone(self.picked())

        # A line to the beam can be clicked while it is drawn. At 0.7 it is far from any cluster.
        on_line = self.place("transverse", 0.7 * track["x"], 0.7 * track["y"])
        for expected in (2, None):
            browser.click(*on_line)
            self.assertEqual(self.picked(), expected)
            browser.click(*self.place("side", -275, 0))
            self.use("#stems", "click()")

        # Zooming keeps the place under the pointer, and dragging takes it along.
        x, y = self.place("transverse", last["x"], last["y"])
        centre = self.place("transverse", 0, 0)
        browser.mouse("Wheel", x, y, deltaX=0, deltaY=-800)
        self.assertLess(self.pixels("transverse")[1], grey)
        browser.mouse("Pressed", x, y, button="left")
        browser.mouse("Moved", *centre, button="left")
        browser.mouse("Released", *centre, button="left")
        self.assertIsNone(self.picked())
        browser.click(*centre)
        self.assertEqual(self.picked(), 2)

        browser.click(*self.place("side", -275, 0))
        browser.evaluate("document.querySelectorAll('#unused, #stems').forEach((c) => c.click())")
        self.assertLess(self.pixels("side")[1], grey / 10)
        self.assert_page_is_quiet()

    def test_a_picked_tracks_values_are_on_screen_at_any_width(self) -> None:
        _, last = self.open_six_tracks()
        for width in (360, 600, 1000, 1100, 1400):
            self.browser.resize(width, 700)
            self.use("#transverse", "scrollIntoView({block: 'center'})")
            self.browser.click(*self.place("transverse", last["x"], last["y"]))
            self.assertIn("z at DCA", self.browser.text("#details"))
            self.assertEqual(self.browser.evaluate(HIDDEN_TEXTS % "#details dl"), [], width)
            self.assertEqual(self.use("html", "scrollWidth"), width)
            self.browser.press("Escape")
            self.assertIsNone(self.picked())

    def test_the_keyboard_picks_tracks_and_moves_the_views(self) -> None:
        _, last = self.open_six_tracks()
        browser = self.browser
        self.use("#stems", "focus()")
        browser.press("Tab", "n", "n", "n", "n", "p")
        self.assertEqual(self.picked(), 2)
        browser.press("Escape")
        self.assertIsNone(self.picked())

        whole = self.pixels("transverse")
        x, y = (8 * (at - centre) for at, centre in zip(
            self.place("transverse", last["x"], last["y"]), self.place("transverse", 0, 0)))
        browser.press(*"+++", *round(abs(x) / 40) * ["ArrowRight" if x > 0 else "ArrowLeft"],
                      *round(abs(y) / 40) * ["ArrowDown" if y > 0 else "ArrowUp"], "Enter")
        self.assertEqual(self.picked(), 2)
        browser.press("Escape", "0")
        self.assertEqual(self.pixels("transverse"), whole)
        browser.press(*6 * "+")  # The beam pipe alone; a track that is picked comes into view.
        self.use("#stems", "click()")
        self.assertEqual(self.pixels("transverse")[0], 0)
        browser.press("n")
        self.assertGreater(self.pixels("transverse")[0], 0)

        self.use("#track", "focus()")
        browser.press("ArrowUp")
        self.assertEqual(self.picked(), 1)
        self.assert_page_is_quiet()

    def test_after_back_the_views_agree_with_the_controls(self) -> None:
        self.open_six_tracks()
        browser = self.browser
        self.use("#scene", "focus()")
        browser.press("ArrowDown", "Tab", "ArrowUp", "Tab", "ArrowDown")
        self.use("#unused", "click()")

        def state() -> Any:
            return ([self.use(control, "value") for control in ("#scene", "#colouring", "#track")],
                    self.use("#unused", "checked"), browser.text("#details"), self.pixels("side"))

        before = state()
        self.assertEqual(before[0][:2], ["event2", "pt"])
        self.assertRegex(before[2], r"(?s)event2.*Track")
        (self.folder / "other.html").write_text("Another page")
        browser.evaluate("window.wasKept = true")
        browser.open(self.folder / "other.html")
        browser.go_back()
        self.assertIsNone(browser.evaluate("window.wasKept"))  # Else nothing had to be restored.
        self.assertEqual(state(), before)

    def test_qa_bins_can_be_read(self) -> None:
        self.open_report("--simulate 1 --particles 60")
        browser, bins = self.browser, self.report()["qa"]["by_pt"]

        def assert_shows(bin: Any) -> None:
            self.assertRegex(browser.text("#qa .readout"),
                             rf"pT, GeV/c: {bin['from']:g} to {bin['to']:g}\s+primaries "
                             rf"{bin['efficiency']:.2f} \(.*\), of {bin['out_of']['efficiency']}\b")

        self.use("#qa svg", "focus()")
        browser.press("ArrowRight", "ArrowRight")
        assert_shows(bins[3])
        dot = browser.box("#qa .series0:last-of-type circle")
        browser.mouse("Moved", dot["x"] + dot["width"] / 2, dot["y"])
        assert_shows([bin for bin in bins[:-1] if bin["efficiency"] is not None][-1])
        self.assertEqual(self.use("#qa details table", "rows.length"), 1 + len(bins))

    def test_it_shows_no_momentum_that_was_not_measured(self) -> None:
        self.open_report("--simulate 1 --particles 5 --bz 0")
        browser = self.browser
        self.use("#side canvas", "focus()")
        browser.press("n")
        self.assertIn("unknown: no field", browser.text("#details"))
        self.assertNotRegex(browser.text("#display"), "GeV|Charge|Colour by")
        self.assertNotRegex(browser.text("#qa"), "pT resolution|q/pT")
        self.assert_page_is_quiet()

        data = self.data() | {"bz": 1e-6}  # The errors of q/pT stay larger than it.
        self.open_with(data)
        self.use("#side canvas", "focus()")
        browser.press("n")
        self.assertIn("too straight to tell", browser.text("#details"))

    def test_shares_never_sum_to_more_than_all(self) -> None:
        printed = self.open_report("--simulate 1 --particles 5")
        for part in printed.split("\nStep "):
            self.assertTrue(97 < sum(map(float, re.findall(r"([\d.]+)%", part))) < 100.01, part)
        data = self.data()
        for timer in data["timers"]:
            timer["total_ms"] = {"kernel": 1, "transfer": -1, "step": 9}[timer["kind"]]
        self.open_with(data)
        kernels, steps, transfers = (
            [float(share) for share in re.findall(r"(\S+)%", text)]
            for text in self.browser.text("#time").split("share\t")[1:])
        for shares in (kernels + transfers, steps):
            self.assertTrue(97 < sum(shares) < 100.01 and min(shares) >= 0, shares)

    def test_the_map_is_that_of_the_peak(self) -> None:
        self.generate(1, "--particles 60")
        self.gpureco("generate small --particles 2")
        maps = []
        for line in ("events", "events small", "small"):
            self.open_report(f"{line} --in-flight 1")
            maps.append(self.use("#arena details table", "textContent"))
        self.assertEqual(maps[1], maps[0])
        self.assertNotEqual(maps[1], maps[2])

    def test_a_fallback_is_credited_with_its_events(self) -> None:
        self.need_module("opencl")
        printed = self.open_report("--simulate 2 --particles 5 --in-flight 1 --on-failure fallback "
                                   "--inject-fault device-error", backend="opencl")
        failed, host = self.report()["devices"]
        self.assertEqual([tuple(device[key] for key in ("backend", "events", "failed", "fallback"))
                          for device in (failed, host)],
                         [("opencl", 0, True, False), ("cpu", 2, False, True)])
        self.assertIn(f"Device      {host['device']} (backend cpu): 2 events fell back", printed)
        self.assertTrue(self.browser.text("#subtitle").endswith(f" on {host['device']} (cpu)"))
        self.assertIn(f"{failed['device']} (opencl) failed", self.browser.text("#overview"))
        self.assert_page_is_quiet()

    def test_warnings_reach_the_banner_and_the_json_report(self) -> None:
        self.generate(12, "--particles 3")
        for number in range(2, 13):
            (self.folder / f"events/truth/event{number}.labels.csv").write_text("particle\nx\n")
        self.open_report("events --bz=-0.5 --set log_level=off", code=1)
        report = self.report()
        self.assertEqual(report["warnings_left_out"], 1)
        for level, words in (("warning", "give --bz=0.5"), ("error", "event2.labels.csv:2: "),
                             ("error", "for their bad truth: 11")):
            self.assertIn(words, self.browser.text(f"#overview .{level}"))
            self.assertIn(level, [warning["level"] for warning in report["warnings"]
                                  if words in warning["text"]])
        self.assertIn("1 more warning", self.browser.text("#overview"))

    def test_the_warnings_of_all_ranks_reach_it(self) -> None:
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "there is no mpirun")
        self.generate(2, "--particles 3")
        self.open_report("events --bz=-0.5 --in-flight 1", wrapper="mpirun -n 2", env=LOCAL)
        for rank in (0, 1):
            self.assertRegex(self.browser.text("#overview"), rf"rank {rank}: event. was simulated")
        self.assertEqual([device["events"] for device in self.report()["devices"]], [2])
        self.assertRegex(self.use("#arena", "textContent"), "arena of rank .*cluster_ids")
        self.assert_page_is_quiet()

    def test_failed_events_are_named_and_names_stay_text(self) -> None:
        browser = self.browser
        self.generate(1)
        (self.folder / "events/event1.csv").rename(self.folder / f"events/{MARKUP}.csv")
        (self.folder / "events/bad.csv").write_text("x,y,z\n1,2,</script><b>\n")
        self.open_report("events", code=1)
        for selector in ("#details", "#scene", "#events"):
            self.assertIn(MARKUP, browser.text(selector))
        reason, = (event["error"] for event in self.report()["events"] if "error" in event)
        self.assertIn("</script><b>", reason)
        self.assertRegex(browser.text("#overview"), rf"1 event failed\s+bad: {re.escape(reason)}")
        self.assertEqual(browser.text("#overview").count(reason), 1)
        self.assertIn("No event", browser.text("#qa"))
        self.assertEqual(browser.evaluate("document.querySelectorAll('img, script').length"), 2)
        for width in (360, 600):
            browser.resize(width, 700)
            for selector in ("#overview li", ".reason p"):
                self.use(selector, "scrollIntoView({block: 'center'})")
                self.assertIn(reason, browser.text(selector))
                self.assertGreater(browser.box(selector)["width"], 0.75 * width)
                self.assertEqual(browser.evaluate(HIDDEN_TEXTS % selector), [])
        self.assert_page_is_quiet()

        self.open_report("events/bad.csv", code=2)
        self.assertIn("none to display", browser.text("main"))
        self.assert_page_is_quiet()

    def test_it_thins_large_events_and_says_so_clear_of_the_scale(self) -> None:
        browser = self.browser
        self.open_report("--simulate 2 --particles 2000 --set output.report_clusters=200000")
        self.assertIn("1 of 2 are in this file", browser.text(".controls"))
        self.assertIn("holds 1 in 2", browser.text("#details"))
        for width in (360, 700, 1400):
            browser.resize(width, 900)
            self.assertRegex(browser.text("#transverse .thinning"), r"1 in 2 tracks.*\n.*lines")
            remark = browser.box("#transverse .thinning")
            self.assertLess(remark["bottom"], browser.box("#transverse")["bottom"] - 30)
            self.assertGreater(remark["top"], browser.box("#transverse .zoom")["bottom"])
        browser.mouse("Wheel", *self.place("transverse", 150, 0), deltaX=0, deltaY=-800)
        self.assertGreater(self.pixels("transverse")[0], 10_000)
        self.assertNotIn("tracks", browser.text("#transverse .thinning"))
        self.assert_page_is_quiet()


if __name__ == "__main__":
    unittest.main()
