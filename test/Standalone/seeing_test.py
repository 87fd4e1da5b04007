"""--qa and --trace, as a user runs them."""

import gzip
import json
import shlex
import shutil
import subprocess
import sys
import unittest
from collections import Counter
from typing import Any

from binary import PATIENCE, SHARED, BinaryTest
from ranks_test import LOCAL

RUN = "run --backend cpu --json run.json"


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


if __name__ == "__main__":
    unittest.main()
