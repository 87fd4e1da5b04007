"""Columns out of a DataFrame, a structured array, an Arrow table or a dict, for the library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Union

import numpy as np
import numpy.typing as npt

from ._errors import InputError

Array = npt.NDArray[Any]
Table = Any  #: A DataFrame, a structured array, an Arrow table, or a mapping from names to arrays.
Column = Union[Array, list[str]]

_NATIVE = frozenset(map(np.dtype, ("f4", "f8", "u1", "u2", "i4", "u4", "i8")))


def names_in(table: Table, place: str) -> list[Any]:
    if hasattr(table, "keys"):
        return list(table.keys())
    names = getattr(getattr(table, "dtype", None), "names", None)
    for attribute in ("column_names", "fields", "columns"):  # Arrow, Awkward, Polars
        names = names or getattr(table, attribute, None)
    if not names:
        raise InputError(f"{place}: the columns of this {type(table).__name__} have no names; give "
                         "a DataFrame, a structured array or a dict of arrays")
    return list(names)


def column_of(values: Any) -> Column:
    """A missing value becomes NaN. Raises ValueError with what is wrong."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"has the shape {array.shape}, and not one number for each row")
    if array.dtype in _NATIVE and array.flags.aligned:
        return np.ascontiguousarray(array)
    if array.dtype.kind in "biuf":
        return array.astype(np.int64 if np.can_cast(array.dtype, np.int64) else np.float64)
    if array.dtype.kind not in "OUST":
        raise ValueError(f"holds {array.dtype}, not real numbers")
    if array.dtype.kind != "O" or any(isinstance(value, str) for value in array):
        return [ascii(value) for value in array]
    if hasattr(values, "isna"):  # pandas has a missing value of its own.
        array = np.where(values.isna(), np.nan, array)
    try:
        return array.astype(float)
    except (TypeError, ValueError):
        raise ValueError("holds other things than one number for each row") from None


def _is_ready(table: dict[Any, Any]) -> bool:
    """Whether the library can take it as it is. This saves 2% of a small event's time."""
    shapes = set()
    for name, array in table.items():
        if not (type(name) is str and type(array) is np.ndarray and array.dtype in _NATIVE):
            return False
        flags = array.flags
        shapes.add(array.shape if flags.c_contiguous and flags.aligned else ())
    return len(shapes) == 1 and len(shapes.pop()) == 1


def columns_of(table: Table, place: str,
               wanted: Callable[[list[str]], Sequence[bool]] | None = None) -> dict[str, Column]:
    """`wanted` tells by their names which columns matter. Others are left out if they are odd."""
    if type(table) is dict and _is_ready(table):
        return table
    keys = names_in(table, place)
    names = [str(key) for key in keys]
    matters = wanted(names) if wanted else [True] * len(names)
    columns: dict[str, Column] = {}
    for is_wanted, name, key in sorted(zip(matters, names, keys), key=lambda each: not each[0]):
        try:
            if names.count(name) > 1:
                raise ValueError("is there twice; rename one")
            column = column_of(table[key])
            first, other = next(iter(columns.items()), (name, column))
            if len(column) != len(other):
                raise ValueError(f"has the length {len(column)}, but '{first}' has {len(other)}")
            columns[name] = column
        except (TypeError, ValueError) as cause:
            if is_wanted:
                raise InputError(f"{place}: the column '{name}' {cause}") from None
    return columns
