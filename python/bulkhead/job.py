"""Turns the keywords of `run` and `submit` into a line of the protocol."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np

from bulkhead.arguments import In, InOut, Out, Scratch, Struct, number, scalar, type_name
from bulkhead.arrays import DeviceArray, HostArray, Payload, array_of, describe
from bulkhead.errors import RequestError
from bulkhead.resident import Resident

_LONGEST_LINE = 4 << 20


def _to_json(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value).replace("$", "$$")
    if isinstance(value, timedelta):
        return value.total_seconds()
    raise TypeError(f"a value of type {type(value).__name__} cannot be sent in a job")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_to_json)


def encode(line: Mapping[str, object]) -> bytes:
    try:
        data = _ENCODER.encode(line).encode()
    except ValueError as error:
        raise RequestError(f"the job cannot be written as JSON: {error}") from error
    if len(data) > _LONGEST_LINE:
        raise RequestError("the job is longer than the limit of 4 MiB; pass data as arrays, and code as a `source`")
    return data + b"\n"


def reads_files(job: Mapping[str, Any]) -> bool:
    """Whether any of the job's code may come from files."""
    if job.get("source") not in (None, "builtin") or "include" in str(job.get("code")):
        return True
    return any(map(reads_files, job.get("steps") or ()))


class JobWriter:
    """Replaces a job's arrays with buffer names, and adds the `buffers`, `attach` and `return` keys for them."""

    def __init__(self, job: dict[str, Any], payload: Payload, owner: object, snapshot: bool) -> None:
        self._job = job
        self._parcel = payload
        self._owner = owner
        self._snapshot = snapshot
        self._names: set[str] = set()
        # The maps are keyed by `id(array)`, so that one array is one buffer in all steps of a job. Python reuses the
        # id of a freed object, so `_seen` keeps each one alive.
        self._seen: list[object] = []
        self._written: dict[int, str] = {}
        self._inputs: dict[int, str] = {}
        self._outputs: dict[int, str] = {}
        self._earlier_outputs: dict[int, str] = {}
        self._returned: set[str] = set()

    def write(self) -> None:
        job = self._job
        if job.get("sweep") is not None:
            raise RequestError("a call runs one job; for a sweep, submit each of its variants")
        self._write_launch(job)
        if job.get("steps") is not None:
            job["steps"] = [self._write_step(dict(step)) for step in job["steps"]]

    def _write_step(self, step: dict[str, Any]) -> dict[str, Any]:
        self._write_launch(step)
        self._earlier_outputs = dict(self._written)
        return step

    def _write_launch(self, keys: dict[str, Any]) -> None:
        if keys.get("args") is not None:
            keys["args"] = self._arguments(keys["args"], "arg")
        if keys.get("symbols") is not None:
            keys["symbols"] = {name: self._input(given, name) for name, given in keys["symbols"].items()}

    def _arguments(self, arguments: Iterable[object], prefix: str) -> list[Mapping[str, object]]:
        return [self._argument(argument, f"{prefix}{i}") for i, argument in enumerate(arguments)]

    def _argument(self, argument: object, position: str) -> Mapping[str, object]:
        self._seen.append(argument)
        match argument:
            case np.generic():
                return scalar(argument)
            case In():
                return {"in": self._input(argument.array, argument.name or position)}
            case Out() | InOut():
                fresh = isinstance(argument, Out) and id(argument.array) not in self._earlier_outputs
                return {"out" if fresh else "inout": self._output(argument, position, fresh)}
            case Resident():
                return {"in": self._input(argument, position)}
            case Scratch():
                return {"scratch": self._scratch(argument, position)}
            case Struct():
                return {"struct": self._arguments(argument.members, f"{position}_")}
            case bool():
                return {"bool": argument}
            case None:
                return {"u64": 0}
            case Mapping():
                return argument
            case int() | float():
                raise TypeError(f"{position} needs its C type, as in numpy.int32(1) or numpy.float32(1)")
        raise TypeError(f"{position} is a {type(argument).__name__}; an array goes in bulkhead.In, Out or InOut")

    def _add(self, key: str, name: str, value: object) -> None:
        self._job[key] = {**(self._job.get(key) or {}), name: value}

    def _new_name(self, preferred: str) -> str:
        name = preferred.replace("$", "_")
        while name in self._names or name in (self._job.get("buffers") or ()):
            name += "'"
        self._names.add(name)
        return name

    def _input(self, given: object, preferred: str, array: HostArray | DeviceArray | None = None) -> str:
        if isinstance(given, str):
            return given
        if isinstance(given, Resident):
            name, held = given.lend(self._owner)
            self._parcel.held += [given, *held]
            return name
        self._seen.append(given)
        known = self._earlier_outputs.get(id(given)) or self._inputs.get(id(given))
        if known is None:
            known = self._inputs[id(given)] = self._new_name(preferred)
            key, declaration = describe(array or array_of(given), self._parcel, self._snapshot)
            self._add(key, known, declaration)
        return known

    def _output(self, argument: Out | InOut, position: str, fresh: bool) -> str:
        given, preferred = argument.array, argument.name or position
        if isinstance(given, Resident) and isinstance(argument, InOut):
            name = self._input(given, preferred)
        else:
            array = array_of(given, written=True)
            name = self._written[id(given)] = (
                self._declare_output(given, preferred, array) if fresh else self._input(given, preferred, array)
            )
            if array.size > 0 and name not in self._returned:
                self._returned.add(name)
                self._add("return", name, array.receive(self._parcel))
        if argument.expect is not None:
            self._add("expect", name, self._input(argument.expect, f"expected {name}"))
        return name

    def _declare_output(self, given: object, preferred: str, array: HostArray | DeviceArray) -> str:
        if id(given) not in self._outputs:
            self._outputs[id(given)] = self._new_name(preferred)
            self._add("buffers", self._outputs[id(given)], {"type": array.type, "shape": array.shape})
        return self._outputs[id(given)]

    def _scratch(self, scratch: Scratch, position: str) -> str:
        if id(scratch) not in self._outputs:
            name = self._outputs[id(scratch)] = self._new_name(scratch.name or position)
            fill = None if scratch.fill is None else number(scratch.fill)
            self._add(
                "buffers", name, {"type": type_name(np.dtype(scratch.dtype)), "shape": scratch.shape, "fill": fill}
            )
        return self._outputs[id(scratch)]
