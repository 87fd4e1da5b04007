#!/usr/bin/python3
"""What the package adds to the library's own time, on a simulated pp event.

    PYTHONPATH=build/python benchmarks/python_overhead.py [KEY=VALUE...]

The library's time is that of its C++ functions, called bare. Each call of the package is timed
right beside that, so that the machine's drift cancels.
"""

import collections
import statistics
import sys
import time
from collections.abc import Callable

import gpureco
from gpureco._columns import Column

PAIRS = 600
MAPPED = 30  # Events in one map.


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare(name: str, package: Callable[[], object], library: Callable[[], object],
            events: int = 1) -> None:
    """Which of the two runs first alternates."""
    pairs = [(seconds(package), seconds(library)) if turn % 2 else
             (seconds(library), seconds(package))[::-1] for turn in range(PAIRS // events)]
    own = statistics.median(pair[1] for pair in pairs) / events
    added = statistics.median(pair[0] / pair[1] for pair in pairs) - 1
    print(f"{name:26} the library {1e3 * own:.2f} ms, the package {added:+.1%}")


def main() -> None:
    settings = {"backend": "cpu", "threads": "1"} | dict(a.split("=", 1) for a in sys.argv[1:])
    event: dict[str, Column] = dict(gpureco.simulate(particles=100))
    tracking = gpureco.Tracking(settings=settings)
    engine, prepared = tracking._engine, tracking.prepare(event)
    print(f"{len(event['x'])} clusters, on {tracking.device.name}")

    def track() -> object:
        return engine.submit(prepared.input, None).get(None)

    def check_and_track(events: int) -> None:
        started: collections.deque[gpureco._native.Pending] = collections.deque()
        for _ in range(events):
            started.append(engine.submit(engine.prepare(event, "event"), None))
            if len(started) > engine.max_pending():
                started.popleft().get(None)
        for pending in started:
            pending.get(None)

    compare("run(prepared)", lambda: tracking.run(prepared), track)
    compare("submit(prepared).result()", lambda: tracking.submit(prepared).result(), track)
    compare("run(columns)", lambda: tracking.run(event), lambda: check_and_track(1))
    compare("map(columns)", lambda: sum(map(len, tracking.map(MAPPED * [event]))),
            lambda: check_and_track(MAPPED), MAPPED)


if __name__ == "__main__":
    main()
