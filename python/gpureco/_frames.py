"""Time frames of continuous readout: their files, simulation, reconstruction and compression."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import Any, Literal, Union

import numpy as np

from . import _native
from ._calibration import Calibration, setup_with
from ._columns import Array, Column, Table, columns_of
from ._errors import InputError, pass_on, warn
from ._events import Event, Events, kind_in
from ._reconstruction import Prepared, Reconstruction
from ._settings import Path, Value, setup_of
from ._tracks import Origin, Tracks

Attributes = dict[str, Union[int, float, str]]

_COLUMNS = ("sector", "row", "pad", "time", "adc", "sigma_pad", "sigma_time", "q_max", "q_total")


def _is_known(column: str) -> bool:
    return str(column).strip().lower() in _COLUMNS


class Frame(Event):
    """The digits or the clusters of a time frame, with the columns and attributes of their file.

        frame = gpureco.Frame(table, time_bin=0.2, drift_velocity=2.58)    # in us and cm/us

    Digits have sector, row, pad, time and adc. Clusters have sigma_pad, sigma_time, q_max and
    q_total in place of adc. The table may bring its attributes as `attrs`, as h5py's files do.
    The truth of a simulated frame has the tables "particles" and "collisions".
    """

    def __init__(self, table: Table, name: str = "frame", **attributes: float | str) -> None:
        super().__init__(table, name)
        self.attrs: dict[str, Any] = {**getattr(table, "attrs", {}), **attributes}
        self._truth_source: _native.TruthSource | None = None

    def _like(self, columns: Mapping[str, Array]) -> Frame:
        """The same frame, with other columns."""
        other = Frame(columns, self.name)
        vars(other).update(vars(self), _columns=other._columns, attrs=dict(self.attrs))
        return other

    def _parts(self) -> tuple[dict[str, Column], Attributes, str]:
        """For the library. An attribute that is not one number or text is left out."""
        attributes: Attributes = {}
        for key, value in self.attrs.items():
            array = np.asarray(value)
            if array.size == 1 and array.dtype.kind in "biufSU":
                attributes[str(key)] = array.item()
        columns = columns_of(self._columns, self.name, lambda names: list(map(_is_known, names)))
        return columns, attributes, self.name

    def write(self, path: Path) -> None:
        """As the binary reads it: name the file NAME.digits.h5 or NAME.clusters.h5."""
        _native.write_frame(setup_of({}, kind="digits"), *self._parts(), os.fsencode(path))
        if others := [name for name in self if not _is_known(name)]:
            warn(f"{os.fsdecode(path)} has only a frame's own columns, and not {others}")

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_truth_source": None}


def _frame_of(name: str, columns: dict[str, Array], attributes: Attributes,
              truth: _native.TruthSource | None = None) -> Frame:
    frame = Frame(columns, name)
    frame.attrs |= attributes
    if truth is not None:
        frame._truth, frame._truth_source = truth.tables, truth
    return frame


def _as_frame(table: Table) -> Frame:
    return table if isinstance(table, Frame) else Frame(table, "the table")


def _read_frame(setup: _native.Setup, source: _native.Source) -> Frame:
    frame = _frame_of(source.name, *_native.read_frame(setup, source))
    frame._made_with = source.settings()
    if frame.attrs.get("needs_calibration") and not frame._made_with[0]:
        frame._made_with = ("as for the run that found these clusters", "")
    return frame


def read_frames(*paths: Path, of: Literal["digits", "clusters"] | None = None,
                detector: Path | None = None, **options: Value) -> Events[Frame]:
    """The frames of files and folders, as `gpureco run` takes them.

    Of a folder that has both, it takes the digits unless `of` says "clusters". The detector is by
    default "alice-run3". The options are `max_digits` and `max_frame_clusters`.
    """
    if of not in (None, "digits", "clusters"):
        raise InputError(f"of is {of!r}, not 'digits' or 'clusters'")
    kind = of or ("clusters" if kind_in(paths) == "clusters" else "digits")
    setup = setup_of({"detector": detector, **options}, ("simulation.", "tpc."), kind=kind)
    sources = [source for path in paths for source in _native.list_frames(setup, os.fsencode(path))]
    pass_on(setup.take_messages())
    return Events(sources, functools.partial(_read_frame, setup))


def simulate_frame(detector: Path | None = None, *, seed: int = 1, digits: bool = True,
                   calibration: Calibration | Path | None = None, config: Path | None = None,
                   **options: Value) -> Frame:
    """The digits, or else the ideal clusters, that `gpureco generate --frames` makes, with truth.

        frame = gpureco.simulate_frame(calibration=gpureco.simulate_calibration(), rate=50)

    Without a calibration the detector is ideal. The options are `bz` and the settings simulation.*.
    """
    setup = setup_with(calibration, {"detector": detector, "seed": seed, **options}, config=config,
                       kind="digits")
    frame = _frame_of(f"frame{int(seed)}", *_native.simulate_frame(setup, int(seed), digits))
    if calibration:
        frame._made_with = ("as for simulate_frame", "")
    return frame


class FrameTracks(Tracks):
    """The tracks of a time frame, with the further columns time, time_min, time_max and dedx.

    `cluster_ids` are rows of `clusters`. Times are in bins from 0, and so are copies, as doubles.
    """

    def __init__(self, array: Array, all_cluster_ids: Array, name: str, backend: str,
                 device_id: str, origin: Origin) -> None:
        super().__init__(array, all_cluster_ids, name, backend, device_id,
                         origin._replace(event=None))
        assert isinstance(origin.event, Frame)
        columns, timings, time_origin, dedx = origin.results.rest_of_frame()
        #: Those that were given, or those that were found in the digits.
        self.clusters = origin.event._like(columns)
        times = np.frombuffer(timings, np.float32).reshape(-1, 3).astype(float) + time_origin
        times.flags.writeable = False
        self._beside = {"time": times[:, 0], "time_min": times[:, 1], "time_max": times[:, 2],
                        "dedx": np.frombuffer(dedx, np.float32)}


class Frames(Reconstruction[_native.FramesEngine, FrameTracks]):
    """Takes time frames from digits or clusters to tracks, and compresses their clusters.

        frames = gpureco.Frames("alice-run3", calibration="calibration.h5")
        tracks = frames.run(frame)
        tracks["time"], tracks["dedx"], tracks.clusters["pad"]

    Its settings and methods are those of `Tracking`, with a Frame for an event. `tracking=False`
    finds only the clusters, and `dedx=False` leaves dE/dx at 0.
    """

    _KIND = "digits"
    _FOREIGN = ("simulation.", "input.event_column", "input.max_clusters")
    _ENGINE = _native.FramesEngine
    _TRACKS = FrameTracks

    def _check(self, event: Table) -> Prepared:
        frame = _as_frame(event)
        prepared = self._engine.prepare(*frame._parts(), frame._truth_source)
        return Prepared(self._identity, frame.name, prepared, frame._like({}))

    def compress(self, clusters: Table, tracks: Tracks | None = None) -> bytes:
        """The bytes of the `.ctf` file that `gpureco compress` makes of a Frame of clusters.

        Tracks only make the file smaller, and are found first if none are given. A result of `run`
        stands for its clusters and its tracks.
        """
        if isinstance(clusters, FrameTracks) and tracks is None:
            clusters, tracks = clusters.clusters, clusters
        frame = _as_frame(clusters)
        tracks = self.run(frame) if tracks is None else tracks
        parts = *frame._parts(), np.ascontiguousarray(tracks.array), tracks.all_cluster_ids
        return self._call(lambda: self._engine.compress(*parts))

    def decompress(self, packed: bytes, name: str = "frame") -> Frame:
        """The clusters by sector, row, time and pad. It needs the same detector and calibration."""
        if isinstance(packed, (str, os.PathLike)):
            raise InputError("decompress takes a file's bytes, such as Path(name).read_bytes()")
        whole = bytes(memoryview(packed))
        return _frame_of(name, *self._call(lambda: self._engine.decompress(whole)))
