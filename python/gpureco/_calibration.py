"""What is measured of a TPC, and changes with time."""

from __future__ import annotations

import dataclasses

import numpy as np

from . import _native
from ._columns import Array
from ._errors import InputError
from ._settings import Path, setup_of

# Each map with its last axes. The library's parts come in these orders.
_AXES = ("field_r", "field_z", "correction_pad", "correction_drift")
_MAPS = {"field_br": _AXES[:2], "field_bz": _AXES[:2], "correction_dx": _AXES[2:],
         "correction_dy": _AXES[2:], "correction_dz": _AXES[2:], "gain": ()}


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

    def _array(self, name: str) -> Array:
        values = getattr(self, name)
        return np.ascontiguousarray(() if values is None else values, np.float32)

    def _axis(self, name: str) -> tuple[float, float, int]:
        nodes = self._array(name)
        if nodes.size == 0:
            return 0, 0, 0
        even = np.linspace(nodes.flat[0], nodes.flat[-1], nodes.size)
        if nodes.ndim != 1 or not np.allclose(nodes, even, rtol=0, atol=1e-5 * np.ptp(even)):
            raise InputError(f"the calibration's {name} is no list of evenly spaced nodes")
        return float(nodes[0]), float(nodes[-1]), nodes.size

    def _shape(self, name: str, setup: _native.Setup) -> tuple[int, ...]:
        sectors, rows, pads = setup.shape()
        outer = {"field": (), "correction": (sectors, rows), "gain": (sectors, pads)}
        return (*outer[name.split("_")[0]], *(self._array(axis).size for axis in _MAPS[name]))

    def _for(self, setup: _native.Setup) -> _native.Calibration:
        maps = [self._array(name) for name in _MAPS]
        for name, values in zip(_MAPS, maps):
            if values.size and values.shape != self._shape(name, setup):
                raise InputError(f"the calibration's {name} has the shape {values.shape}, but its "
                                 f"axes and the detector ask for {self._shape(name, setup)}")
        return _native.Calibration(setup, [self._axis(name) for name in _AXES], maps)

    def __repr__(self) -> str:
        parts = [name for name in _MAPS if getattr(self, name) is not None]
        return f"<Calibration of {', '.join(parts) or 'nothing'}>"


def _calibration_of(native: _native.Calibration, setup: _native.Setup) -> Calibration:
    axes, maps = native.parts()
    made = Calibration()
    for name, (first, last, nodes) in zip(_AXES, axes):
        setattr(made, name, np.linspace(first, last, nodes, dtype=np.float32) if nodes else None)
    for name, values in zip(_MAPS, maps):
        setattr(made, name, values.reshape(made._shape(name, setup)) if values.size else None)
    return made


def simulate_calibration(detector: Path | None = None, *, seed: int = 1, bz: float | None = None,
                         **imperfections: float) -> Calibration:
    """A made-up calibration, to simulate with and then to reconstruct with.

    The imperfections are `field_sag`, `distortion`, `gain_spread` and `dead_pads`, all as shares.
    """
    setup = setup_of(None, {"detector": detector, "bz": bz, "seed": seed, **imperfections}, ())
    return _calibration_of(_native.simulate_calibration(setup, seed), setup)
