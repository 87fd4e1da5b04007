"""Residuals from the binary, the command calibrate, and describing circular pad rows."""

import collections
import math
import random
import re
import statistics
import unittest

from binary import ROOT, SHARED, BinaryTest

PRESET = (ROOT / "config/detectors/alice-run3.ini").read_text()
ERROR_TERM = re.compile(r"^(base|diffusion|angular) = (.*)$", re.MULTILINE)


def errors_in(text: str) -> list[float]:
    """Those of [error_y] and [error_z], which come before those of time frames."""
    return [float(value) for _, value in ERROR_TERM.findall(text)[:6]]


def with_errors(text: str, errors: list[float]) -> str:
    values = iter(errors)
    return ERROR_TERM.sub(lambda term: f"{term[1]} = {next(values)}", text, count=6)


class Test(BinaryTest):
    def calibrate(self, line: str) -> list[float]:
        self.result = self.gpureco(f"calibrate {line} --backend cpu --output fitted.ini")
        return errors_in((self.folder / "fitted.ini").read_text())

    def test_twice_the_errors_are_recovered(self) -> None:
        wide = with_errors(PRESET, [2 * error for error in errors_in(PRESET)])
        (self.folder / "wide.ini").write_text(wide)
        self.generate(4, "--particles 600 --detector wide.ini --set simulation.vertex_spread=30")
        for fitted, true in zip(self.calibrate("events"), errors_in(wide), strict=True):
            self.assertAlmostEqual(fitted / true, 1, delta=0.1)
        self.assertNotIn("determine", self.result.stdout + self.result.stderr)
        # With the true errors put back, the file is the simulated detector to the last bit.
        (self.folder / "back.ini").write_text(
            with_errors((self.folder / "fitted.ini").read_text(), errors_in(wide)))
        for name in ("wide", "back"):
            self.gpureco(f"run --simulate 1 --backend cpu --detector {name}.ini --output {name}")
        self.assert_same_tracks("back", "wide")

    def test_a_term_that_is_left_open_is_named_and_kept(self) -> None:
        fitted = self.calibrate("--simulate 1 --particles 300 --set simulation.max_eta=0 "
                                "--set simulation.vertex_spread=0 --secondaries 0")
        self.assertEqual(re.findall(r"do not determine (\S+),", self.result.stderr),
                         ["error_y.diffusion", "error_z.diffusion", "error_z.angular"])
        self.assertEqual([fitted[i] for i in (1, 4, 5)], [errors_in(PRESET)[i] for i in (1, 4, 5)])
        self.assertAlmostEqual(fitted[0], errors_in(PRESET)[0], delta=0.004)

    def test_what_cannot_be_calibrated_writes_nothing(self) -> None:
        (self.folder / "own.ini").write_text(PRESET)
        self.generate(1, "--particles 1")
        for line, cause in (("events", "needs --output"),
                            ("events --output new.ini", "give more events"),
                            ("events --detector own.ini --output own.ini", "the input own.ini"),
                            ("--frames --simulate 1 --output new.ini", "time frames")):
            self.assertIn(cause, self.gpureco(f"calibrate {line} --backend cpu", code=2).stderr)
        self.assertFalse((self.folder / "new.ini").exists())
        self.assertEqual((self.folder / "own.ini").read_text(), PRESET)

    def test_real_events_give_errors_of_about_a_millimetre(self) -> None:
        self.need((SHARED / "alice-pp").exists(), "ALICE's events are not here")
        fitted = self.calibrate(f"{SHARED}/alice-pp/events --detector alice-run1 --bz=-0.5")
        self.assertNotIn("determine", self.result.stderr)
        for base, diffusion, angular in (fitted[:3], fitted[3:]):
            self.assertAlmostEqual(angular, 0.22, delta=0.05)  # The preset has 0.12.
            self.assertAlmostEqual(math.hypot(base, diffusion * math.sqrt(200)), 0.1, delta=0.04)

    def test_refit_writes_residuals_and_outer_ends(self) -> None:
        self.generate(1)
        event = self.folder / "events/event1.csv"
        header, *clusters = event.read_text().splitlines(keepends=True)
        event.write_text("".join([header, clusters[0], *clusters]))  # The ids count a duplicate.
        self.gpureco("run events --backend cpu --output plain")
        for _ in range(2):  # The second run must not take the results for events.
            self.gpureco("run events --backend cpu --refit --output events")
        self.assertEqual(list(self.files("plain")), ["event1.tracks.csv"])
        tracks = self.table("events/event1.tracks.csv")
        self.assertEqual(tracks, self.table("plain/event1.tracks.csv"))
        residuals = self.table("events/event1.residuals.csv")
        self.assertEqual([(int(r["track"]), r["cluster_id"]) for r in residuals],
                         [(i, cluster) for i, track in enumerate(tracks)
                          for cluster in track["cluster_ids"].split()])
        given = self.table("events/event1.csv")
        self.assertEqual([r["row"] for r in residuals],
                         [given[int(r["cluster_id"])]["row"] for r in residuals])
        for axis in "yz":
            pulls = [float(r["d" + axis]) / float(r["sigma_" + axis]) for r in residuals]
            self.assertAlmostEqual(statistics.pstdev(pulls), 1, delta=0.1)
        for track, end in zip(tracks, self.table("events/event1.outer.csv"), strict=True):
            last = given[int(track["cluster_ids"].split()[-1])]
            self.assertLess(math.dist(*([float(p[c]) for c in "xyz"] for p in (last, end))), 1)

    def test_circular_rows_as_pretended_sectors(self) -> None:
        sectors, particles, bz = 36, 2000, 1.4
        modules = ((31.1, 40.2), (41.2, 57.5), (58.4, 75.9))
        rows = [(a + (b - a) * (i + 0.5) / 16, (b - a) / 16) for a, b in modules for i in range(16)]
        half = math.pi / sectors
        text = with_errors(PRESET, [0.015, 0, 0, 0.06, 0, 0])
        text = text[:text.index("row,x")].replace("sectors = 18", f"sectors = {sectors}")
        (self.folder / "round.ini").write_text(
            text.replace("drift_length = 250", "drift_length = 105")
            + "x pad_length pad_width pads\n" + "".join(
                f"{r * (1 + math.cos(half)) / 2} {pitch} 0.1 {int(20 * r * math.sin(half)) + 2}\n"
                for r, pitch in rows))
        draw = random.Random(1)
        events = collections.defaultdict(list)
        for particle in range(particles):
            radius = draw.choice((-1, 1)) * (0.2 + draw.expovariate(2)) / (0.003 * bz)
            azimuth, dip = draw.uniform(0, math.tau), math.sinh(draw.uniform(-1, 1))
            for r, _ in rows:
                turn = math.asin(r / (2 * radius))
                at = azimuth + turn + draw.gauss(0, 0.015 / r)
                z = 2 * radius * turn * dip + draw.gauss(0, 0.06)
                events[f"e{particle // 200}"].append(
                    (particle, f"{r * math.cos(at)},{r * math.sin(at)},{z}\n"))
        for name, hits in events.items():
            (self.folder / f"{name}.csv").write_text("x,y,z\n" + "".join(line for _, line in hits))
        self.gpureco(f"run . --detector round.ini --bz {bz} --backend cpu --output out")
        votes = [collections.Counter(hits[int(i)][0] for i in track["cluster_ids"].split())
                 for name, hits in events.items() for track in self.table(f"out/{name}.tracks.csv")]
        pure = [v.most_common(1)[0] for v in votes if max(v.values()) >= 0.9 * v.total()]
        found = len(dict(pure))
        share = sum(count for _, count in pure) / (particles * len(rows))
        print(f"{found} found, {len(pure) - found} clones, {len(votes) - len(pure)} fakes, "
              f"{share:.1%} of the clusters")
        self.assertEqual(found, particles)
        self.assertLess(len(votes), 1.005 * particles)
        self.assertGreater(share, 0.98)


if __name__ == "__main__":
    unittest.main()
