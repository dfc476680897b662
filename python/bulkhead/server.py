"""Starts a private `bulkhead serve`. It exits when its standard input closes, and so when this process ends."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from bulkhead.errors import ServerError

StrPath = str | os.PathLike[str]

_LONGEST_FOLDER = 70  # A socket's whole path has at most 107 bytes.
_TIMEOUT_SECONDS = 30


def connect(path: StrPath) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(None)
        connection.connect(os.fspath(path))
    except OSError as error:
        connection.close()
        raise ServerError(f"cannot connect to {os.fspath(path)}: {error.strerror or error}") from error
    return connection


def _find_program(given: StrPath | None) -> str:
    named = given or os.environ.get("BULKHEAD_BIN")
    in_checkout = Path(__file__).resolve().parents[2] / "build/bin/bulkhead"
    found = shutil.which(named) if named else shutil.which("bulkhead") or shutil.which(in_checkout)
    if found is None:
        raise ServerError(f"cannot find the program {named or 'bulkhead'}; put it on PATH, or name it in BULKHEAD_BIN")
    return os.fspath(found)


class Server:
    def __init__(self, program: StrPath | None, options: Mapping[str, object]) -> None:
        command = [_find_program(program), "serve", "--until-eof"]
        parent = tempfile.gettempdir()
        self._folder = Path(
            tempfile.mkdtemp(prefix="bulkhead-", dir=parent if len(os.fsencode(parent)) <= _LONGEST_FOLDER else "/tmp")
        )
        chosen = {"socket": self._folder / "socket", "out": self._folder / "run", **options}
        command += [f"--{name}={value}" for name, value in chosen.items()]
        # Unlike a pipe, a socket can be shut while forked children still hold it.
        self._stdin, theirs = socket.socketpair()
        with theirs, (self._folder / "log").open("wb") as log:
            # In a session of its own, so that Ctrl-C interrupts the caller and not the server.
            self._process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, stderr=log, start_new_session=True
            )

    def connect(self) -> socket.socket:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(ServerError):
                return connect(self._folder / "socket")
            time.sleep(0.002)
        raise ServerError(self.why_ended())

    def why_ended(self) -> str:
        try:
            status = self._process.wait(_TIMEOUT_SECONDS / 2)
            last_lines = (self._folder / "log").read_text(errors="replace").splitlines()[-2:]
        except (OSError, subprocess.TimeoutExpired):
            return "the server does not answer"
        if status < 0:
            return f"the server was killed by signal {-status}"
        return "\n".join([f"the server ended with status {status}:", *last_lines])

    def stop(self) -> None:
        with self._stdin, contextlib.suppress(OSError):
            self._stdin.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
