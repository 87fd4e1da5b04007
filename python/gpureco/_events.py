"""Events from files and from the simulation."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, overload

import numpy as np

from . import _native
from ._columns import Array, Table, names_in
from ._errors import pass_on
from ._settings import Path, Value, setup_of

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
        return f"<Event {self.name!r}: {rows} rows of {', '.join(map(str, self))}>"


class Events:
    """The events of some files, by number or by name. Each is read whenever it is asked for."""

    def __init__(self, setup: _native.Setup, sources: list[_native.Source]) -> None:
        self._setup = setup
        self._sources = sources

    @property
    def names(self) -> list[str]:
        """In the order of the events."""
        return [source.name for source in self._sources]

    def _read(self, source: _native.Source) -> Event:
        event = Event(source.read(), source.name, functools.partial(source.read_truth, self._setup))
        event._made_with = source.settings()
        pass_on(self._setup.take_messages())
        return event

    @overload
    def __getitem__(self, which: int | str) -> Event: ...

    @overload
    def __getitem__(self, which: slice) -> Events: ...

    def __getitem__(self, which: int | str | slice) -> Event | Events:
        if isinstance(which, slice):
            return Events(self._setup, self._sources[which])
        if isinstance(which, str):
            return self._read({source.name: source for source in self._sources}[which])
        return self._read(self._sources[which])

    def __iter__(self) -> Iterator[Event]:
        return map(self._read, self._sources)  # Unlike a generator, it goes on after an error.

    def __len__(self) -> int:
        return len(self._sources)

    def __repr__(self) -> str:
        return f"<{len(self)} Events>"


def read(*paths: Path, detector: Path | None = None, **options: Value) -> Events:
    """The events of CSV files, HDF5 files and folders, as `gpureco run` takes them.

    An event that cannot be read raises InputError when it is asked for. With `detector`, a sector
    or row that it lacks is found here, and named by its line. The options are `event_column` and
    `max_clusters`.
    """
    setup = setup_of(None, {"detector": detector, **options}, ("simulation.", "tpc."))
    sources = setup.list_events([os.fsencode(path) for path in paths], detector is None)
    pass_on(setup.take_messages())
    return Events(setup, sources)


def simulate(detector: Path | None = None, *, seed: int = 1, config: Path | None = None,
             **options: Value) -> Event:
    """The event that `gpureco generate` makes from this seed, with its truth.

        event = gpureco.simulate("alice-run1", bz=-0.5, particles=2000, species=["pion", "kaon"])

    The options are `bz` and the settings simulation.*.
    """
    setup = setup_of(config, {"detector": detector, "seed": seed, **options}, ())
    columns, truth, made_with = setup.simulate(int(seed))
    event = Event(columns, f"event{int(seed)}", truth)
    event._made_with = ("the simulated event", made_with)
    return event
