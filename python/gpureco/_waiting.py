"""Futures, and the life of a device: from its opening to fork() and the interpreter's end."""

from __future__ import annotations

import asyncio
import atexit
import concurrent.futures
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from . import _native
from ._errors import Error, Timeout, UsageError, warn

T = TypeVar("T")
E = TypeVar("E", bound=_native.Engine)

PATIENCE_AT_EXIT = 3.0  # Seconds without any progress, after which a device is left behind.
_PAUSE = 0.002


class Future(concurrent.futures.Future[T]):
    """A `concurrent.futures.Future` that can also be awaited. It cannot be cancelled.

    Its callbacks run on the thread that waits in `result`, or else on one thread for all futures.
    """

    def __init__(self, finish: Callable[[], T], pending: _native.Pending | None = None) -> None:
        super().__init__()
        self._work: tuple[Callable[[], T], _native.Pending | None] | None = finish, pending
        self._settling = threading.Lock()
        self._process = os.getpid()
        self.set_running_or_notify_cancel()

    def _check_process(self) -> None:
        if self._process != os.getpid() and not self.done():
            raise UsageError("this future was made before fork(), and ends only in the parent")

    def _wait(self, timeout: float | None) -> float | None:
        """Waits in the library, which saves waking two threads. Returns what is left to wait."""
        self._check_process()
        _, pending = self._work or (None, None)
        if pending is None or self.done():
            return timeout
        try:
            pending.get(timeout)
        except Error as error:
            if isinstance(error, Timeout):
                return 0
        self._settle(Exception)  # After Ctrl-C, the other thread does it.
        return None

    def result(self, timeout: float | None = None) -> T:
        """Waits for the value. Ctrl-C and the timeout end only the wait."""
        return super().result(self._wait(timeout))

    def exception(self, timeout: float | None = None) -> BaseException | None:
        """Waits, and gives the error that `result` raises, if any."""
        return super().exception(self._wait(timeout))

    def __await__(self) -> Generator[Any, None, T]:
        self._check_process()
        return asyncio.wrap_future(self).__await__()

    def _settle(self, caught: type[BaseException] = BaseException) -> None:
        with self._settling:
            if self._work is None or self.done():
                return
            try:
                value = self._work[0]()
            except caught as error:
                self.set_exception(error)
            else:
                self.set_result(value)
            self._work = None


class _Process:
    """What belongs to one process. The child of a fork begins with a new one."""

    def __init__(self) -> None:
        self.engines: set[_native.Engine] = set()
        self.dropped: set[_native.Engine] = set()  # By their owners, with work in flight.
        self.calls: dict[Future[Any], _native.Engine | None] = {}  # That `call_beside` has begun.
        self.has_failed_device = False
        self.mailbox = _native.Mailbox()
        self.unsettled: dict[int, Future[Any]] = {}
        self.numbers = itertools.count()
        self.lock = threading.Lock()
        self.settler: threading.Thread | None = None

    def settle_futures(self) -> None:
        while True:
            for number in self.mailbox.take():
                try:
                    self.unsettled[number]._settle()
                except BaseException:  # Such as SystemExit from a callback.
                    sys.excepthook(*sys.exc_info())
                del self.unsettled[number]


_process = _Process()


def future_of(pending: _native.Pending, finish: Callable[[], T]) -> Future[T]:
    """`finish` gives the value, once the work has ended."""
    with _process.lock:
        if _process.settler is None:
            settler = threading.Thread(target=_process.settle_futures, name="gpureco", daemon=True)
            settler.start()
            _process.settler = settler
    future = Future(finish, pending)
    number = next(_process.numbers)
    _process.unsettled[number] = future
    pending.notify(_process.mailbox, number)
    return future


def call_beside(call: Callable[[], T], engine: _native.Engine | None) -> T:
    """Makes a long call on another thread, so that Ctrl-C ends the wait for it."""
    def call_and_leave() -> T:
        try:
            return call()
        finally:
            del calls[future]

    future: Future[T] = Future(call_and_leave)
    calls = _process.calls
    calls[future] = engine
    threading.Thread(target=future._settle, daemon=True).start()
    return future.result()


def open_engine(kind: Callable[[_native.Setup], E], setup: _native.Setup) -> E:
    for dropped in list(_process.dropped):
        drop(dropped)
    engine = call_beside(lambda: kind(setup), None)  # A driver may take long to build the kernels.
    _process.engines.add(engine)
    return engine


def _unfinished(engine: _native.Engine) -> int:
    return engine.unfinished() + list(_process.calls.values()).count(engine)


def _finalize(engine: _native.Engine) -> None:
    engine.finalize()
    _process.has_failed_device |= engine.has_failed()
    _process.engines.discard(engine)
    _process.dropped.discard(engine)


def close(engine: _native.Engine, futures: list[Future[Any]]) -> None:
    """Waits for its work, and then for those futures to have their values."""
    if engine not in _process.engines:
        return
    while _unfinished(engine):
        time.sleep(_PAUSE)
    _finalize(engine)
    if threading.current_thread() is not _process.settler:
        concurrent.futures.wait(futures)


def drop(engine: _native.Engine) -> None:
    """Closes it now if that takes no wait, and else at the next opening or at exit."""
    if engine in _process.engines and _unfinished(engine):
        _process.dropped.add(engine)
    elif engine in _process.engines:
        _finalize(engine)


def _finish_work(patience: float) -> int:
    """Waits while there is progress, or a callback runs. Returns the count of unfinished events."""
    seen, since = -1, 0.0
    while True:
        engines = list(_process.engines)
        unfinished = sum(map(_unfinished, engines))
        progress = sum(engine.progress() for engine in engines)
        if progress != seen or not unfinished:
            seen, since = progress, time.monotonic()
        if not (unfinished or _process.unsettled) or time.monotonic() - since >= patience:
            return unfinished
        time.sleep(_PAUSE)


@atexit.register
def _leave() -> None:
    is_clean = False
    try:
        was_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
        unfinished = _finish_work(0 if was_interrupted else PATIENCE_AT_EXIT)
        if unfinished and not was_interrupted:
            warn(f"the device made no progress for {PATIENCE_AT_EXIT:g} s, so the process ends "
                 f"with unfinished events: {unfinished}")
        if not unfinished:
            for engine in list(_process.engines):
                _finalize(engine)
            is_clean = not (_process.calls or _process.has_failed_device)
    finally:
        if not is_clean:
            _native.skip_drivers_at_exit(list(_process.engines))


def _begin_anew() -> None:
    global _process
    _process = _Process()


os.register_at_fork(after_in_child=_begin_anew)
