"""--qa, --trace and --report, as a user runs them."""

import gzip
import json
import math
import shlex
import shutil
import subprocess
import sys
import unittest
from collections import Counter
from typing import Any

from binary import PATIENCE, SHARED, BinaryTest
from browser import Browser
from ranks_test import LOCAL

RUN = "run --backend cpu --json run.json"
MARKUP = "<img src=x onerror=alert(1)> <!--<script> &amp; \"{{data}}\" é"


class Test(BinaryTest):
    def qa(self, line: str) -> Any:
        self.gpureco(f"{RUN} --qa {line}")
        return self.report()["qa"]

    def test_qa_of_files_is_that_of_the_simulation(self) -> None:
        options = "--particles 60 --curlers"
        self.generate(3, options)
        simulated = self.qa(f"--simulate 3 {options}")
        self.assertEqual(self.qa("events --in-flight 3"), simulated)
        self.assertGreater(simulated["efficiency"], 95)
        for bins in (simulated["by_pt"], simulated["by_eta"]):
            self.assertEqual(sum((Counter(bin["out_of"]) for bin in bins), Counter()),
                             Counter(simulated["out_of"]))
        printed = self.gpureco(f"{RUN} --qa events").stdout
        self.assertRegex(printed, rf"Overall +{simulated['out_of']['efficiency']} .* "
                                  rf"{simulated['pt_resolution']:.2f}% +{simulated['pull']:.2f}\n")
        self.assertIn("give --bz=0.5", self.gpureco(f"{RUN} --qa events --bz=-0.5").stderr)

    def test_qa_agrees_with_the_referee(self) -> None:
        referee = SHARED / "referee"
        self.need(referee.exists(), "../shared/referee is absent")

        def script(name: str, arguments: str) -> bytes:
            return subprocess.check_output([sys.executable, "-B", referee / name,
                                            *arguments.split()], cwd=self.folder, timeout=PATIENCE)

        script("simulate.py", ". --particles 600 --profile rough --bz=-0.5")
        ours = self.qa("events --bz=-0.5 -o out")
        theirs = json.loads(script("score.py", "truth out"))
        self.assertEqual(len(theirs), 9)
        for figure, value in theirs.items():  # It rounds to two decimals.
            self.assertAlmostEqual(ours[figure], value, delta=0.0051, msg=figure)

    def test_qa_takes_truth_as_people_save_it_and_strays(self) -> None:
        self.generate(1)
        clean = self.qa("events")
        shutil.copytree(self.folder / "events", self.folder / "saved")
        for name, extra in (("event1.csv", "1,1,1,0,0"), ("truth/event1.labels.csv", "0")):
            path = self.folder / "saved" / name
            path.write_text(path.read_text().replace("\n", f"\n{extra}\n", 1))
        path = self.folder / "saved/truth/event1.particles.csv"
        text = path.read_text().upper().replace(",", ";").replace(".", ",").replace("_", " ")
        text = text.replace("\n", ";\r\n").replace(";\r\n", ";notes\r\n", 1)
        path.with_suffix(".csv.gz").write_bytes(gzip.compress(f"Run 7\r\n{text}".encode("utf-16")))
        path.unlink()
        self.assertEqual(self.qa("saved"), clean)
        both = self.qa("events saved")  # The second is renamed, and keeps its own truth.
        self.assertEqual((both["events"], both["completeness"]), (2, clean["completeness"]))

    def test_qa_says_when_truth_is_missing_or_bad(self) -> None:
        self.generate(2)
        truth = self.folder / "events/truth"
        labels, particles = truth / "event1.labels.csv", truth / "event1.particles.csv"
        self.assertIn("overwrite the input", self.gpureco("run events --report", labels,
                                                          code=2).stderr)
        for path, old, new, cause in (
                (labels, "particle\n", "particle\n0\n", "more labels than"),
                (labels, "\n1\n", "\n", "fewer labels than"),
                (labels, "\n", "\n11\n", "labels.csv:2: particle is 11, but the table of"),
                (labels, "\n", "\n1.5\n", "labels.csv:2: particle is '1.5', not a whole number"),
                (particles, ",pt,", ",p,",
                 "particles.csv:1: the header is missing the column 'pt'"),
                (particles, ",0.5,", ",nan,", "particles.csv:2: bz is 'nan', not a finite"),
                (particles, "\n2,", "\n3,", "particles.csv:3: expected particle 2"),
                (particles, "\n2,", "\n2\n", "particles.csv:3: '2' has 1 of the header's")):
            good = path.read_text()
            path.write_text(good.replace(old, new, 1))
            self.assertIn(cause, self.gpureco(f"{RUN} --qa events", code=1).stderr)
            self.assertEqual(self.statuses(), ["ok", "ok"])
            qa = self.report()["qa"]
            self.assertEqual((qa["events"], qa["events_with_bad_truth"]), (1, 1))
            path.write_text(good)
        shutil.rmtree(truth)
        result = self.gpureco(f"{RUN} --qa events")
        self.assertEqual(result.stderr.count("has no truth"), 1)
        self.assertRegex(result.stdout, "QA +none")
        self.assertEqual(self.report()["qa"]["events_without_truth"], 2)

    def spans(self) -> list[Any]:
        return [event for event in self.report("trace.json")["traceEvents"] if event["ph"] == "X"]

    def test_the_trace_has_every_span_nested_on_its_stream(self) -> None:
        result = self.gpureco(f"{RUN} -q --simulate 6 --in-flight 2 --trace trace.json")
        self.assertEqual(result.stderr, "")
        for timer in self.report()["timers"]:
            times = [span["dur"] for span in self.spans()
                     if (span["cat"], span["name"]) == (timer["kind"], timer["name"])]
            self.assertEqual(len(times), timer["calls"])
            self.assertAlmostEqual(sum(times), 1000 * timer["total_ms"], delta=len(times) / 8)
        open_ends: dict[int, list[float]] = {
            event["tid"]: [] for event in self.report("trace.json")["traceEvents"]
            if event["name"] == "thread_name"}
        for span in self.spans():
            ends = open_ends[span["tid"]]
            ends[:] = [end for end in ends if end > span["ts"]] + [span["ts"] + span["dur"]]
            self.assertEqual(ends[-1], min(ends), f"{span} overlaps another")

    def test_a_full_trace_says_so(self) -> None:
        result = self.gpureco(f"{RUN} --simulate 2 --trace trace.json --set trace_limit=10")
        gap = f"only the first 10 of {sum(timer['calls'] for timer in self.report()['timers'])}"
        self.assertIn(gap, result.stderr)
        self.assertIn(gap, (self.folder / "trace.json").read_text())
        self.assertEqual(len(self.spans()), 10)
        clash = self.gpureco("run --simulate 1 --json - --trace -", code=2)
        self.assertIn("only one", clash.stderr)

    def test_the_trace_and_the_page_cover_all_ranks(self) -> None:
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "there is no mpirun")
        self.gpureco(f"{RUN} --simulate 4 --particles 5 --trace trace.json --report page.html",
                     wrapper="mpirun -n 2", env=LOCAL)
        self.assertEqual(Counter(span["pid"] - 1 for span in self.spans() if span["name"] == "fit"),
                         Counter(event["rank"] for event in self.report()["events"]))
        self.assertEqual(len({span["pid"] for span in self.spans()}), 2)
        page = (self.folder / "page.html").read_text()
        data = json.loads(page.split('type="application/json">')[1].split("</script>")[0])
        self.assertEqual([(scene["name"], len(scene["tracks"])) for scene in data["scenes"]],
                         [(event["name"], event["tracks"]) for event in self.report()["events"]])
        self.assertEqual(data["qa"]["events"], 4)

    def test_generate_gives_a_command_that_works_and_refuses_a_giant(self) -> None:
        hint = self.gpureco("generate --particles 5 --bz=-0.2 --", "-Anne's $events").stderr
        printed = self.gpureco("", *shlex.split(hint.split("gpureco ")[-1]), "--backend", "cpu")
        self.assertIn("in 1 of 1 events", printed.stdout)
        self.assertNotIn("warning", printed.stderr)
        giant = self.gpureco("generate big --particles 2000 --noise 100", code=2)
        self.assertIn("more clusters than the limit", giant.stderr)

    def start_browser(self) -> None:
        program = shutil.which("chromium") or ""
        self.need(program, "Chromium is not installed")
        self.browser = Browser(program, self.folder / "profile")
        self.addCleanup(self.browser.close)

    def open_report(self, line: str, *more: str, code: int = 0) -> None:
        self.gpureco(f"{RUN} --report page.html {line}", *more, code=code)
        self.browser.open(self.folder / "page.html")

    def assert_page_is_quiet(self) -> None:
        self.browser.evaluate("0")
        for trouble in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.assertEqual(self.browser.seen(trouble), [])
        self.assertEqual([sent["request"]["url"] for sent in
                          self.browser.seen("Network.requestWillBeSent")],
                         [(self.folder / "page.html").as_uri()])

    def pixels(self, view: str) -> tuple[int, int]:
        """How many are coloured, and how many grey."""
        coloured, grey = self.browser.evaluate("""{
            const canvas = document.querySelector("#%s canvas"), counts = [0, 0];
            const data = canvas.getContext("2d").getImageData(0, 0, canvas.width,
                                                              canvas.height - 30).data;
            for (let i = 0; i < data.length; i += 4) {
              const high = Math.max(...data.subarray(i, i + 3));
              const spread = high - Math.min(...data.subarray(i, i + 3));
              if (spread > 80) ++counts[0];
              if (spread < 30 && high > 60) ++counts[1];
            }
            return counts;
        }""" % view)
        return coloured, grey

    def place(self, view: str, right: float, up: float) -> tuple[float, float]:
        """Where the whole detector's view shows this point, cm."""
        box = self.browser.evaluate(
            f"document.querySelector('#{view} canvas').getBoundingClientRect().toJSON()")
        detector = json.loads(self.browser.text("#data"))["geometry"]
        reach = max(detector["outer"], detector["drift_length"] if view == "side" else 0)
        scale = box["width"] / (2 * 1.13 * reach)
        return (box["x"] + box["width"] / 2 + right * scale,
                box["y"] + box["height"] / 2 - up * scale)

    def test_the_page_shows_the_run_and_answers_the_mouse(self) -> None:
        self.start_browser()
        self.generate(2, "--particles 6 --noise 1")
        self.open_report("events -o out")
        browser, report = self.browser, self.report()
        self.assertIn(f"{report['qa']['pt_resolution']:.2f}%", browser.text("#qa"))
        self.assertEqual(browser.evaluate("document.querySelectorAll('#qa svg').length"), 10)
        for section, words in (("time", "follow_seeds"), ("arena", "cluster_ids"),
                               ("setup", report["device"]), ("events", "event2")):
            self.assertIn(words, browser.evaluate(
                f"document.querySelector('#{section}').textContent"))

        clusters, track = self.table("events/event1.csv"), self.table("out/event1.tracks.csv")[2]
        last = {axis: float(value) for axis, value in
                clusters[int(track["cluster_ids"].split()[-1])].items()}
        pt = math.hypot(float(track["px"]), float(track["py"]))
        for view, across in (("transverse", "x"), ("side", "z")):
            coloured, grey = self.pixels(view)
            self.assertGreater(min(coloured, grey), 300)
            place = self.place(view, last[across], last["y"])
            browser.click(*place)
            self.assertEqual(self.place(view, last[across], last["y"]), place)
            self.assertRegex(browser.text("#details"), rf"Track 2\s+pT\s+{pt:.3f} ")
            browser.click(*self.place(view, -275, 0))
            self.assertNotIn("Track 2", browser.text("#details"))

        # Zooming keeps the place under the pointer, and dragging takes it along.
        x, y = self.place("transverse", last["x"], last["y"])
        centre = self.place("transverse", 0, 0)
        browser.mouse("Wheel", x, y, deltaX=0, deltaY=-800)
        self.assertLess(self.pixels("transverse")[1], grey)
        browser.mouse("Pressed", x, y, button="left")
        browser.mouse("Moved", *centre, button="left")
        browser.mouse("Released", *centre, button="left")
        self.assertNotIn("Track 2", browser.text("#details"))
        browser.click(*centre)
        self.assertIn("Track 2", browser.text("#details"))

        browser.click(*self.place("side", -275, 0))
        browser.evaluate("document.querySelectorAll('#unused, #stems').forEach((c) => c.click())")
        self.assertLess(self.pixels("side")[1], grey / 10)
        self.assert_page_is_quiet()

    def test_the_page_keeps_names_as_text_and_thins_large_events(self) -> None:
        self.start_browser()
        browser = self.browser
        self.generate(1)
        (self.folder / "events/event1.csv").rename(self.folder / f"events/{MARKUP}.csv")
        (self.folder / "events/bad.csv").write_text("x,y,z\n1,2,</script><b>\n")
        self.open_report("events", code=1)
        for selector in ("#details", "#scene", "#events"):
            self.assertIn(MARKUP, browser.text(selector))
        self.assertIn("</script><b>", browser.text("#events"))
        self.assertIn("1 failed", browser.text("#overview"))
        self.assertIn("No event", browser.text("#qa"))
        self.assertEqual(browser.evaluate("document.querySelectorAll('img, script').length"), 2)
        self.assert_page_is_quiet()

        self.open_report("events/bad.csv", code=2)
        self.assertIn("none to display", browser.text("main"))
        self.assert_page_is_quiet()

        self.open_report("--simulate 2 --particles 2000 --set output.report_clusters=200000")
        self.assertIn("1 of 2 are in this file", browser.text(".controls"))
        self.assertIn("holds 1 in 2", browser.text("#details"))
        self.assertIn("1 in 2 tracks", browser.text("#transverse .thinning"))
        browser.mouse("Wheel", *self.place("transverse", 150, 0), deltaX=0, deltaY=-800)
        self.assertGreater(self.pixels("transverse")[0], 10_000)
        self.assertEqual(browser.text("#transverse .thinning"), "")
        self.assert_page_is_quiet()


if __name__ == "__main__":
    unittest.main()
