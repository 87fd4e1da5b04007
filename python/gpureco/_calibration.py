"""What is measured of a TPC, and changes with time."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping

import numpy as np

from . import _native
from ._columns import Array, Column, column_of
from ._errors import InputError
from ._settings import Kind, Path, Value, setup_of


@dataclasses.dataclass(eq=False, repr=False)
class Calibration:
    """A field map, a correction of distortions and the pads' gains, named as in their file.

    Each of the three may be absent. An axis is the array of its evenly spaced nodes. The arrays
    are checked and copied when the calibration is used, so a later change needs `calibrate` again.
    """

    field_r: Array | None = None  #: cm
    field_z: Array | None = None
    field_br: Array | None = None  #: In tesla, by [r][z].
    field_bz: Array | None = None
    correction_pad: Array | None = None  #: pad / (the row's pads - 1)
    correction_drift: Array | None = None  #: cm
    correction_dx: Array | None = None  #: In cm, by [sector][row][pad][drift].
    correction_dy: Array | None = None
    correction_dz: Array | None = None
    gain: Array | None = None  #: By [sector][pad], the pads row after row; 0 is a dead pad.

    def _arrays(self) -> dict[str, Array]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def _for(self, setup: _native.Setup) -> _native.Calibration:
        arrays: dict[str, Column] = {}
        for name, values in self._arrays().items():
            try:
                flat = column_of(np.ravel(values))
            except ValueError as cause:
                raise InputError(f"the calibration: '{name}' {cause}") from None
            arrays[name] = flat if isinstance(flat, list) else flat.reshape(np.shape(values))
        return _native.Calibration(setup, arrays)

    def write(self, path: Path, detector: Path | None = None) -> None:
        """As the HDF5 file that `--calibration` takes."""
        setup = setup_of({"detector": detector})
        self._for(setup).write(setup, os.fsencode(path))

    def __repr__(self) -> str:
        return f"<Calibration of {', '.join(self._arrays()) or 'nothing'}>"


def _calibration_of(native: _native.Calibration, setup: _native.Setup) -> Calibration:
    axes, (br, bz, dx, dy, dz, gain), sectors = native.arrays(setup)
    r, z, pad, drift = (np.linspace(*axis, dtype=np.float32) for axis in axes)
    made = Calibration(gain=gain.reshape(sectors, -1) if gain.size else None)
    if bz.size:
        made.field_r, made.field_z = r, z
        made.field_br, made.field_bz = (part.reshape(r.size, z.size) for part in (br, bz))
    if dx.size:
        made.correction_pad, made.correction_drift = pad, drift
        made.correction_dx, made.correction_dy, made.correction_dz = (
            part.reshape(sectors, -1, pad.size, drift.size) for part in (dx, dy, dz))
    return made


def read_calibration(path: Path, detector: Path | None = None) -> Calibration:
    """The arrays of a calibration's file, to look at or to change."""
    setup = setup_of({"detector": detector})
    return _calibration_of(_native.read_calibration(setup, os.fsencode(path)), setup)


def simulate_calibration(detector: Path | None = None, *, seed: int = 1, bz: float | None = None,
                         **imperfections: float) -> Calibration:
    """A made-up calibration, to simulate with and then to reconstruct with.

    The imperfections are `field_sag`, `distortion`, `gain_spread` and `dead_pads`, all as shares.
    """
    setup = setup_of({"detector": detector, "bz": bz, "seed": seed, **imperfections})
    return _calibration_of(_native.simulate_calibration(setup, seed), setup)


def calibrated(setup: _native.Setup, calibration: Calibration | Path,
               may_replace_field: bool) -> _native.Setup:
    if isinstance(calibration, Calibration):
        return setup.calibrated(calibration._for(setup), may_replace_field)
    read = _native.read_calibration(setup, os.fsencode(calibration))
    return setup.calibrated(read, may_replace_field)


def setup_with(calibration: Calibration | Path | None, values: Mapping[str, Value | None],
               foreign: tuple[str, ...] = (), *, config: Path | None = None,
               kind: Kind = "events") -> _native.Setup:
    """Like `setup_of`. The calibration stands in for any that the settings name."""
    if calibration is not None:
        values = {**values, "input.calibration": ""}
    setup = setup_of(values, foreign, config=config, kind=kind)
    return calibrated(setup, calibration, may_replace_field=False) if calibration else setup
