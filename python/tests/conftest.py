import os
from pathlib import Path

import bulkhead
import pytest
from helpers import Served, needs_for_gpu


def start_runner(device):
    if device != "cpu":
        needs_for_gpu(Path("/dev/nvidiactl").exists(), "a GPU")
    return bulkhead.Runner(device=device)


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    os.environ.setdefault("BULKHEAD_BIN", str(Path(__file__).resolve().parents[2] / "build/bin/bulkhead"))
    os.environ["BULKHEAD_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", params=["cpu", "cuda:0"])
def runner(request):
    with start_runner(request.param) as started:
        yield started


@pytest.fixture(scope="session", params=["cuda:0"])
def gpu_runner(request):
    with start_runner(request.param) as started:
        yield started


@pytest.fixture
def serve(tmp_path_factory):
    servers = []

    def start(*options, folder=None):
        servers.append(Served(folder or tmp_path_factory.mktemp("s"), *options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def server(serve):
    return serve()
