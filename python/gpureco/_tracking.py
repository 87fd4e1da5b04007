"""The tracker on a device."""

from __future__ import annotations

import collections
import functools
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, NoReturn, overload

import numpy as np

from . import _native, _waiting
from ._columns import Table, columns_of
from ._errors import Error, UsageError, pass_on, warn
from ._events import Event
from ._propagation import Propagator
from ._settings import Device, Path, Value, pairs_of, setup_of, values_of
from ._tracks import TRACK, Origin, Tracks
from ._waiting import Future


class Prepared(NamedTuple):
    """An event that has passed the checks of `Tracking.prepare`."""

    owner: object
    input: _native.Input
    event: Event | None  #: Without its columns.

    @property
    def strays(self) -> int:
        """How many clusters lie off the pad rows, and were left out."""
        return self.input.counts[0]

    @property
    def duplicates(self) -> int:
        """How many clusters repeat another exactly, and were left out."""
        return self.input.counts[1]


class Tracking:
    """Finds and fits the tracks of triggered events.

        tracking = gpureco.Tracking("alice-run1", bz=-0.5, backend="opencl")
        tracks = tracking.run(clusters)

    `detector` is a preset or a file, by default "alice-run3". The settings are those of the binary:
    from the file `config`, then from `settings`, then from the keywords. A keyword is a key with
    underscores, its option or its last word, such as `memory_limit`, `bz` or `min_clusters`.

    Any thread may call it. `close`, or a `with` block, frees the device.
    """

    def __init__(self, detector: Path | None = None, *, config: Path | None = None,
                 settings: Mapping[str, Value] | None = None, **options: Value) -> None:
        values = {**(settings or {}), **options}
        if detector is not None:
            values["detector"] = detector
        self._setup = setup_of(config, values, ("simulation.", "input.event_column"))
        self._identity = object()
        self._futures: weakref.WeakSet[Future[Tracks]] = weakref.WeakSet()
        self._compared: set[tuple[str, str]] = set()
        self._open: _native.Engine | None = _waiting.open_engine(self._setup)
        self._drop = weakref.finalize(self, _waiting.drop, self._open)
        self._drop.atexit = False
        self.device = Device(**self._open.device())  #: The one that was chosen.
        pass_on(self._setup.take_messages())

    @property
    def _engine(self) -> _native.Engine:
        if self._open is None:
            raise UsageError("this Tracking was closed, and takes no work")
        return self._open

    @property
    def settings(self) -> dict[str, bool | int | float | str]:
        """Every setting's present value, by its key."""
        return values_of(self._setup)

    @property
    def statistics(self) -> dict[str, float]:
        """Counts of events, and the library's `median_latency` of the last 1,024, in seconds."""
        return self._engine.statistics()

    def change(self, **options: Value) -> None:
        """Changes the field or a cut (tpc.*) for the events that are submitted from now on."""
        pairs = pairs_of(options)
        self._setup.changed(pairs)  # A bad value changes nothing.
        for pair in pairs:
            self._engine.change(*pair)
            self._setup = self._setup.changed([pair])
        self._compared.clear()

    def propagator(self, *, material: bool = True, max_arc: float = 2000) -> Propagator:
        """For this detector, and the field that holds now."""
        values = values_of(self._setup)
        return Propagator(str(values["input.detector"]), bz=float(values["tpc.bz"]),
                          material=material, max_arc=max_arc)

    def prepare(self, clusters: Table) -> Prepared:
        """Copies and checks an event, as `run` does first. One that runs often needs it only once.

        The table has x, y and z in cm, and perhaps sector and row. It raises InputError where the
        binary refuses a file, and warns of clusters that it leaves out.
        """
        if isinstance(clusters, Prepared):
            if clusters.owner is not self._identity:
                raise UsageError("this event was prepared by another Tracking")
            return clusters
        event = clusters._without_columns() if isinstance(clusters, Event) else None
        name = "the table" if event is None else event.name
        prepared = self._engine.prepare(columns_of(clusters, name, self._setup.wanted), name)
        pass_on(self._setup.take_messages())
        return Prepared(self._identity, prepared, event)

    def _start(self, clusters: Table,
               timeout: float | None = None) -> tuple[_native.Pending, Callable[..., Tracks]]:
        prepared, setup = self.prepare(clusters), self._setup
        if prepared.event is not None and prepared.event._made_with not in self._compared:
            warn(setup.objection_to(*prepared.event._made_with))
            self._compared.add(prepared.event._made_with)
        pending = self._engine.submit(prepared.input, timeout)
        return pending, functools.partial(_finish, setup, prepared, pending)

    def run(self, clusters: Table, timeout: float | None = None) -> Tracks:
        """The tracks of a DataFrame, a structured array, a dict of arrays or an Event.

        Other threads run meanwhile. Ctrl-C and `timeout`, in seconds, end only the wait.
        """
        start = time.monotonic()
        _, finish = self._start(clusters, timeout)
        return finish(None if timeout is None else timeout - (time.monotonic() - start))

    def submit(self, clusters: Table) -> Future[Tracks]:
        """Like `run`, but returns once the event is checked and copied.

        It waits for room if the device is full and `backlog` more events wait for it.
        """
        future = _waiting.future_of(*self._start(clusters))
        self._futures.add(future)
        return future

    @overload
    def map(self, events: Iterable[Table], *,
            return_exceptions: Literal[False] = False) -> Iterator[Tracks]: ...

    @overload
    def map(self, events: Iterable[Table], *,
            return_exceptions: bool) -> Iterator[Tracks | Error]: ...

    def map(self, events: Iterable[Table], *,
            return_exceptions: bool = False) -> Iterator[Tracks | Error]:
        """The tracks of each event, in order. It takes just enough events ahead to fill the device.

        A bad event raises its error in its turn; with `return_exceptions`, the error stands in for
        its tracks. At the end it warns if the tracks say that the detector is not as described.
        """
        survey = _native.Survey(self._setup, qa=False, page=False)
        for finish in self._ahead(iter(events), stops_at_error=not return_exceptions):
            try:
                tracks = finish()
            except Error as error:
                if not return_exceptions or isinstance(error, UsageError):
                    raise
                yield error
            else:
                survey.add(tracks._whole().input, tracks._whole().results, {})
                yield tracks
        survey.conclude([])
        pass_on(self._setup.take_messages())

    def _ahead(self, events: Iterator[Table],
               stops_at_error: bool) -> Iterator[Callable[[], Tracks]]:
        started: collections.deque[Callable[[], Tracks]] = collections.deque()
        most = self._engine.max_pending()
        while True:
            try:
                started.append(self._start(next(events))[1])
            except StopIteration:
                break
            except Exception as error:
                started.append(functools.partial(_raise, error))
                if stops_at_error or isinstance(error, UsageError) or not isinstance(error, Error):
                    break
            if len(started) > most:
                yield started.popleft()
        while started:
            yield started.popleft()

    def close(self) -> None:
        """Waits for the events that were submitted, and frees the device. Results stay valid."""
        if self._open is not None:
            _waiting.close(self._open, list(self._futures))
            self._open = None
            self._drop.detach()

    def __enter__(self) -> Tracking:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            self.close()
        else:  # It may be Ctrl-C, or a timeout, on a device that is stuck.
            self._open = None
            self._drop()

    def __reduce__(self) -> NoReturn:
        raise UsageError("a Tracking holds a device, and cannot be pickled; make one in each "
                         "process, as in the initializer of a Pool")

    def __repr__(self) -> str:
        return f"<Tracking on {self.device.name} ({self.device.backend})>"


def _raise(error: Exception) -> Any:
    raise error


def _finish(setup: _native.Setup, prepared: Prepared, pending: _native.Pending,
            timeout: float | None = None) -> Tracks:
    results = pending.get(timeout)
    tracks, ids, backend, warning = results.unpack(prepared.input, setup)
    pass_on(setup.take_messages())
    warn(warning)
    return Tracks(np.frombuffer(tracks, TRACK), np.frombuffer(ids, np.uint32), prepared.input.name,
                  backend, Origin(setup, prepared.input, results, prepared.event))
