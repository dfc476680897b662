"""An input that stays on the device for many jobs."""

import weakref
from collections.abc import Callable

from bulkhead.errors import SharingError


class Resident:
    """What `Runner.put` returns. It is freed by `release`, by garbage collection, or when its runner closes."""

    def __init__(
        self, name: str, shape: tuple[int, ...], held: list[object], owner: object, forget: Callable[[str, bool], None]
    ) -> None:
        self.shape = shape
        self._name = name
        self._held = held
        self._owner = owner
        self._forget = forget
        self._finalizer = weakref.finalize(self, forget, name, False)

    def release(self) -> None:
        """Frees the buffer once the jobs that use it have ended."""
        if self._finalizer.detach() is not None:
            self._held = []
            self._forget(self._name, True)

    def lend(self, owner: object) -> tuple[str, list[object]]:
        """Returns the buffer's name on the server, and the objects that a job using it must keep alive."""
        if owner is not self._owner:
            raise SharingError("the array was put on another runner")
        if not self._finalizer.alive:
            raise SharingError("the array has been released")
        return self._name, self._held
