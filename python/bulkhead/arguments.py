"""How a job uses each of its arrays."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import DTypeLike

from bulkhead.errors import SharingError

_TYPES = {"i1": "i8", "i2": "i16", "i4": "i32", "i8": "i64", "u1": "u8", "u2": "u16", "u4": "u32", "u8": "u64"}
# NumPy has no bfloat16, so other libraries describe theirs as two bytes of void.
_TYPES |= {"f2": "f16", "f4": "f32", "f8": "f64", "b1": "bool", "V2": "bf16"}


@dataclass(frozen=True, eq=False)
class In:
    """An array, or a `Resident`, that the job reads. Error messages call it `name`."""

    array: object
    _: KW_ONLY
    name: str | None = None


@dataclass(frozen=True, eq=False)
class Out:
    """An array that receives the job's output if the job is `ok`. With `expect`, the output must match to be `ok`."""

    array: object
    _: KW_ONLY
    name: str | None = None
    expect: object = None


@dataclass(frozen=True, eq=False)
class InOut:
    """Like `Out`, but the job starts from a copy of the array. A `Resident` is only read, and never changes."""

    array: object
    _: KW_ONLY
    name: str | None = None
    expect: object = None


@dataclass(frozen=True, eq=False)
class Scratch:
    """Temporary memory for the job, set to `fill` or else poisoned."""

    shape: int | Sequence[int]
    dtype: DTypeLike = np.uint8
    _: KW_ONLY
    name: str | None = None
    fill: float | None = None


class Struct:
    """Arguments that the kernel takes as one struct, in C layout."""

    def __init__(self, *members: object) -> None:
        self.members = members


def type_name(dtype: np.dtype[np.generic]) -> str:
    name = _TYPES.get(dtype.str[1:])
    if name is None or dtype.names is not None:
        raise SharingError(f"dtype {dtype} is not supported; view the array as real numbers or as bytes")
    return name


def number(value: float) -> float | str:
    """JSON has no NaN or infinity, so those are sent in their YAML spelling."""
    if math.isfinite(value):
        return value
    return ".nan" if math.isnan(value) else ".inf" if value > 0 else "-.inf"


def scalar(value: np.generic) -> dict[str, object]:
    name = type_name(value.dtype)
    return {name: number(float(value.item())) if "f" in name else value.item()}
