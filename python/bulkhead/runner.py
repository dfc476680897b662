"""The entry point: runs jobs on a server."""

import contextlib
import itertools
import os
import weakref
from collections import deque
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

from bulkhead.arrays import Payload, array_of, describe
from bulkhead.channel import Channel
from bulkhead.errors import ServerError
from bulkhead.job import JobWriter, encode, reads_files
from bulkhead.pending import Pending, Submitted
from bulkhead.resident import Resident
from bulkhead.result import Result
from bulkhead.server import Server, StrPath, connect

# Each unfinished job with arrays holds copies of them and a file descriptor.
_MOST_JOBS_WITH_ARRAYS = 64


def _shut_down(channel: Channel, server: Server | None, owner: int) -> None:
    if os.getpid() == owner:
        channel.close()
        if server is not None:
            server.stop()


class Runner:
    """Connects to the server at `socket`, or starts one with the other options. Threads may share it."""

    def __init__(
        self,
        *,
        socket: StrPath | None = None,
        device: str | None = None,
        lanes: int | None = None,
        spares: int | None = None,
        out: StrPath | None = None,
        program: StrPath | None = None,
    ) -> None:
        given = {"device": device, "lanes": lanes, "spares": spares, "out": out and os.fspath(out)}
        options = {name: value for name, value in given.items() if value is not None}
        if socket is not None and (options or program):
            raise ValueError("`socket` cannot be combined with other options: that server has chosen its own")
        self._pid = os.getpid()
        self._channel, server = self._open(socket, program, options)
        self._finalizer = weakref.finalize(self, _shut_down, self._channel, server, self._pid)
        self._completer = self._channel.completer
        self._put_numbers = itertools.count()
        self._names_to_free: deque[str] = deque()
        self._with_arrays: deque[Submitted] = deque()
        try:
            about = self._request({"acknowledge": True}, Payload()).line["server"]
        except BaseException:
            self._finalizer()
            raise
        self.folder = Path(about["folder"])
        self.devices: list[str] = about["devices"]

    @staticmethod
    def _open(
        socket: StrPath | None, program: StrPath | None, options: dict[str, Any]
    ) -> tuple[Channel, Server | None]:
        if socket is not None:
            return Channel(connect(socket), lambda: "the server has closed the connection"), None
        server = Server(program, options)
        try:
            return Channel(server.connect(), server.why_ended), server
        except BaseException:
            server.stop()
            raise

    def run(self, **job: Any) -> Result:
        """Runs a job and waits for it. The keywords are a config's job keys. Outputs change only if the job is `ok`."""
        return self._request(job, self._pack(job, snapshot=False))

    def submit(self, **job: Any) -> Future[Result]:
        """Like `run`, but returns at once. Inputs are copied first; outputs are written before the future is done."""
        self._limit_jobs_with_arrays()
        submitted = Submitted(self._pack(job, snapshot=True), self._completer.enqueue)
        try:
            self._completer.unfinished.add(submitted)
            self._send(job, submitted)
        except BaseException:
            self._completer.forget(submitted)
            raise
        finally:
            self._channel.read_in_background()
        if "attach" in job or "return" in job:
            self._with_arrays.append(submitted)
        if reads_files(job):
            # The server must have seen the files as they are now, so that it can tell if the caller rewrites them.
            self._request({"acknowledge": True}, Payload())
        return submitted.future

    def put(self, array: object) -> Resident:
        """Copies an array to the server once, to be the input of any number of jobs."""
        payload = Payload()
        name = f"put {next(self._put_numbers)}"
        found = array_of(array)
        key, declaration = describe(found, payload, snapshot=True)
        held = list(payload.held)
        self._request({key: {name: declaration}, "acknowledge": True}, payload)
        return Resident(name, found.shape, held, self, self._forget)

    def close(self, wait: bool = True) -> None:
        """Without `wait`, the futures of unfinished jobs get a ServerError."""
        try:
            if wait and os.getpid() == self._pid and not self._completer.in_callback():
                self._channel.read_in_background()
                # Callbacks may submit more.
                while unfinished := list(self._completer.unfinished):
                    for submitted in unfinished:
                        submitted.wait()
        finally:
            self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close(wait=error_type is None)

    def _pack(self, job: dict[str, Any], snapshot: bool) -> Payload:
        payload = Payload()
        JobWriter(job, payload, self, snapshot).write()
        folder = job.get("folder")
        job["folder"] = os.getcwd() if folder is None else str(Path(folder).absolute())  # noqa: PTH109
        return payload

    def _limit_jobs_with_arrays(self) -> None:
        with contextlib.suppress(IndexError):  # Another thread has made room.
            while len(self._with_arrays) >= _MOST_JOBS_WITH_ARRAYS:
                if self._completer.in_callback() and not self._with_arrays[0].released:
                    return
                self._with_arrays.popleft().wait()

    def _request(self, line: dict[str, Any], payload: Payload) -> Result:
        pending = Pending(payload)
        self._send(line, pending)
        self._channel.wait(pending)
        return pending.take_result()

    def _send(self, line: dict[str, Any], pending: Pending) -> None:
        if os.getpid() != self._pid:
            raise ServerError("a runner cannot be used after a fork; make another in this process")
        if self._names_to_free:
            self._free_names()
        self._channel.send(encode(line), pending)

    def _forget(self, name: str, at_once: bool) -> None:
        """`at_once` is false when the garbage collector calls, because another line may be half sent."""
        self._names_to_free.append(name)
        if at_once:
            with contextlib.suppress(ServerError):
                self._free_names()

    def _free_names(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._channel.send(encode({"buffers": {self._names_to_free.popleft(): None}}))
