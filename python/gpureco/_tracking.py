"""The tracker of triggered events."""

from __future__ import annotations

import functools

from . import _native
from ._columns import Table, columns_of
from ._events import Event
from ._reconstruction import Prepared, Reconstruction
from ._tracks import Tracks


class Tracking(Reconstruction[_native.TrackingEngine, Tracks]):
    """Finds and fits the tracks of triggered events.

        tracking = gpureco.Tracking("alice-run1", bz=-0.5, backend="opencl")
        tracks = tracking.run(clusters)

    An event is a DataFrame, a structured array, a dict of arrays or an Event. It has x, y and z in
    cm, and perhaps sector and row.

    `detector` is a preset or a file, by default "alice-run3". The settings are those of the binary:
    from the file `config`, then from `settings`, then from the keywords. A keyword is a key with
    underscores, its option or its last word, such as `memory_limit`, `bz`, `refit` or `cosmics`.

    Any thread may call it. `close`, or a `with` block, frees the device.
    """

    _KIND = "events"
    _FOREIGN = ("simulation.", "input.event_column", "input.max_digits", "input.max_frame_clusters",
                "clusters.", "frames.")
    _ENGINE = _native.TrackingEngine
    _TRACKS = Tracks

    @property
    def statistics(self) -> dict[str, float]:
        """Counts of events, and the library's `median_latency` of the last 1,024, in seconds."""
        return self._engine.statistics()

    def _check(self, event: Table) -> Prepared:
        rest, name = None, "the table"
        if isinstance(event, Event):
            rest, name, event = event._without_columns(), event.name, event._columns
        columns = columns_of(event, name, functools.partial(_native.wanted, self._setup))
        return Prepared(self._identity, name, self._engine.prepare(columns, name), rest)
