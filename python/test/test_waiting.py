"""Futures, threads, signals, processes, and the interpreter's end."""

import asyncio
import concurrent.futures
import pickle
import queue
import signal
import threading

import pytest

import gpureco
from support import bits, need_module, script

STUCK = """
        tracking = gpureco.Tracking(backend=BACKEND, inject_fault="hang", timeout_ms=0)
        event = gpureco.simulate(particles=3)
"""


@pytest.fixture(params=["cpu", "opencl"])
def stuck(request):
    """The beginning of a script whose first event never ends."""
    if request.param != "cpu":
        need_module(request.param)
    return STUCK.replace("BACKEND", repr(request.param))


def events(count):
    return [gpureco.simulate(particles=3, seed=seed) for seed in range(count)]


def test_futures_work_with_concurrent_futures_and_await(tracking):
    expected = [bits(tracking.run(event)) for event in events(6)]
    futures = [tracking.submit(event) for event in events(6)]
    called = threading.Event()
    futures[-1].add_done_callback(lambda _: called.set())
    assert not futures[-1].cancel()
    assert set(concurrent.futures.as_completed(futures, 100)) == set(futures) and called.wait(100)
    assert [bits(future.result()) for future in futures] == expected

    async def gathered():
        first, *rest = events(6)
        return [await tracking.submit(first), *await asyncio.gather(*map(tracking.submit, rest))]

    assert list(map(bits, asyncio.run(gathered()))) == expected
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert list(map(bits, pool.map(tracking.run, events(6)))) == expected


def test_a_callback_runs_once_and_may_wait_for_another_future(tracking, event):
    calls = queue.SimpleQueue()
    for waits in 20 * [True, False]:
        future = tracking.submit(event)
        future.add_done_callback(lambda done: calls.put((done, tracking.submit(event).result(100))))
        if waits:
            future.result(100)
        done, other = calls.get(timeout=100)
        assert done is future and bits(other) == bits(future.result(0))
    assert calls.empty()


def test_an_event_is_copied_and_its_future_outlives_the_tracking(tracking, event):
    expected = bits(tracking.run(event))
    future = gpureco.Tracking(backend="cpu").submit(event)
    event["x"][:] = 0
    assert bits(future.result(100)) == expected


def test_a_map_runs_ahead_by_what_fills_the_device(event):
    taken = []
    endless = iter(lambda: taken.append(None) or event, None)
    with gpureco.Tracking(backend="cpu", in_flight=2, backlog=3) as tracking:
        next(tracking.map(endless))
        assert len(taken) == 6
        last = tracking.submit(event)
    assert last.done()
    with pytest.raises(gpureco.UsageError, match="closed"):
        tracking.run(event)


def test_a_failed_device_follows_its_policy(tracking, event):
    need_module("opencl")
    failing = gpureco.Tracking(backend="opencl", inject_fault="device-error")
    with pytest.warns(gpureco.ReconstructionWarning):
        assert failing.submit(event).exception(100).kind == "device"
        with pytest.raises(gpureco.DeviceError):
            failing.run(event)
    assert failing.devices[0].failure and failing.reopen()
    assert (failing.devices[0].failure, failing.devices[0].reopened) == ("", 1)
    assert bits(failing.run(event)) == bits(tracking.run(event))
    rescued = gpureco.Tracking(backend="opencl", inject_fault="device-error", on_failure="fallback")
    with pytest.warns(gpureco.ReconstructionWarning):
        tracks = rescued.run(event)
    assert tracks.backend == "cpu" and bits(tracks) == bits(tracking.run(event))


