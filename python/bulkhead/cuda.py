"""The CUDA driver calls needed to share device memory. The driver is loaded only when a GPU array is passed."""

import contextlib
import ctypes
import functools
import os
import weakref
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

from bulkhead.errors import SharingError

_POINTER_CONTEXT = 1
_POINTER_DEVICE_ORDINAL = 9
_HANDLE_BYTES = 64


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise SharingError(f"the array is on a GPU, but the NVIDIA driver cannot be loaded: {error}") from error


def _call(function: str, *arguments: object) -> None:
    code = _driver()[function](*arguments)
    if code != 0:
        name = c_char_p()
        _driver().cuGetErrorName(code, byref(name))
        raise SharingError(f"{function} failed in this process: {(name.value or b'error').decode()} ({code})")


@functools.cache
def _primary_context(ordinal: int) -> int:
    device, context = c_int(), c_void_p()
    _call("cuDeviceGet", byref(device), ordinal)
    _call("cuDevicePrimaryCtxRetain", byref(context), device)
    return context.value or 0


class Context:
    """The context that an address belongs to."""

    def __init__(self, address: int) -> None:
        context, ordinal = c_void_p(), c_int()
        _call("cuPointerGetAttribute", byref(ordinal), _POINTER_DEVICE_ORDINAL, c_uint64(address))
        # Memory from a pool or from cuMemCreate belongs to no context.
        with contextlib.suppress(SharingError):
            _call("cuPointerGetAttribute", byref(context), _POINTER_CONTEXT, c_uint64(address))
        self._handle = c_void_p(context.value or _primary_context(ordinal.value))

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        _call("cuCtxPushCurrent_v2", self._handle)
        try:
            yield
        finally:
            _driver().cuCtxPopCurrent_v2(byref(c_void_p()))

    def synchronize(self) -> None:
        """Waits for every stream, because PyTorch does not say which one an array's pending work is on."""
        with self.current():
            _call("cuCtxSynchronize")

    def copy(self, to: int, source: int, size: int) -> None:
        """Waits for all pending work, copies, and waits for the copy."""
        with self.current():
            _call("cuCtxSynchronize")
            _call("cuMemcpy", c_uint64(to), c_uint64(source), c_size_t(size))
            _call("cuCtxSynchronize")

    def export(self, address: int, size: int) -> dict[str, object]:
        """Describes a range to the server: the IPC handle of its whole allocation, and its offset in that."""
        base, extent, handle = c_uint64(), c_size_t(), ctypes.create_string_buffer(_HANDLE_BYTES)
        with self.current():
            _call("cuMemGetAddressRange_v2", byref(base), byref(extent), c_uint64(address))
            _call("cuIpcGetMemHandle", handle, base)
        if address + size > base.value + extent.value:
            raise SharingError("the array reaches past the end of its allocation")
        return {"cuda_ipc": handle.raw.hex(), "offset": address - base.value}


def _free(context: Context, address: int, owner: int) -> None:
    if os.getpid() == owner:
        with contextlib.suppress(SharingError), context.current():
            _call("cuMemFree_v2", c_uint64(address))


class Staging:
    """A device allocation that is freed when the last reference to it is dropped."""

    def __init__(self, context: Context, size: int) -> None:
        address = c_uint64()
        with context.current():
            _call("cuMemAlloc_v2", byref(address), c_size_t(size))
        self.address = address.value
        weakref.finalize(self, _free, context, self.address, os.getpid()).atexit = False
        self.location = context.export(self.address, size)
