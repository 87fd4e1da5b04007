"""The example `pixels`, built against the installed package, whose path is in PIXELS."""

import csv
import gzip
import math
import os
import random
import shutil
import unittest
from collections import Counter
from pathlib import Path

from binary import BUILD, SHARED, BinaryTest
from ranks_test import LOCAL

RUN = "run events --json run.json"
BACKENDS = ["--backend cpu --threads 2", "--backend cpu --set launch.shape=gpu"]
if (BUILD / "lib/libgpureco_opencl.so").exists():
    BACKENDS += ["--backend opencl", "--backend opencl --set launch.shape=gpu"]

Cell = tuple[int, int, int]
Hit = tuple[float, ...]


def hits_by_flood_fill(charges: dict[Cell, float]) -> list[Hit]:
    """On modules whose pixel (u, v) is at (u, v, module) in mm."""
    hits: list[Hit] = []
    unseen = set(charges)
    for first in sorted(charges):
        cluster = [first] if first in unseen else []
        unseen.discard(first)
        for module, u, v in cluster:
            touching = unseen & {(module, u + i, v + j) for i in (-1, 0, 1) for j in (-1, 0, 1)}
            unseen -= touching
            cluster += touching
        if total := sum(charges[cell] for cell in cluster):
            u_mean, v_mean = (sum(charges[c] * c[axis] for c in cluster) / total for axis in (1, 2))
            hits.append((first[0], len(cluster), u_mean, v_mean, first[0]))
    return hits


def hits_of(rows: list[dict[str, str]]) -> list[Hit]:
    return [tuple(float(row[key]) for key in ("module", "cells", "x", "y", "z")) for row in rows]


class Test(BinaryTest):
    program = Path(os.environ["PIXELS"])

    def assert_near(self, found: list[Hit], expected: list[Hit], mm: float) -> None:
        self.assertEqual([hit[:2] for hit in found], [hit[:2] for hit in expected])
        self.assertLess(max(math.dist(a[2:], b[2:]) for a, b in zip(found, expected)), mm)

    def assert_same_everywhere(self, line: str, backends: list[str]) -> None:
        self.gpureco(f"{line} --backend cpu --threads 1 -o reference")
        occupancy = self.report()["occupancy"]
        for options in backends:
            self.gpureco(f"{line} {options} -o out")
            self.assert_same_tracks("out", "reference")
            self.assertEqual(self.report()["occupancy"], occupancy)

    def test_crowded_modules_give_the_clusters_of_a_flood_fill(self) -> None:
        dice = random.Random(1)
        pixels = [*range(30), 65532, 65533]
        charges = {(module, u, v): dice.uniform(0.1, 9) for module in (0, 7) for u in pixels
                   for v in pixels if dice.random() < 0.2 + module / 20}
        lines = [f"{m},{u},{v},{charge}\n" for (m, u, v), charge in charges.items()]
        (self.folder / "events").mkdir()
        for name, rows in (("a", "".join(dice.sample(lines, len(lines)))), ("b", "3,0,0,1\n"),
                           ("c", "0,5,6,0\n"), ("d", ""), ("e", "".join(lines))):
            (self.folder / f"events/{name}.csv").write_text("module,u,v,charge\n" + rows)
        (self.folder / "modules.csv").write_text(
            "module,x,y,z,u_x,u_y,u_z,v_x,v_y,v_z\n7,0,0,7,1,0,0,0,1,0\n0,0,0,0,1,0,0,0,1,0\n")
        errors = self.gpureco(f"{RUN} --modules modules.csv --backend cpu --batch 5 -o out",
                              code=1).stderr
        self.assertEqual(self.statuses(), ["ok", "failed", "failed", "ok", "ok"])
        for cause in ("b: .*no module 3", r"c: .*pixel \(5, 6\) has no charge"):
            self.assertRegex(errors, cause)
        self.assert_near(hits_of(self.table("out/a.hits.csv")), hits_by_flood_fill(charges), 0.01)
        self.assertEqual(self.files("out")["a.hits.csv"], self.files("out")["e.hits.csv"])
        fired = Counter(module for module, _, _ in charges)
        self.assertEqual(self.report()["occupancy"], [2 * fired[module] for module in range(8)])

    def test_generated_events_give_the_same_bytes_everywhere(self) -> None:
        self.generate(7, "")
        self.assert_same_everywhere(RUN, [f"{backend} --batch 3 --in-flight 2"
                                          for backend in BACKENDS])
        launches = {timer["name"]: timer["calls"] for timer in self.report()["timers"]}
        self.assertEqual(launches["make_keys"], 3, "batches of 3, 3 and 1")
        self.assertIn("7 of 7 events are identical",
                      self.gpureco("compare events --against launch.shape=gpu").stdout)

    def test_ranks_sum_the_occupancy(self) -> None:
        self.need_module("mpi")
        self.need(shutil.which("mpirun"), "there is no mpirun")
        self.generate(4, "")
        self.gpureco(f"{RUN} --backend cpu --trace trace.json", wrapper="mpirun -n 2", env=LOCAL)
        self.assertEqual({event["rank"] for event in self.report()["events"]}, {0, 1})
        self.assertEqual(sum(self.report()["occupancy"]), self.report()["summary"]["cells"])

    def test_the_trackml_event_gives_the_references_clusters(self) -> None:
        source = SHARED / "trackml"
        self.need(source.exists(), "../shared/trackml is absent")
        (self.folder / "events").symlink_to(source / "events")
        shutil.copy(source / "modules.csv", self.folder)
        self.assert_same_everywhere(f"{RUN} --modules modules.csv", BACKENDS)
        with gzip.open(source / "reference/event21000.csv.gz", "rt") as file:
            expected = hits_of(list(csv.DictReader(file)))
        self.assertEqual(len(expected), 65_956)
        self.assert_near(hits_of(self.table("out/event21000.hits.csv")), expected, 0.005)


if __name__ == "__main__":
    unittest.main()
