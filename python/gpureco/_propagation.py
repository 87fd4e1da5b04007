"""Tracks elsewhere along their flight."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from . import _native
from ._calibration import Calibration, setup_with
from ._columns import Array
from ._errors import InputError
from ._settings import Path
from ._tracks import TRACK, Tracks

Direction = Literal["nearest", "forward", "backward"]

PION_MASS = 0.13957
_DIRECTIONS = ("nearest", "forward", "backward")
_RADIUS, _PLANE, _POINT, _BEAM_LINE = range(4)


class Approach(NamedTuple):
    """Pairs of tracks where they are closest to each other. NaN stands for a pair that is not."""

    first: Tracks
    second: Tracks
    vertex: Array  #: Midway between them, of shape (n, 3).
    distance: Array
    chi2: Array  #: Of the distance, with one degree of freedom.


class Propagator:
    """Takes tracks, with their covariance, through the field, the gas and the inner material.

        at_beam = tracking.propagator().to_beam_line(tracks)

    A target is one for all tracks, or an array with one for each. The result has a row for each
    track, with NaN in the state of one that does not get there within `max_arc`, in cm in the
    transverse plane. `mass` is in GeV/c^2. A field map in `calibration` takes the place of `bz`.
    """

    def __init__(self, detector: Path | None = None, *, bz: float | None = None,
                 calibration: Calibration | Path | None = None, material: bool = True,
                 max_arc: float = 2000) -> None:
        self._take(setup_with(calibration, {"detector": detector, "bz": bz}), material, max_arc)

    def _take(self, setup: _native.Setup, material: bool, max_arc: float) -> Propagator:
        self._native = _native.Propagator(setup)
        self._way = material, max_arc
        return self

    def _options(self, mass: float, direction: Direction) -> _native.PropagationOptions:
        if direction not in _DIRECTIONS:
            raise InputError(f"direction is {direction!r}, not one of {', '.join(_DIRECTIONS)}")
        return _native.PropagationOptions(mass, _DIRECTIONS.index(direction), *self._way)

    def _move(self, tracks: Tracks, target: int, parts: list[tuple[npt.ArrayLike, int]],
              mass: float, direction: Direction) -> Tracks:
        places, used = np.zeros((len(tracks), 6)), 0
        for part, size in parts:
            shapes = [(), (len(tracks),)] if size == 1 else [(size,), (len(tracks), size)]
            if np.shape(part) not in shapes:
                raise InputError(f"a target has the shape {np.shape(part)}, not {shapes[0]} or "
                                 f"{shapes[1]}")
            places[:, used:used + size] = np.reshape(part, (-1, size))
            used += size
        moved = self._native.move(np.ascontiguousarray(tracks.array), target, places.view("V48"),
                                  self._options(mass, direction))
        return tracks._with(np.frombuffer(moved, TRACK))

    def to_radius(self, tracks: Tracks, radius: npt.ArrayLike, *, mass: float = PION_MASS,
                  direction: Direction = "nearest") -> Tracks:
        """To a cylinder around the z axis. `alpha` is then along the radius."""
        return self._move(tracks, _RADIUS, [(radius, 1)], mass, direction)

    def to_plane(self, tracks: Tracks, point: npt.ArrayLike, normal: npt.ArrayLike, *,
                 mass: float = PION_MASS, direction: Direction = "nearest") -> Tracks:
        """`alpha` is along the normal of a plane parallel to z, and else along the heading."""
        return self._move(tracks, _PLANE, [(point, 3), (normal, 3)], mass, direction)

    def to_point(self, tracks: Tracks, point: npt.ArrayLike, *, mass: float = PION_MASS,
                 direction: Direction = "nearest") -> Tracks:
        """To the closest approach in space. `alpha` is along the heading."""
        return self._move(tracks, _POINT, [(point, 3)], mass, direction)

    def to_beam_line(self, tracks: Tracks, x: npt.ArrayLike = 0, y: npt.ArrayLike = 0, *,
                     mass: float = PION_MASS, direction: Direction = "nearest") -> Tracks:
        """To the closest approach in the transverse plane to a beam at (x, y)."""
        return self._move(tracks, _BEAM_LINE, [(x, 1), (y, 1)], mass, direction)

    def closest_approach(self, first: Tracks, second: Tracks, *,
                         masses: tuple[float, float] = (PION_MASS, PION_MASS),
                         direction: Direction = "nearest") -> Approach:
        """Of each track of `first` to the one in the same row of `second`."""
        if len(first) != len(second):
            raise InputError(f"pairs need equally many tracks, not {len(first)} and {len(second)}")
        a, b, rest = self._native.approach(
            np.ascontiguousarray(first.array), np.ascontiguousarray(second.array),
            self._options(masses[0], direction), self._options(masses[1], direction))
        numbers = np.frombuffer(rest).reshape(-1, 5)
        return Approach(first._with(np.frombuffer(a, TRACK)), second._with(np.frombuffer(b, TRACK)),
                        numbers[:, :3], numbers[:, 3], numbers[:, 4])
