"""The tracks of an event, their display, and their quality."""

from __future__ import annotations

import copy
import html
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np

from . import _native
from ._columns import Array, columns_of
from ._errors import InputError, UsageError, pass_on
from ._events import Event

T = TypeVar("T", bound="Tracks")

_PARAMETERS = ("y", "z", "snp", "tgl", "qpt")
_COVARIANCE = [f"cov_{a}_{b}" for i, a in enumerate(_PARAMETERS) for b in _PARAMETERS[:i + 1]]

#: The library's struct Track, with the names of the binary's columns.
TRACK = np.dtype([*((name, "f4") for name in ("x", "y", "z", "px", "py", "pz")), ("charge", "i4"),
                  ("sigma_q_over_pt", "f4"), ("chi2", "f4"), ("ndf", "i4"), ("alpha", "f4"),
                  *((name, "f4") for name in _COVARIANCE),
                  ("first_cluster", "u4"), ("cluster_count", "u4")])

#: The library's struct Residual, likewise.
RESIDUAL = np.dtype([*((name, "f4") for name in ("dy", "dz", "sigma_y", "sigma_z", "fit_sigma_y",
                                                 "fit_sigma_z", "slope_y", "slope_z", "drift")),
                     ("row", "u2"), ("status", "u2")])

# The report has more sections than the display, and scrolls as a whole.
_DISPLAY_ONLY = "<style>header, #qa, #time, #arena, #events, #setup { display: none }</style>"


class Origin(NamedTuple):
    """All that an analysis needs of one reconstructed event."""

    setup: _native.Setup
    input: _native.Input
    results: _native.Results
    event: Event | None  #: For its truth, unless `input` has that.


