"""The library's errors as exceptions, and its messages as warnings."""

from __future__ import annotations

import inspect
import logging
import os
import warnings
from collections.abc import Iterable


class Error(Exception):
    """Every error of gpureco. `kind` is the library's name for its cause, such as "stuck"."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind or next((k for k, error in _BY_KIND.items() if error is type(self)), "")


class InputError(Error, ValueError):
    """Data that cannot be used. Other events are not affected."""


class SettingsError(Error, ValueError):
    """An unknown setting, a bad value, or an unreadable file of settings or of a detector."""


class UsageError(Error, RuntimeError):
    """A call that is not allowed now, as on a closed object or after fork()."""


class DeviceError(Error, RuntimeError):
    """There is no such device, or it has failed or is stuck."""


class OutOfMemory(Error, MemoryError):
    """The device or the host has too little memory."""


class Timeout(Error, TimeoutError):
    """A wait reached its timeout. The work goes on."""


class ReconstructionWarning(UserWarning):
    """What the binary prints as a warning, such as clusters that were left out."""


_BY_KIND: dict[str, type[Error]] = {
    "input": InputError, "settings": SettingsError, "usage": UsageError, "cancelled": UsageError,
    "out_of_memory": OutOfMemory, "timeout": Timeout}


def error_of(kind: str, message: str) -> Error:
    return _BY_KIND.get(kind, DeviceError)(message, kind)


def warn(text: str) -> None:
    """The warning points at the user's line. An empty text gives none."""
    if not text:
        return
    frame, level = inspect.currentframe(), 1
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, ReconstructionWarning, stacklevel=level)


def pass_on(messages: Iterable[tuple[str, str]]) -> None:
    """Takes pairs of a level and a text."""
    for level, text in messages:
        if level in ("warning", "error"):
            warn(text)
        else:
            logging.getLogger("gpureco").log(logging.getLevelName(level.upper()), "%s", text)
