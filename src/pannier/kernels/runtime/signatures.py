"""Every kernel with every set of types that it is called with, going by its annotations."""

import importlib
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np
from numba import from_dtype, types

from pannier.kernels.runtime.jit import KERNELS
from pannier.model.arrays import BY_KIND, OneOf

Choices = dict[OneOf, type[np.generic]]
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, NoneType: types.none}


def all_kernels() -> dict[str, Any]:
    """Numba's dispatchers, by module and name."""
    folder = Path(__file__).parents[1]
    for path in sorted(folder.glob("*/*.py")):
        importlib.import_module(f"pannier.kernels.{path.parent.name}.{path.stem}")
    return KERNELS


def signatures(kernel: Any) -> dict[tuple[Any, ...], bool]:
    """Each with whether it is for certain data, which never comes with a `frequentness`."""
    hints = get_type_hints(kernel.py_func, include_extras=True)
    del hints["return"]
    found: dict[tuple[Any, ...], bool] = {}
    open_choices = list(dict.fromkeys(choice for hint in hints.values() for choice in _choices_in(hint)))
    for picked in product(*(choice.types for choice in open_choices)):
        choices = dict(zip(open_choices, picked, strict=True))
        is_certain = choices.get(BY_KIND) is np.uint64
        options = [
            [NoneType] if name == "frequentness" and is_certain else _alternatives(hint)
            for name, hint in hints.items()
        ]
        found |= {tuple(_typed(hint, choices) for hint in each): is_certain for each in product(*options)}
    return found


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint)[::-1] if isinstance(hint, UnionType) else (hint,)


def _fields(hint: Any) -> list[Any]:
    return list(get_type_hints(hint, include_extras=True).values()) if hasattr(hint, "_fields") else []


def _choices_in(hint: Any) -> Iterator[OneOf]:
    if get_origin(hint) is Annotated:
        yield from (note for note in hint.__metadata__ if isinstance(note, OneOf))
    for part in get_args(hint) if isinstance(hint, UnionType) else _fields(hint):
        yield from _choices_in(part)


def _typed(hint: Any, choices: Choices, cell: Any = None, dimensions: int = 1) -> Any:
    """Numba's type. A `OneOf` around a tuple, such as a `Matrix`, holds for its arrays."""
    if get_origin(hint) is Annotated:
        inner, note = get_args(hint)
        if isinstance(note, OneOf):
            return _typed(inner, choices, cell or choices[note], dimensions)
        return _typed(inner, choices, cell, note)
    if hint in _SCALARS:
        return _SCALARS[hint]
    if fields := _fields(hint):
        return types.BaseTuple.from_types([_typed(field, choices, cell) for field in fields], hint)
    if hint is not Any:  # that is a field of a record, which a kernel gets as a column of floats
        cell = cell or get_args(hint)[-1]
    return types.Array(from_dtype(np.dtype(cell or np.float64)), dimensions, "C")