def test_ctrl_c_ends_every_wait_and_other_threads_run_meanwhile(stuck):
    result = script(stuck + """
        import concurrent.futures, os, signal, threading
        first = tracking.submit(event)

        def fill():
            while True:
                tracking.submit(event)

        for wait in (lambda: tracking.run(event), lambda: tracking.submit(event).result(), fill,
                     lambda: next(tracking.map([event])), tracking.close):
            try:
                threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
                wait()
            except KeyboardInterrupt:
                print("interrupted")
        for wait in lambda: tracking.run(event, timeout=0.1), lambda: first.exception(0.1):
            try:
                wait()
            except (TimeoutError, concurrent.futures.TimeoutError):
                print("timeout", flush=True)
        with tracking:
            raise KeyboardInterrupt
        """, code=-signal.SIGINT)
    assert result.stdout.split() == 5 * ["interrupted"] + 2 * ["timeout"]


def test_ctrl_c_ends_the_waits_for_a_frame_and_a_compression():
    result = script("""
        import os, signal, threading
        gpureco._waiting.PATIENCE_AT_EXIT = 0.2
        frame = gpureco.simulate_frame(particles=1, digits=False)
        tracks = gpureco.Frames(backend="cpu").run(frame)
        one, other = (gpureco.Frames(backend="cpu", inject_fault="hang", timeout_ms=0)
                      for _ in range(2))
        for wait in lambda: one.compress(frame, tracks), one.close, lambda: other.run(frame):
            try:
                threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
                wait()
            except KeyboardInterrupt:
                print("interrupted")
        """)
    assert result.stdout.split() == 3 * ["interrupted"] and "unfinished events: 2" in result.stderr


def test_the_interpreter_leaves_a_stuck_device_behind(stuck):
    result = script(stuck + """
        gpureco._waiting.PATIENCE_AT_EXIT = 0.2
        tracking.submit(event)
        del tracking
        print("the end")
        raise SystemExit(7)
        """, code=7)
    assert result.stdout == "the end\n" and "unfinished events: 1" in result.stderr


def test_a_stuck_device_is_an_error_after_its_timeout(stuck):
    result = script(stuck.replace("timeout_ms=0", "timeout_ms=1000") + """
        print(tracking.submit(event).exception().kind)
        tracking.close()
        """)
    assert result.stdout == "stuck\n"


def test_the_interpreter_finishes_the_work_in_flight():
    need_module("opencl")
    result = script("""
        import threading
        event = gpureco.simulate(particles=20)
        tracking = gpureco.Tracking(backend="opencl", backlog=10)

        def simulate_for_ever():
            while True:
                gpureco.simulate(particles=1)

        threading.Thread(target=simulate_for_ever, daemon=True).start()
        for _ in range(5):
            tracking.submit(event).add_done_callback(lambda future: print(len(future.result())))
        """)
    assert len(result.stdout.split()) == 5 and result.stderr == ""


def test_multiprocessing_works_or_fails_clearly(tracking):
    need_module("opencl")
    with pytest.raises(gpureco.UsageError, match="one in each process"):
        pickle.dumps(tracking)
    result = script("""
        import multiprocessing

        def own(backend):
            return gpureco.Tracking(backend=backend).submit(gpureco.simulate(particles=3)).result()

        def inherited(what):
            return future.result() if what == "future" else tracking.run(event)

        def attempt(method, function, argument):
            with multiprocessing.get_context(method).Pool(1) as pool:
                try:
                    tracks = pool.apply_async(function, [argument]).get(200)
                    print(tracks.array.tobytes() == expected.array.tobytes())
                except gpureco.Error as error:
                    print(error.kind, "fork()" in str(error))

        if __name__ == "__main__":
            gpureco._waiting.PATIENCE_AT_EXIT = 0
            expected = own("opencl")
            attempt("spawn", own, "opencl")
            attempt("fork", own, "cpu")
            attempt("fork", own, "opencl")
            event = gpureco.simulate(particles=3)
            tracking = gpureco.Tracking(backend="cpu", inject_fault="hang", timeout_ms=0)
            future = tracking.submit(event)
            attempt("fork", inherited, "tracking")
            attempt("fork", inherited, "future")
        """)
    assert result.stdout.splitlines() == ["True", "True", "no_device True", "usage True",
                                          "usage True"]
