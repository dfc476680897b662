"""The server as a process, and its clients among each other."""

import json
import os
import resource
import signal
import stat

import bulkhead
import pytest
from helpers import command, gate, is_alive, job, memory_file, wait_until

FOUR = {"type": "f32", "shape": 4}


def test_the_socket_is_its_owners_alone_and_goes_with_the_server(server):
    assert stat.S_IMODE(server.path.stat().st_mode) == 0o600
    workers = [event["pid"] for event in server.events("worker_ready")]
    server.stop()
    assert (server.process.returncode, server.path.exists(), any(map(is_alive, workers))) == (143, False, False)


def test_only_a_dead_servers_socket_is_replaced(serve, tmp_path):
    first = serve()
    second = command("serve", "--socket", first.path, "--device", "cpu", cwd=tmp_path)
    assert (second.returncode, "another server" in second.stderr) == (2, True)
    first.kill()
    assert serve(folder=first.folder).connect().ask(job())["status"] == "ok"

    (tmp_path / "notes").write_text("mine")
    for path, cause in (("notes", "is not a socket"), ("x" * 200, "107 bytes"), ("absent/socket", "No such file")):
        refused = command("serve", "--socket", path, "--device", "cpu", cwd=tmp_path)
        assert (refused.returncode, cause in refused.stderr) == (2, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes", "mine")]


def test_its_folder_reads_like_a_batchs(server):
    client = server.connect()
    for line in (job(), job(), {"source": "builtin", "kernel": "null_write"}):
        client.ask(line)
    wait_until(lambda: "3/3 done, 1 failed" in command("status", server.out).stdout)
    summary = server.stop()
    assert "3 jobs in" in summary
    assert "--resume" not in summary
    assert "--only" not in summary
    assert command("report", server.out, "--format", "junit").stdout.count("<testcase") == 3
    assert "unfinished" not in command("report", server.out).stdout

    config = server.folder / "jobs.json"
    config.write_text(json.dumps({"device": "cpu", "jobs": [job()]}))
    for words in (
        ["explain", server.out, "null_write"],
        ["run", config, "--out", server.out, "--resume"],
        ["run", config, "--rerun", server.out],
    ):
        refused = command(*words, cwd=server.folder)
        assert (refused.returncode, "folder of a server" in refused.stderr) == (2, True)


def test_a_flood_from_one_client_does_not_keep_another_waiting(server):
    flooder, other = server.connect(), server.connect()
    other.ask(job())
    flooder.send(gate(server.folder))
    wait_until((server.folder / "entered").exists)
    flooder.ask(job(name="flood", sweep={"i": {"range": 5000}}, acknowledge=True))
    other.ask(job(name="mine", acknowledge=True))
    (server.folder / "open").touch()
    assert other.read()["status"] == "ok"
    names = wait_until(lambda: [r["name"] for r in server.results()] if len(server.results()) == 5003 else None)
    assert names.index("mine") < 8


def test_a_client_that_never_reads_holds_up_only_its_own_jobs(server):
    stalled, other = server.connect(), server.connect()
    stalled.send(job(name="n" * 2000, sweep={"i": {"range": 10_000}}))
    stalled.send(b'{"kernel": "half a li')
    wait_until(lambda: len(server.results()) >= 3500)
    assert {other.ask(job())["status"] for _ in range(200)} == {"ok"}
    assert len(server.results()) < 6000
    assert [stalled.read()["left"] for _ in range(10_000)][-1] == 0


def test_a_client_that_vanishes_costs_only_its_own_jobs_and_buffers(server):
    other = server.connect()
    other.ask(job())
    before = server.descriptors()
    leaver = server.connect()
    leaver.send({"attach": {"x": FOUR | {"descriptor": 0}}, "buffers": {"y": FOUR}}, [memory_file(bytes(16))])
    add_one = job("add_one", {"in": "x"}, {"out": "y"}, {"i32": 4}, name="make")
    assert leaver.ask(add_one | {"keep": {"y": "kept"}})["status"] == "ok"
    readers = job("add_one", {"in": "make.y"}, {"out": "y"}, {"i32": 4})
    waiting = job(after=["gate"], sweep={"i": {"range": 1000}})
    leaver.send({"jobs": [add_one, gate(server.folder), waiting, readers]})
    wait_until((server.folder / "entered").exists)
    other.send(job())
    leaver.close()

    assert other.read()["status"] == "ok"
    ended = wait_until(lambda: [result for result in server.results() if result["id"] == "gate"])[0]
    assert (ended["status"], ended["error"]["name"]) == ("timeout", "CLIENT_LEFT")
    wait_until(lambda: len(server.events("worker_ready")) == 4 and server.descriptors() == before)


def test_a_vanished_clients_compiles_are_given_up(server):
    leaver = server.connect()
    slow = job(code="#include <regex>\n__global__ void nothing() {}", defines=["i"], sweep={"i": {"range": 250}})
    leaver.ask(slow | {"acknowledge": True})
    leaver.close()
    wait_until(lambda: len(server.results()) == 250 and not server.compilers(), seconds=30)
    assert server.results()[-1]["error"]["name"] == "CLIENT_LEFT"


def test_one_client_cannot_take_every_descriptor(server):
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (512, 512))
    greedy, file = server.connect(), memory_file(bytes(16))
    lines = ({"attach": {f"x{i}": FOUR | {"descriptor": 0}}, "acknowledge": True} for i in range(300))
    answers = [greedy.ask(line, [file]) for line in lines]
    assert "named buffers for one client" in answers[-1]["error"]["message"]
    assert "server" in server.connect().ask({"attach": {"x": FOUR | {"descriptor": 0}}, "acknowledge": True}, [file])


def test_a_compiler_that_is_signalled_from_outside_is_not_the_jobs_verdict(server):
    client = server.connect()
    client.send(job(code="#include <regex>\n__global__ void nothing() {}"))
    os.kill(wait_until(server.compilers)[0], signal.SIGTERM)
    assert client.read()["status"] == "ok"


def test_modules_that_no_job_uses_are_forgotten_and_come_back(server):
    client = server.connect()
    line = {"source": "builtin", "kernel": "spin", "grid": 1, "block": 1, "args": [{"i32": 0}]}
    # The time limit makes each a module of its own, and they share one entry in the cache.
    client.ask(line)
    client.send(line | {"compile_timeout": "100 + i", "sweep": {"i": {"range": 4200}}})
    assert {client.read()["status"] for _ in range(4200)} == {"ok"}
    assert client.ask(line)["status"] == "ok"
    assert not server.events("worker_died")


def test_clients_past_the_limit_are_told_so(server):
    clients = [server.connect() for _ in range(257)]
    assert clients[-1].read()["error"]["name"] == "SERVER_FULL"
    with pytest.raises(bulkhead.ServerError, match="256 clients"):
        bulkhead.Runner(socket=server.path)
    assert clients[-2].ask(job())["status"] == "ok"
