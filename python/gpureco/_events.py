"""Events from files and from the simulation."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar, overload

import numpy as np

from . import _native
from ._calibration import Calibration, setup_with
from ._columns import Array, Table, names_in
from ._errors import InputError, pass_on
from ._settings import Kind, Path, Value, setup_of

Truth = Mapping[str, Table]


class Event(Mapping[str, Array]):
    """The columns of an event, such as `event["x"]`, with its name and perhaps its truth.

    Any table can be reconstructed as it is. Make an Event of it to give it a name, or a truth for
    `qa`: the tables "labels" and "particles".
    """

    def __init__(self, table: Table, name: str = "event",
                 truth: Truth | Callable[[], Truth] | None = None) -> None:
        self.name = name
        self._columns: dict[str, Array] = {
            key: np.asanyarray(table[key]) for key in names_in(table, name)}
        self._truth = truth or {}
        self._made_with = ("", "")  # Where its settings are written down, and their text.

    @property
    def truth(self) -> Truth:
        """The tables of a simulated event by their names, each a dict of arrays; else empty."""
        if callable(self._truth):
            self._truth = self._truth()
        return self._truth

    def _without_columns(self) -> Event:
        rest = Event({}, self.name, self._truth)
        rest._made_with = self._made_with
        return rest

    def __getitem__(self, column: str) -> Array:
        return self._columns[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_truth": self.truth}

    def __repr__(self) -> str:
        rows = len(next(iter(self.values()), ()))
        return f"<{type(self).__name__} {self.name!r}: {rows} rows of {', '.join(map(str, self))}>"


E = TypeVar("E", bound=Event)


class Events(Generic[E]):
    """The events or frames of some files, by number or name. Each is read when it is asked for."""

    def __init__(self, sources: list[_native.Source], read: Callable[[_native.Source], E]) -> None:
        self._sources = sources
        self._read = read

    @property
    def names(self) -> list[str]:
        """In the order of the events."""
        return [source.name for source in self._sources]

    @overload
    def __getitem__(self, which: int | str) -> E: ...

    @overload
    def __getitem__(self, which: slice) -> Events[E]: ...

    def __getitem__(self, which: int | str | slice) -> E | Events[E]:
        if isinstance(which, slice):
            return Events(self._sources[which], self._read)
        if isinstance(which, str):
            return self._read({source.name: source for source in self._sources}[which])
        return self._read(self._sources[which])

    def __iter__(self) -> Iterator[E]:
        return map(self._read, self._sources)  # Unlike a generator, it goes on after an error.

    def __len__(self) -> int:
        return len(self._sources)

    def __repr__(self) -> str:
        return f"<{len(self)} Events>"


def kind_in(paths: Iterable[Path]) -> Kind:
    for path in paths:
        if _native.has_frames_of("digits", os.fsencode(path)):
            return "digits"
        if _native.has_frames_of("clusters", os.fsencode(path)):
            return "clusters"
    return "events"


def _read_event(setup: _native.Setup, source: _native.Source) -> Event:
    event = Event(source.read(), source.name, functools.partial(source.read_truth, setup))
    event._made_with = source.settings()
    pass_on(setup.take_messages())
    return event


def read(*paths: Path, detector: Path | None = None, **options: Value) -> Events[Event]:
    """The events of CSV files, HDF5 files and folders, as `gpureco run` takes them.

    An event that cannot be read raises InputError when it is asked for. With `detector`, a sector
    or row that it lacks is found here, and named by its line. The options are `event_column` and
    `max_clusters`.
    """
    setup = setup_of({"detector": detector, **options}, ("simulation.", "tpc."))
    if kind_in(paths) != "events":
        raise InputError("these are time frames, which gpureco.read_frames reads")
    sources = _native.list_events(setup, [os.fsencode(path) for path in paths], detector is None)
    pass_on(setup.take_messages())
    return Events(sources, functools.partial(_read_event, setup))


def simulate(detector: Path | None = None, *, seed: int = 1, config: Path | None = None,
             calibration: Calibration | Path | None = None, **options: Value) -> Event:
    """The event that `gpureco generate` makes from this seed, with its truth.

        event = gpureco.simulate("alice-run1", bz=-0.5, particles=2000, species=["pion", "kaon"])

    The options are `bz` and the settings simulation.*.
    """
    setup = setup_with(calibration, {"detector": detector, "seed": seed, **options}, config=config)
    columns, truth, made_with = _native.simulate_event(setup, int(seed))
    event = Event(columns, f"event{int(seed)}", truth)
    event._made_with = ("the simulated event", made_with)
    return event
