"""What the reconstruction of events and of time frames have in common."""

from __future__ import annotations

import abc
import collections
import functools
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, Literal, NamedTuple, NoReturn, TypeVar, overload

import numpy as np

from . import _native, _waiting
from ._calibration import Calibration, calibrated, setup_with
from ._columns import Table
from ._errors import Error, SettingsError, UsageError, pass_on, warn
from ._events import Event
from ._propagation import Propagator
from ._settings import Device, DeviceStatus, Kind, Path, Value, pairs_of, values_of
from ._tracks import RESIDUAL, TRACK, Origin, Tracks
from ._waiting import Future

E = TypeVar("E", bound=_native.Engine)
R = TypeVar("R")
T = TypeVar("T", bound=Tracks)
Self = TypeVar("Self", bound="Reconstruction[Any, Any]")


class Prepared(NamedTuple):
    """An event or a frame that has passed the checks of `prepare`."""

    owner: object
    name: str
    input: _native.Input
    event: Event | None  #: Without its columns.

    @property
    def strays(self) -> int:
        """How many clusters of an event lie off the pad rows, and were left out."""
        return sum(self.input.counts[:1])

    @property
    def duplicates(self) -> int:
        """How many clusters of an event repeat another exactly, and were left out."""
        return sum(self.input.counts[1:])


