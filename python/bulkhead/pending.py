"""Requests that have been sent and are waiting for their final answer."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from bulkhead.arrays import Payload
from bulkhead.errors import RequestError, ServerError
from bulkhead.result import Result

Answer = dict[str, Any]


class Pending:
    """A request whose caller waits for the answer, and then calls `take_result`."""

    __slots__ = ("_latch", "has_several_jobs", "outcome", "payload", "released")

    def __init__(self, payload: Payload) -> None:
        self.payload = payload
        self.has_several_jobs = False
        self.released = False
        self.outcome: Answer | ServerError | None = None
        self._latch = threading.Lock()
        self._latch.acquire()

    def end(self, outcome: Answer | ServerError) -> None:
        """May be called twice, if another thread takes over reading from one that was interrupted."""
        self.outcome = outcome
        self.release()

    def release(self) -> None:
        if not self.released:
            self.released = True
            self._latch.release()

    def wait(self) -> None:
        with self._latch:
            pass

    def take_result(self) -> Result:
        """Returns the result, after copying an `ok` job's outputs back. Raises if there is no result."""
        answer = self.outcome
        try:
            if not isinstance(answer, dict):
                raise answer or ServerError("the request got no answer")
            if "status" not in answer and "error" in answer:
                kind = ServerError if answer["error"]["name"] == "SERVER_FULL" else RequestError
                raise kind(answer["error"]["message"])
            if self.has_several_jobs:
                raise RequestError("a call runs one job, but this one expands to several; submit each of them")
            if answer.get("status") == "ok":
                for copy_back in self.payload.copies_back:
                    copy_back()
            return Result(answer)
        finally:
            self.payload.close()


class Submitted(Pending):
    """A request behind a future. `wait` returns once the future is done and its callbacks have run."""

    __slots__ = ("_enqueue", "future")

    def __init__(self, payload: Payload, enqueue: Callable[["Submitted"], None]) -> None:
        super().__init__(payload)
        self._enqueue = enqueue
        self.future: Future[Result] = Future()
        self.future.set_running_or_notify_cancel()

    def end(self, outcome: Answer | ServerError) -> None:
        self.outcome = outcome
        self._enqueue(self)


class Completer:
    """Completes futures on a separate thread, which Ctrl-C cannot interrupt and where callbacks cannot block reads."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Submitted | None] = SimpleQueue()
        self.enqueue = self._queue.put
        self.unfinished: set[Submitted] = set()
        self._thread = threading.Thread(target=self._keep_completing, name="bulkhead futures", daemon=True)
        self._thread.start()

    def in_callback(self) -> bool:
        """Whether the caller is a future's callback, which would deadlock if it waited for another future."""
        return threading.current_thread() is self._thread

    def forget(self, submitted: Submitted) -> None:
        self.unfinished.discard(submitted)
        submitted.release()

    def stop(self) -> None:
        self._queue.put(None)

    def _keep_completing(self) -> None:
        while (submitted := self._queue.get()) is not None:
            if submitted in self.unfinished:
                self._complete(submitted)
            del submitted

    def _complete(self, submitted: Submitted) -> None:
        try:
            result = submitted.take_result()
        except Exception as error:
            submitted.future.set_exception(error)
        else:
            submitted.future.set_result(result)
        finally:
            self.forget(submitted)