class Tracks:
    """The tracks of one event, as read-only NumPy arrays over the library's own memory.

        tracks["px"]                       # a column, named as in the binary's files
        tracks[0], tracks.cluster_ids(0)   # one track, and the rows of the input that it has
        tracks[tracks["charge"] > 0]       # a copy of some
        pandas.DataFrame(dict(tracks))

    The arrays stay valid when this object and the Tracking are gone. Lengths are in cm and momenta
    in GeV/c, in the global frame, at the innermost cluster.
    """

    def __init__(self, array: Array, all_cluster_ids: Array, name: str, backend: str,
                 device_id: str, origin: Origin | None = None) -> None:
        self.array = array  #: Structured, with a row for each track.
        #: `first_cluster` and `cluster_count` give each track's part of it.
        self.all_cluster_ids = all_cluster_ids
        self.name = name  #: Of the event.
        self.backend = backend  #: That made them; after a fallback it is "cpu".
        self.device_id = device_id  #: Within that backend.
        self._origin = origin
        self._beside: dict[str, Array] = {}  # Further columns.
        self._refit: tuple[Array, Array] | None = None  # The outer ends, and all residuals.

    def keys(self) -> tuple[str, ...]:
        """The names of the columns. `dict(tracks)` has them all."""
        return (*(TRACK.names or ()), *self._beside)

    def _clusters_of(self, track: int) -> slice:
        first = int(self.array["first_cluster"][track])
        return slice(first, first + int(self.array["cluster_count"][track]))

    def cluster_ids(self, track: int) -> Array:
        """The rows of the input that this track has, counted from 0, in the order of flight."""
        return self.all_cluster_ids[self._clusters_of(track)]

    def _refitted(self) -> tuple[Array, Array]:
        if self._refit is None:
            raise UsageError("outer ends and residuals need Tracking(refit=True)")
        return self._refit

    @property
    def outer_ends(self) -> Tracks:
        """With `refit=True`: each track at the last cluster of its first leg, moving outward."""
        return self._with(self._refitted()[0])

    def residuals(self, track: int | None = None) -> Array:
        """With `refit=True`: a row for each of `cluster_ids(track)`, or of `all_cluster_ids`.

        `dy` and `dz` are the cluster less the fit of the others, `sigma_y` and `sigma_z` their
        errors, and `status` is 1 if the fit used it. docs/analysis.md has all the columns.
        """
        residuals = self._refitted()[1]
        return residuals if track is None else residuals[self._clusters_of(track)]

    def _with(self: T, array: Array, rows: Any = slice(None)) -> T:
        """These rows, with other states."""
        other = copy.copy(self)
        other.array = array
        other._beside = {name: column[rows] for name, column in self._beside.items()}
        other._refit = self._refit and (self._refit[0][rows], self._refit[1])
        return other

    @property
    def covariance(self) -> Array:
        """Of (y, z, sin phi, tan lambda, q/pT) in the frame `alpha`: a copy, of shape (n, 5, 5)."""
        matrices = np.empty((len(self), 5, 5), np.float32)
        for name, row, column in zip(_COVARIANCE, *np.tril_indices(5)):
            matrices[:, row, column] = matrices[:, column, row] = self[name]
        return matrices

    @overload
    def __getitem__(self, which: str) -> Array: ...

    @overload
    def __getitem__(self, which: int) -> np.void: ...

    @overload
    def __getitem__(self: T, which: slice | list[int] | Array) -> T: ...

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, str) and which not in self.keys():
            raise KeyError(f"tracks have no column '{which}', but {', '.join(self.keys())}")
        if isinstance(which, str) and which in self._beside:
            return self._beside[which]
        chosen = self.array[which]
        if isinstance(chosen, np.void) and self._beside:
            return self[[which]]._records()[0]
        is_selection = chosen.dtype == TRACK and chosen.ndim == 1
        return self._with(chosen, which) if is_selection else chosen

    def _records(self) -> Array:
        """With all columns, and so a copy if there are further ones."""
        if not self._beside:
            return self.array
        records = np.empty(len(self), [(name, self[name].dtype) for name in self.keys()])
        for name in self.keys():
            records[name] = self[name]
        return records

    def __contains__(self, column: object) -> bool:
        return column in self.keys()

    def __iter__(self) -> Iterator[np.void]:
        return iter(self._records())

    def __len__(self) -> int:
        return len(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_origin": None}

    def __repr__(self) -> str:
        return f"<{len(self)} Tracks of {self.name!r}>"

    def _whole(self) -> Origin:
        if self._origin is None:
            raise UsageError("QA and the display need the tracks as Tracking gave them, and these "
                             "were selected, propagated or pickled")
        return self._origin

    def to_html(self) -> str:
        """The event display of the binary's report, as a page that needs nothing else."""
        origin = self._whole()
        survey = _native.Survey(origin.setup, qa=False, page=True)
        survey.add(origin.input, origin.results, {})
        data = {"summary": {"ok": 1}}
        for _, figures, drawings, _ in survey.conclude([self.name]):
            data |= json.loads(figures or "{}") | json.loads(drawings or "{}")
        pass_on(origin.setup.take_messages())
        return survey.page(json.dumps(data)).replace("</head>", _DISPLAY_ONLY + "</head>", 1)

    def _repr_html_(self) -> str | None:
        if self._origin is None:
            return None
        return ('<iframe title="Event display" style="width: 100%; height: 760px; border: 0" '
                f'sandbox="allow-scripts" srcdoc="{html.escape(self.to_html())}"></iframe>')


class Quality(dict[str, Any]):
    """The key `qa` of the binary's JSON report. `print` shows the tables of `gpureco run --qa`."""

    text = ""

    def __str__(self) -> str:
        return self.text


def qa(results: Tracks | Iterable[Tracks]) -> Quality:
    """Compares tracks with the truth of their events or frames: efficiency, fakes, resolutions.

        quality = gpureco.qa(tracking.map(gpureco.simulate(seed=seed) for seed in range(10)))
        quality["efficiency"], quality["by_pt"]
    """
    survey, setup, kind, names = None, None, Tracks, []
    for tracks in [results] if isinstance(results, Tracks) else results:
        origin = tracks._whole()
        if setup is None:
            setup, kind = origin.setup, type(tracks)
        elif origin.setup is not setup and (type(tracks) is not kind or (
                origin.setup.values()["input.detector"] != setup.values()["input.detector"])):
            raise UsageError("qa takes either events or frames, and those of one detector")
        survey = survey or _native.Survey(setup, qa=True, page=False)
        truth = origin.event.truth if origin.event is not None else {}
        survey.add(origin.input, origin.results,
                   {name: columns_of(table, f"{tracks.name}, {name}")
                    for name, table in truth.items()})
        names.append(tracks.name)
    if setup is None or survey is None:
        raise UsageError("qa needs the tracks of at least one event")
    findings, messages = survey.conclude(names), setup.take_messages()
    quality = Quality()
    for text, figures, _, error in findings:
        if error:
            raise InputError("; ".join([error, *(m for level, m in messages if level == "error")]))
        quality.update(json.loads(figures or "{}").get("qa") or {})
        quality.text += text
    pass_on(messages)
    return quality
