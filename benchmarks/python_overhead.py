#!/usr/bin/python3
"""What the package adds to the library's own time, on simulated pp events.

    PYTHONPATH=build/python benchmarks/python_overhead.py [KEY=VALUE...]

Both times are taken of the same runs: the library's from `submit` to the result, by its own clock,
and Python's around the whole call.
"""

import statistics
import sys
import time
from collections.abc import Callable

import gpureco

RUNS = 1024  # The library keeps so many latencies.


def median_time(call: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    settings = {"backend": "cpu", "threads": "1"} | dict(a.split("=", 1) for a in sys.argv[1:])
    event = dict(gpureco.simulate(particles=100))
    with gpureco.Tracking(settings=settings) as tracking:
        prepared = tracking.prepare(event)
        print(f"{len(event['x'])} clusters, on {tracking.device.name}")
        for name, call in {"run(prepared)": lambda: tracking.run(prepared),
                           "submit(prepared).result()": lambda: tracking.submit(prepared).result(),
                           "run(columns), with the checks": lambda: tracking.run(event)}.items():
            whole = median_time(call)
            own = tracking.statistics["median_latency"]
            print(f"{name:32} {1e3 * whole:.3f} ms, the library {1e3 * own:.3f} ms: "
                  f"{whole / own - 1:+.1%}")
        alone = median_time(lambda: tracking.run(prepared))
        start = time.perf_counter()
        for _ in tracking.map(RUNS * [event]):
            pass
        mapped = (time.perf_counter() - start) / RUNS
        print(f"{'map(columns), with the checks':32} {1e3 * mapped:.3f} ms an event, "
              f"{mapped / alone:.2f} times run(prepared)")


if __name__ == "__main__":
    main()
