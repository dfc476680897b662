"""The connection to a server: sends request lines, and routes each answer to the caller that waits for it."""

import array
import contextlib
import json
import os
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from bulkhead.errors import ServerError
from bulkhead.pending import Completer, Pending

# Waking from sleep takes longer than a small job does, but spinning pays only if the server has cores of its own.
_SPIN_SECONDS = 200e-6 if len(os.sched_getaffinity(0)) >= 4 else 0
# While jobs are submitted rapidly, answers are read in batches, because passing the GIL around is costly.
_BATCH_SECONDS = 500e-6
_READ_BYTES = 1 << 16
_decode = json.JSONDecoder().raw_decode


class Channel:
    """A thread that waits for an answer reads the socket itself unless another is reading. That saves a wake-up."""

    def __init__(self, connection: socket.socket, why_ended: Callable[[], str]) -> None:
        self._socket = connection
        self._why_ended = why_ended
        self._close_reason: str | None = None
        self._pending: dict[int, Pending] = {}
        self.completer = Completer()

        self._sending = threading.Lock()
        self._lines_sent = 0
        self._unsent = b""

        self._reading = threading.Lock()
        self._poll = select.poll()
        self._poll.register(connection, select.POLLIN)
        self._chunks: list[bytes] = []
        self._answers: deque[dict[str, Any]] = deque()
        # Not an Event, whose lock a KeyboardInterrupt can leave held.
        self._wake_reader: SimpleQueue[None] = SimpleQueue()
        self._reader_awake = False
        threading.Thread(target=self._keep_reading, name="bulkhead", daemon=True).start()

    def send(self, line: bytes, pending: Pending | None = None) -> None:
        """The caller must then call `wait` or `read_in_background`."""
        file = None if pending is None else pending.payload.file
        rights = [] if file is None else [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [file]))]
        try:
            with self._sending:
                if self._close_reason is not None:
                    raise ServerError(self._close_reason)
                self._send_rest()
                self._send_start(line, rights, pending)
                self._send_rest()
        except ConnectionError as error:
            raise ServerError(self._reason_for_closing()) from error

    def _reason_for_closing(self) -> str:
        """A server that refuses a connection says why before it closes it."""
        with self._reading:
            if self._close_reason is None:
                self._read(0)
        return self._close_reason or self._why_ended()

    # Answers are matched to lines by count, so KeyboardInterrupt must not come between a send and recording how much
    # was sent. `extend(map(...))` stores the result before Python checks for signals.
    def _send_start(self, line: bytes, rights: list[Any], pending: Pending | None) -> None:
        number = self._lines_sent + 1
        sent: list[int] = []
        try:
            if pending is not None:
                self._pending[number] = pending
            sent.extend(map(self._socket.sendmsg, [[line]], [rights], [socket.MSG_NOSIGNAL]))
        finally:
            if sent:
                self._lines_sent, self._unsent = number, line[sent[0] :]
            else:
                self._pending.pop(number, None)

    def _send_rest(self) -> None:
        while self._unsent:
            sent: list[int] = []
            try:
                sent.extend(map(self._socket.send, [self._unsent], [socket.MSG_NOSIGNAL]))
            finally:
                self._unsent = self._unsent[sent[0] if sent else 0 :]

    def read_in_background(self) -> None:
        if not self._reader_awake:
            self._wake_reader.put(None)

    def wait(self, pending: Pending) -> None:
        reads: list[bool] = []
        try:
            reads.extend(map(self._reading.acquire, [False]))
            while reads[0] and pending.outcome is None:
                self._read(_SPIN_SECONDS)
        finally:
            if reads and reads[0]:
                self._reading.release()
            if self._pending:
                self.read_in_background()
        if not reads[0]:
            pending.wait()

    def close(self) -> None:
        self._close_reason = self._close_reason or "the runner has been closed"
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._wake_reader.put(None)

    def _keep_reading(self) -> None:
        lines_seen = 0
        while self._close_reason is None:
            if not self._pending:
                self._wake_reader.get()
            self._reader_awake = True
            while self._pending:
                with self._reading:
                    if self._pending:
                        self._read(0)
                rapid, lines_seen = self._lines_sent > lines_seen + 1, self._lines_sent
                if rapid:
                    time.sleep(_BATCH_SECONDS)
            self._reader_awake = False
        with self._reading:
            self._end()
            self._socket.close()
        self.completer.stop()

    def _read(self, spin_seconds: float) -> None:
        """Handles at least one answer, or the end. An answer is dequeued last, so that Ctrl-C cannot lose it."""
        if not self._answers:
            self._receive(spin_seconds)
        while self._answers:
            answer = self._answers[0]
            number = answer["request"]
            if number == 0:
                self._close_reason = answer["error"]["message"]
            pending = self._pending.get(number)
            if pending is not None and answer["left"] == 0:
                pending.end(answer)
                del self._pending[number]
            elif pending is not None and "status" in answer:
                pending.has_several_jobs = True
            self._answers.popleft()

    def _receive(self, spin_seconds: float) -> None:
        try:
            if spin_seconds and self._close_reason is None:
                until = time.monotonic() + spin_seconds
                while not self._poll.poll(0) and time.monotonic() < until:
                    pass
            self._chunks.extend(map(self._socket.recv, [_READ_BYTES]))
        except OSError:
            self._chunks.append(b"")
        ended = not self._chunks[-1]
        whole, _, rest = b"".join(self._chunks).rpartition(b"\n")
        self._chunks, self._answers = [rest], deque(_decode("[" + whole.decode().replace("\n", ",") + "]")[0])
        if ended and not whole:
            self._end()

    def _end(self) -> None:
        self._close_reason = self._close_reason or self._why_ended()
        with self._sending:
            unanswered, self._pending = self._pending, {}
        for pending in unanswered.values():
            pending.end(ServerError(self._close_reason))
        self._wake_reader.put(None)