class Reconstruction(abc.ABC, Generic[E, T]):
    """Devices that take events, or frames, and give a T for each."""

    _KIND: Kind
    _FOREIGN: tuple[str, ...]  # The beginnings of the keys that it has no use for.
    _ENGINE: type[E]
    _TRACKS: type[T]

    def __init__(self, detector: Path | None = None, *,
                 calibration: Calibration | Path | None = None, config: Path | None = None,
                 settings: Mapping[str, Value] | None = None, **options: Value) -> None:
        values = {**(settings or {}), **options}
        if detector is not None:
            values["detector"] = detector
        self._setup = setup_with(calibration, values, self._FOREIGN, config=config, kind=self._KIND)
        self._refits = bool(self.settings["tpc.refit"])
        self._identity = object()
        self._futures: weakref.WeakSet[Future[T]] = weakref.WeakSet()
        self._compared = {("", "")}  # With the settings: how events were made.
        self._open: E | None = _waiting.open_engine(self._ENGINE, self._setup)
        self._drop = weakref.finalize(self, _waiting.drop, self._open)
        self._drop.atexit = False
        self.device = self.devices[0].device  #: The best of those that were chosen.
        pass_on(self._setup.take_messages())

    @abc.abstractmethod
    def _check(self, event: Table) -> Prepared: ...

    @property
    def _engine(self) -> E:
        if self._open is None:
            raise UsageError(f"this {type(self).__name__} was closed, and takes no work")
        return self._open

    def _call(self, call: Callable[[], R]) -> R:
        try:
            return _waiting.call_beside(call, self._engine)
        finally:
            pass_on(self._setup.take_messages())

    @property
    def settings(self) -> dict[str, bool | int | float | str]:
        """Every setting's present value, by its key."""
        return values_of(self._setup)

    @property
    def devices(self) -> list[DeviceStatus]:
        """Those that `device="all"` or a list of ids chose, and then any that stood in for them."""
        return [DeviceStatus(Device(**device), failure, reopened, is_stand_in)
                for device, failure, reopened, is_stand_in in self._engine.devices()]

    def reopen(self) -> bool:
        """Opens and proves the failed devices again, but no stuck one. Tells if all work now."""
        return self._call(self._engine.reopen)

    def change(self, **options: Value) -> None:
        """Changes the field, a cut or a frame's stages for what is submitted from now on."""
        pairs = pairs_of(options, self._FOREIGN)
        self._setup.changed(pairs)  # A bad value changes nothing.
        for key, _ in pairs:
            if not key.startswith(("tpc.", "frames.")) or key == "tpc.refit":
                raise SettingsError(f"{key} cannot change; give it to a new {type(self).__name__}")
        for pair in pairs:
            self._engine.change(*pair)
            self._setup = self._setup.changed([pair])
        self._compared = {("", "")}

    def calibrate(self, calibration: Calibration | Path | None) -> None:
        """Replaces the calibration for what is submitted from now on.

        A field map sets `bz`. Without one the field is uniform, and `bz` stays.
        """
        setup = calibrated(self._setup, calibration or Calibration(), may_replace_field=True)
        self._engine.calibrate(setup)
        self._setup, self._compared = setup, {("", "")}

    def propagator(self, *, material: bool = True, max_arc: float = 2000) -> Propagator:
        """For this detector, and the field or field map that holds now."""
        return Propagator.__new__(Propagator)._take(self._setup, material, max_arc)

    def prepare(self, event: Table) -> Prepared:
        """Copies and checks an event, as `run` does first. One that runs often needs it only once.

        It raises InputError where the binary refuses a file, and warns of what it leaves out.
        """
        if isinstance(event, Prepared):
            if event.owner is not self._identity:
                raise UsageError(f"this event was prepared by another {type(self).__name__}")
            return event
        prepared = self._check(event)
        pass_on(self._setup.take_messages())
        return prepared

    def _start(self, event: Table,
               timeout: float | None = None) -> tuple[_native.Pending, Callable[..., T]]:
        prepared, setup = self.prepare(event), self._setup
        if prepared.event is not None and prepared.event._made_with not in self._compared:
            warn(_native.objection_to(setup, *prepared.event._made_with))
            self._compared.add(prepared.event._made_with)
        pending = self._engine.submit(prepared.input, timeout)
        return pending, functools.partial(self._finish, setup, self._refits, prepared, pending)

    @classmethod  # So a future does not keep the devices open.
    def _finish(cls, setup: _native.Setup, refits: bool, prepared: Prepared,
                pending: _native.Pending, timeout: float | None = None) -> T:
        results = pending.get(timeout)
        array, ids, backend, device_id, warning = results.unpack(prepared.input, setup)
        pass_on(setup.take_messages())
        warn(warning)
        tracks: T = cls._TRACKS(np.frombuffer(array, TRACK), np.frombuffer(ids, np.uint32),
                                prepared.name, backend, device_id,
                                Origin(setup, prepared.input, results, prepared.event))
        if refits:
            ends, residuals = results.refit()
            tracks._refit = np.frombuffer(ends, TRACK), np.frombuffer(residuals, RESIDUAL)
        return tracks

    def run(self, event: Table, timeout: float | None = None) -> T:
        """The tracks of one event or frame.

        Other threads run meanwhile. Ctrl-C and `timeout`, in seconds, end only the wait.
        """
        start = time.monotonic()
        _, finish = self._start(event, timeout)
        return finish(None if timeout is None else timeout - (time.monotonic() - start))

    def submit(self, event: Table) -> Future[T]:
        """Like `run`, but returns once the event is checked and copied.

        It waits for room if the device is full and `backlog` more events wait for it.
        """
        future = _waiting.future_of(*self._start(event))
        self._futures.add(future)
        return future

    @overload
    def map(self, events: Iterable[Table], *,
            return_exceptions: Literal[False] = False) -> Iterator[T]: ...

    @overload
    def map(self, events: Iterable[Table], *,
            return_exceptions: bool) -> Iterator[T | Error]: ...

    def map(self, events: Iterable[Table], *,
            return_exceptions: bool = False) -> Iterator[T | Error]:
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
               stops_at_error: bool) -> Iterator[Callable[[], T]]:
        started: collections.deque[Callable[[], T]] = collections.deque()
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

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            self.close()
        else:  # It may be Ctrl-C, or a timeout, on a device that is stuck.
            self._open = None
            self._drop()

    def __reduce__(self) -> NoReturn:
        raise UsageError(f"a {type(self).__name__} holds a device, and cannot be pickled; make one "
                         "in each process, as in the initializer of a Pool")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.device.name} ({self.device.backend})>"


def _raise(error: Exception) -> Any:
    raise error
