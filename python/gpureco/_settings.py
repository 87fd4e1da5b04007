"""Settings, as the binary has them, and devices."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, SupportsFloat, Union

from . import _native
from ._errors import SettingsError, pass_on

Path = Union[str, "os.PathLike[str]"]
Value = Union[bool, SupportsFloat, Path, Sequence[str]]
Kind = Literal["events", "digits", "clusters"]

_OF_THE_BINARY = ("run.", "compare.", "check.", "input.first", "input.count", "input.simulate",
                  "input.preload", "input.frames", "input.from", "output.")


class Setting(NamedTuple):
    """One line of the binary's table of settings."""

    key: str
    option: str  #: On the command line, if it has one.
    type: str
    default: str
    accepted: str
    help: str


class Device(NamedTuple):
    """A device; `Tracking(backend=device.backend, device=device.id)` takes it."""

    backend: str
    id: str  #: Empty if the backend has no device, and `unusable` then says why.
    name: str
    kind: str  #: "GPU", "accelerator" or "CPU"
    unusable: str  #: Why; empty if it is usable.
    properties: dict[str, str]


class DeviceStatus(NamedTuple):
    """A device that was opened."""

    device: Device
    failure: str  #: What made it fail; empty while it works.
    reopened: int  #: How often, after a failure.
    is_stand_in: bool  #: For those that were chosen, and failed or were passed over.


@functools.cache
def _described() -> tuple[Setting, ...]:
    return tuple(Setting(*line) for line in _native.described_settings())


def settings() -> dict[str, Setting]:
    """Every setting by its key, with its default and its meaning."""
    return {setting.key: setting for setting in _described()}


@functools.cache
def _key_of(name: str, foreign: tuple[str, ...]) -> str:
    """Takes a key, with dots or underscores, its option, or its last word if that is unique."""
    spellings = {s.key: (s.key, s.key.replace(".", "_"), s.option.replace("-", "_"),
                         s.key.rpartition(".")[2]) for s in _described()}
    for is_foreign, way in itertools.product((False, True), range(4)):
        keys = [key for key, names in spellings.items()
                if names[way] == name and key.startswith(foreign) == is_foreign]
        if len(keys) > 1:
            raise SettingsError(f"the setting '{name}' may be {' or '.join(keys)}; give the key")
        if keys:
            return keys[0]
    return name


def _text_of(value: Value) -> bytes:
    if isinstance(value, (list, tuple)):
        return b",".join(map(_text_of, value))
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsencode(value)
    if isinstance(value, float) and value.is_integer():
        return b"%d" % value
    return str(value).lower().encode()


def pairs_of(values: Mapping[str, Value | None],
             foreign: tuple[str, ...]) -> list[tuple[str, bytes]]:
    """None stands for a setting that is not given. No key may begin with a `foreign`."""
    foreign += _OF_THE_BINARY
    pairs = [(_key_of(name, foreign), _text_of(value))
             for name, value in values.items() if value is not None]
    for key, _ in pairs:
        if key.startswith(foreign) and key in settings() and key != "output.report_clusters":
            raise SettingsError(f"the setting {key} has no effect here")
    return pairs


def setup_of(values: Mapping[str, Value | None], foreign: tuple[str, ...] = (), *,
             config: Path | None = None, kind: Kind = "events") -> _native.Setup:
    """The file may serve the binary too, so it may have `foreign` keys."""
    files = [] if config is None else [os.fsencode(config)]
    return _native.Setup(kind, files, pairs_of(values, foreign))


def values_of(setup: _native.Setup) -> dict[str, bool | int | float | str]:
    def typed(text: str, kind: str) -> bool | int | float | str:
        if kind in ("integer", "bytes"):
            return int(text)
        return text == "true" if kind == "flag" else float(text) if kind == "real" else text

    known = settings()
    return {key: typed(os.fsdecode(text), known[key].type) for key, text in setup.values().items()}


def devices(**options: Value) -> list[Device]:
    """The devices of every backend, or of the one that `backend=` names; each one's best first."""
    setup = setup_of(options, ("simulation.", "tpc."))
    found = [Device(**device) for device in setup.devices()]
    pass_on(setup.take_messages())
    return found
