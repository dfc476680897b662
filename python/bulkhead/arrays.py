"""The caller's arrays, on the host or on a GPU, and how their bytes get to a job and back."""

import contextlib
import math
import os
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bulkhead import cuda
from bulkhead.arguments import type_name
from bulkhead.errors import SharingError

Location = dict[str, object]


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


class Payload:
    """The data of one request: a memory file for its host arrays, and the objects to keep alive until its job ends."""

    def __init__(self) -> None:
        self.file: int | None = None
        self._close_file: Callable[[], object] | None = None
        self.held: list[object] = []
        self.copies_back: list[Callable[[], None]] = []
        self._size = 0

    def reserve(self, size: int) -> tuple[int, int]:
        """Grows the file by `size` bytes. Returns the file and the offset of the new bytes."""
        if self.file is None:
            self.file = os.memfd_create("bulkhead-arrays")
            # A finalizer closes the file even if the job is rejected or its caller is interrupted.
            self._close_file = weakref.finalize(self, os.close, self.file)
        self._size += size
        os.ftruncate(self.file, self._size)
        return self.file, self._size - size

    def close(self) -> None:
        self.file = None
        if self._close_file is not None:
            self._close_file()
        self.held.clear()
        self.copies_back.clear()


class HostArray:
    def __init__(self, given: object, written: bool) -> None:
        if not hasattr(given, "__array__") and not isinstance(given, bytes | bytearray | memoryview):
            raise SharingError(f"expected an array, got {type(given).__name__}; convert it with numpy.array")
        self._array = np.asarray(memoryview(given) if isinstance(given, bytes) else given)
        if written and not self._array.flags.writeable:
            raise SharingError("an array that receives an output must be writable")
        if written and self._array is not given and self._array.flags.owndata and self._array is not np.asarray(given):
            raise SharingError(f"{type(given).__name__} cannot receive an output: NumPy gets only a copy of it")
        self.type = type_name(self._array.dtype)
        self.shape: tuple[int, ...] = self._array.shape
        self.size: int = self._array.nbytes
        self._native = self._array.dtype.newbyteorder("=")

    def send(self, payload: Payload, snapshot: bool) -> Location:
        file, offset = payload.reserve(self.size)
        data = _bytes_of(np.ascontiguousarray(self._array, self._native))
        done = 0
        while done < self.size:
            done += os.pwrite(file, data[done:], offset + done)
        return {"descriptor": 0, "offset": offset}

    def receive(self, payload: Payload) -> Location:
        file, offset = payload.reserve(self.size)

        def copy_back() -> None:
            direct = self._array.flags.c_contiguous and self._array.dtype.isnative
            target = self._array if direct else np.empty(self.shape, self._native)
            data = _bytes_of(target)
            done = 0
            while done < self.size:
                done += os.preadv(file, [data[done:]], offset + done)
            if not direct:
                self._array[...] = target

        payload.copies_back.append(copy_back)
        return {"descriptor": 0, "offset": offset}


def _is_contiguous(shape: tuple[int, ...], strides: tuple[int, ...] | None, width: int) -> bool:
    if strides is None or 0 in shape:
        return True
    return all(shape[axis] == 1 or strides[axis] == width * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class DeviceArray:
    def __init__(self, given: object, interface: Mapping[str, Any], written: bool) -> None:
        dtype = np.dtype(interface["typestr"])
        self.type = type_name(dtype)
        self.shape: tuple[int, ...] = tuple(interface["shape"])
        self.size: int = math.prod(self.shape) * dtype.itemsize
        if not _is_contiguous(self.shape, interface.get("strides"), dtype.itemsize):
            raise SharingError("an array on a GPU must be contiguous, in C order; pass a contiguous copy of it")
        if interface.get("mask") is not None or not dtype.isnative:
            raise SharingError("an array on a GPU must have no mask, and the machine's own byte order")
        self._address, read_only = interface["data"]
        if written and read_only:
            raise SharingError("an array that receives an output must be writable")
        self._owner = given

    def send(self, payload: Payload, snapshot: bool) -> Location:
        """Without `snapshot`, the caller must not change the array until the job has ended."""
        context = cuda.Context(self._address)
        if not snapshot:
            context.synchronize()
            # Only plain allocations have IPC handles. Other memory is copied into a plain allocation.
            with contextlib.suppress(SharingError):
                location = context.export(self._address, self.size)
                payload.held.append(self._owner)
                return location
        staging = cuda.Staging(context, self.size)
        context.copy(staging.address, self._address, self.size)
        payload.held.append(staging)
        return staging.location

    def receive(self, payload: Payload) -> Location:
        """Goes through staging memory, so that a worker that dies while copying cannot leave a partial output."""
        context = cuda.Context(self._address)
        staging = cuda.Staging(context, self.size)
        payload.copies_back.append(lambda: context.copy(self._address, staging.address, self.size))
        return staging.location


def array_of(given: object, written: bool = False) -> HostArray | DeviceArray:
    if getattr(given, "requires_grad", False) and hasattr(given, "detach"):
        given = given.detach()
    interface = getattr(given, "__cuda_array_interface__", None)
    return HostArray(given, written) if interface is None else DeviceArray(given, interface, written)


def describe(array: HostArray | DeviceArray, payload: Payload, snapshot: bool) -> tuple[str, dict[str, object]]:
    """Returns the request key (`buffers` or `attach`) and the declaration of a buffer with this array's contents."""
    declaration: dict[str, object] = {"type": array.type, "shape": array.shape}
    if array.size == 0:
        return "buffers", declaration | {"fill": 0}
    return "attach", declaration | array.send(payload, snapshot)
