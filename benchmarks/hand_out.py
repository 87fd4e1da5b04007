#!/usr/bin/env python3
"""Measure what it costs rank 0 to hand out an event, and at how many ranks that is the limit.

Two local ranks run nearly empty events, so that rank 0 answers as often as it can. Options go to
`gpureco run`, such as --qa, whose tallies travel with each request.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BINARY = Path(__file__).resolve().parents[1] / "build/bin/gpureco"
MPIRUN = ("mpirun -n 2 --oversubscribe --allow-run-as-root --mca pml ob1 --mca btl self,vader "
          "--mca oob_tcp_if_include lo --mca plm isolated").split()
EVENTS, ROUNDS = 4000, 5
EVENT_MILLISECONDS = (1, 10, 100, 1000)


def measure(options: list[str]) -> tuple[float, float]:
    """Rank 0's time for one event of rank 1, and rank 1's wait for it, in seconds."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*MPIRUN, BINARY, "run", f"--simulate={EVENTS}", "--particles=1", "--quiet",
                        "--backend=cpu", "--output=tracks", "--json=run.json", *options],
                       cwd=folder, check=True)
        report = json.loads(Path(folder, "run.json").read_text())
    other = report["ranks"][1]
    return (report["summary"]["hand_out_seconds"] / other["turns"],
            other["waiting_seconds"] / (other["turns"] - 1))


def main() -> None:
    costs, waits = zip(*(measure(sys.argv[1:]) for _ in range(ROUNDS)))
    cost = statistics.median(costs)
    for label, times in (("Rank 0's time for a hand-out", costs), ("A rank's wait for it", waits)):
        print(f"{label}: {1e6 * statistics.median(times):.0f} us "
              f"({1e6 * min(times):.0f} to {1e6 * max(times):.0f} in {ROUNDS} rounds)")
    print("\n| An event takes a rank | Rank 0 is the limit at |\n|---|---|")
    for milliseconds in EVENT_MILLISECONDS:
        print(f"| {milliseconds} ms | {float(f'{milliseconds / 1000 / cost:.2g}'):,.0f} ranks |")


if __name__ == "__main__":
    main()
