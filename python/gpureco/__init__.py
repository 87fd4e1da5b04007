"""Track reconstruction for a TPC, on a GPU or the CPU, with the same bits on all.

    import gpureco
    tracking = gpureco.Tracking("alice-run1", bz=-0.5)
    tracks = tracking.run(gpureco.simulate("alice-run1", bz=-0.5))
    tracks["px"], tracks.cluster_ids(0)

The manual's page is docs/python.md.
"""

# First, because a process has one C++ runtime. In conda, NumPy loads a later one than the system's,
# which other packages need.
import numpy  # noqa: F401

from . import _native
from ._calibration import Calibration, read_calibration, simulate_calibration
from ._errors import (DeviceError, Error, InputError, OutOfMemory, ReconstructionWarning,
                      SettingsError, Timeout, UsageError)
from ._events import Event, Events, read, simulate
from ._frames import Frame, Frames, FrameTracks, read_frames, simulate_frame
from ._propagation import Approach, Propagator
from ._reconstruction import Prepared
from ._settings import Device, DeviceStatus, Setting, devices, settings
from ._tracking import Tracking
from ._tracks import Quality, Tracks, qa
from ._waiting import Future

__version__ = _native.version
__all__ = [
    "Approach", "Calibration", "Device", "DeviceError", "DeviceStatus", "Error", "Event", "Events",
    "Frame", "FrameTracks", "Frames", "Future", "InputError", "OutOfMemory", "Prepared",
    "Propagator", "Quality", "ReconstructionWarning", "Setting", "SettingsError", "Timeout",
    "Tracking", "Tracks", "UsageError", "devices", "qa", "read", "read_calibration", "read_frames",
    "settings", "simulate", "simulate_calibration", "simulate_frame"]
