"""Kernels, and a server with clients that speak its protocol by hand."""

import contextlib
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import pytest

CODE = """
__global__ void nothing() {}
__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void copy_bytes(const char* from, char* to, long long n) {
  for (long long i = 0; i < n; ++i) to[i] = from[i];
}
__global__ void add_one(const float* x, float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] = x[i] + 1;
}
__global__ void poke(float* y, long long index) {
  y[0] = 7;
  y[index] = 7;
}
__global__ void widen(double* y, signed char a, unsigned long long b, float c, double d, bool e, const void* f) {
  const double all[] = {double(a), double(b), double(c), d, double(e), double(f == nullptr)};
  for (int i = 0; i < 6; ++i) y[i] = all[i];
}
struct Span { short count; float* data; };
__global__ void paint(Span span, const float* value) {
  for (int i = 0; i < span.count; ++i) span.data[i] = *value;
}
"""

# A host function that waits until a file exists, and notes that it has begun.
GATE = """
#include <stdio.h>
#include <unistd.h>
void gate() {
  fclose(fopen(FOLDER "/entered", "w"));
  for (int i = 0; i < 25000 && access(FOLDER "/open", F_OK) != 0; ++i) usleep(1000);
}
"""


def needs_for_gpu(present, what):
    """Ends a test whose machine lacks a GPU or a GPU library: as skipped, or with BULKHEAD_REQUIRE_GPU=1 as failed."""
    if present:
        return
    if os.environ.get("BULKHEAD_REQUIRE_GPU") == "1":
        pytest.fail(f"BULKHEAD_REQUIRE_GPU is set, and this needs {what}")
    pytest.skip(f"this needs {what}")


def job(kernel="nothing", *args, **keys):
    return {"code": CODE, "kernel": kernel, "grid": 1, "block": 1, "args": list(args)} | keys


def gate(folder, **keys):
    return {"code": GATE, "function": "gate", "host": True, "defines": {"FOLDER": json.dumps(str(folder))}} | keys


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.005)
    return found


def memory_file(data):
    file = os.memfd_create("test")
    os.write(file, data)
    return file


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def lines_of(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def command(*words, **options):
    words = [os.environ["BULKHEAD_BIN"], *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True, timeout=120, check=False, **options)


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.socket.settimeout(120)
        self._lines = self.socket.makefile("rb")

    def send(self, line, files=()):
        data = line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n"
        sent = socket.send_fds(self.socket, [data], files) if files else 0
        self.socket.sendall(data[sent:])

    def read(self):
        line = self._lines.readline()
        return json.loads(line) if line else None

    def ask(self, line, files=()):
        self.send(line, files)
        return self.read()

    def close(self):
        self._lines.close()
        self.socket.close()


class Served:
    def __init__(self, folder, *options):
        self.folder, self.path = folder, folder / "socket"
        self.out = folder / f"run{len(list(folder.glob('run*')))}"
        words = [os.environ["BULKHEAD_BIN"], "serve", "--socket", self.path, "--device", "cpu", "--out", self.out]
        self.process = subprocess.Popen([*words, *options], cwd=folder, stdout=subprocess.PIPE, text=True)
        self._clients = []
        wait_until(lambda: self.process.poll() is not None or len(self.events("worker_ready")) >= 3)

    def connect(self):
        self._clients.append(Client(self.path))
        return self._clients[-1]

    def results(self):
        return lines_of(self.out / "results.jsonl")

    def events(self, kind):
        return [event for event in lines_of(self.out / "events.jsonl") if event["event"] == kind]

    def descriptors(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def compilers(self):
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                name, _, rest = stat.read_text().rpartition(") ")
                if "(bulkhead-comp" in name and int(rest.split()[1]) == self.process.pid:
                    found.append(int(stat.parent.name))
        return found

    def stop(self):
        self.process.terminate()
        return self.process.communicate(timeout=60)[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        for client in self._clients:
            client.close()
