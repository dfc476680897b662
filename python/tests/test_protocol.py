"""What one client sends to `bulkhead serve`, and gets back."""

import json
import os
import random
import socket
import subprocess

import numpy as np
import pytest
from helpers import CODE, job, memory_file, wait_until

FOUR = {"type": "f32", "shape": 4}


def add_one(x, **keys):
    return job("add_one", {"in": x}, {"out": "y"}, {"i32": 4}, buffers={"y": FOUR}) | keys


def test_an_answer_is_the_line_in_the_folder_and_a_count(server):
    answer = server.connect().ask(job(name="first"))
    assert (answer["id"], answer["status"], answer["client"], answer["request"]) == ("first", "ok", 1, 1)
    assert answer.pop("left") == 0
    assert wait_until(server.results) == [answer]


def test_a_line_may_be_a_batch_whose_jobs_need_each_other(server):
    client = server.connect()
    client.ask(job())
    make = add_one("x", name="make", buffers={"x": FOUR | {"fill": "n"}, "y": FOUR})
    use = add_one("make.y", name="use", expect={"y": {"fill": "n + 2"}}, sweep={"i": {"range": 600}})
    client.send({"vars": {"n": 5}, "jobs": [use, make, job(name="last", after=["use"])]})
    answers = [client.read() for _ in range(602)]
    assert {(answer["status"], answer["request"]) for answer in answers} == {("ok", 2)}
    assert [answer["left"] for answer in answers] == list(range(601, -1, -1))
    assert (answers[0]["id"], answers[-1]["id"]) == ("make", "last")


def test_a_fault_costs_its_own_job_alone(server):
    client = server.connect()
    for line in (job(), {"source": "builtin", "kernel": "null_write"}, job()):
        client.send(line)
    statuses = {answer["request"]: answer["status"] for answer in (client.read() for _ in range(3))}
    assert statuses == {1: "ok", 2: "fault", 3: "ok"}


def test_buffers_last_for_their_connection_until_they_are_removed(server):
    client, other = server.connect(), server.connect()
    client.send({"buffers": {"x": FOUR | {"values": [1, 2, 3, 4]}}})
    assert client.ask(add_one("x", expect={"y": {"values": [2, 3, 4, 5]}}))["status"] == "ok"
    assert "there is no buffer 'x'" in other.ask(add_one("x"))["error"]["message"]
    client.send(add_one("x", expect={"y": {"values": [2, 3, 4, 5]}}))
    client.send({"buffers": {"x": None}})
    assert client.read()["status"] == "ok"
    assert "there is no buffer 'x'" in client.ask(add_one("x"))["error"]["message"]


def test_a_kept_output_feeds_later_lines_without_waiting_for_its_answer(server):
    client = server.connect()
    client.send({"buffers": {"sum": FOUR | {"fill": 0}}})
    for step in range(1, 101):
        client.send(add_one("sum", keep={"y": "sum"}, expect={"y": {"fill": step}}))
    assert {client.read()["status"] for _ in range(100)} == {"ok"}
    assert client.ask(add_one("sum", keep={"y": "sum"}, expect={"y": {"fill": 0}}))["status"] == "mismatch"
    assert client.ask(add_one("sum"))["status"] == "skipped"


def test_a_file_is_attached_and_written_back_only_for_an_ok_job(server):
    client = server.connect()
    file = memory_file(np.arange(12, dtype=np.float32).tobytes())
    places = {"attach": {"x": FOUR | {"descriptor": 0, "offset": 16}}, "return": {"y": {"descriptor": 0, "offset": 32}}}
    assert client.ask(add_one("x", expect={"y": "x"}) | places, [file])["status"] == "mismatch"
    assert np.frombuffer(os.pread(file, 48, 0), np.float32).tolist() == list(range(12))
    assert client.ask(add_one("x") | places, [file])["status"] == "ok"
    assert np.frombuffer(os.pread(file, 48, 0), np.float32).tolist() == [*range(8), 5, 6, 7, 8]


def test_descriptors_stay_with_their_own_line_however_it_is_cut(server):
    client = server.connect()
    chance = random.Random(1)
    for value in range(200):
        line = add_one("x", attach={"x": FOUR | {"descriptor": 0}}, expect={"y": {"fill": value + 1}})
        data = json.dumps(line).encode() + b" " * chance.choice([0, 100_000]) + b"\n"
        cut = chance.randrange(1, len(data) + 1)
        file = memory_file(np.full(4, value, np.float32).tobytes())
        client.send(data[:cut], [file])
        client.send(data[cut:] + b"\n" * chance.randrange(3))
        os.close(file)
    assert {client.read().get("status") for _ in range(200)} == {"ok"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{nonsense\n", "not valid JSON at byte"),
        (b'{"kernel": "\xff"}\n', "not valid JSON"),
        (b'{"kernel": "a"}\0\n', "zero byte"),
        (b'{"grid": 1e999}\n', "number overflow"),
        (b"[1]\n", "must be a JSON object"),
        (b"{}\n", "asks for nothing"),
        (b'{"grid": 1, "grid": 2}\n', "'grid' is repeated"),
        (b'{"args": ' + b"[" * 100_000 + b"\n", "limit of 64 levels"),
        (job(timeuot=1), "did you mean 'timeout'"),
        (job("nothing", {"i32": 1}, {"i32": 1.5}), "args[1].i32: "),
        ({"jobs": [job(), job(name="b", block=0)]}, "jobs[1].block: "),
        (job(lane=1), "there is no lane 1"),
        (job(lanes=2), "is chosen when the server starts"),
        (job(sweep={"i": {"range": 100_001}}), "limit of 100000 jobs"),
        (job(folder="here"), "absolute path"),
        ({"defaults": {"grid": 1}}, "jobs of its own line"),
        ({"buffers": {"x": {"file": "absent.npy"}}}, "no such file"),
        ({"attach": {"x": FOUR | {"descriptor": 0}}}, "there is no descriptor 0"),
        ({"attach": {"x": FOUR | {"cuda_ipc": "00"}}}, "128 hexadecimal digits"),
        (job(keep={"y": "z"}), "not an out or inout buffer"),
        (job(keep={"y": "z"}, sweep={"i": [1, 2]}), "a line with one job"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_gets_its_cause_and_the_next_is_served(server, line, cause):
    client = server.connect()
    refusal = client.ask(line)
    assert (refusal["request"], refusal["error"]["name"], refusal["left"]) == (1, "BAD_REQUEST", 0)
    assert cause in refusal["error"]["message"]
    assert client.ask({"acknowledge": True})["request"] == 2


def test_a_short_file_and_a_pipe_are_refused(server):
    client = server.connect()
    line = {"attach": {"x": FOUR | {"descriptor": 0}}}
    assert "has 3 bytes" in client.ask(line, [memory_file(b"abc")])["error"]["message"]
    assert "not a regular file" in client.ask(line, [os.pipe()[0]])["error"]["message"]


def test_an_oversized_line_gets_one_error_and_is_passed_over(server):
    client = server.connect()
    assert client.ask(b"x" * (14 << 20))["error"]["name"] == "LINE_TOO_LONG"
    client.send(b"x\n")
    answer = client.ask(job())
    assert (answer["request"], answer["status"]) == (2, "ok")


def test_mangled_lines_each_get_one_last_answer(server):
    client = server.connect()
    chance = random.Random(2)
    sound = json.dumps(
        add_one("x", code=None, source="builtin", kernel="saxpy", buffers={"x": FOUR | {"fill": 1}, "y": FOUR})
    ).encode()
    for number in range(1, 1001):
        line = bytearray(sound)
        for _ in range(chance.randrange(1, 4)):
            at = chance.randrange(len(line))
            line[at : at + chance.randrange(3)] = chance.choice([b"", b"-", b"[]", b"{}", b'"', b"$", b"null", b"\xc3"])
        assert client.ask(bytes(line) + b"\n")["request"] == number


def test_a_client_that_has_finished_writing_still_gets_its_answers(server):
    client = server.connect()
    client.send(json.dumps(job()).encode())
    client.socket.shutdown(socket.SHUT_WR)
    assert client.read()["status"] == "ok"
    assert client.read() is None


def test_a_rewritten_source_header_or_input_is_read_afresh(server):
    client = server.connect()
    line = job("add_one", {"in": "x"}, {"out": "y"}, {"i32": 4}, code=None, source="k.cu")
    line["buffers"] = {"x": FOUR | {"file": "x.raw"}, "y": FOUR}

    def gives(value):
        return client.ask(line | {"expect": {"y": {"fill": value}}})["status"]

    (server.folder / "k.cu").write_text('#include "step.h"\n' + CODE.replace("+ 1", "+ STEP"))
    np.full(4, 10, np.float32).tofile(server.folder / "x.raw")
    assert gives(11) == "compile_error"
    (server.folder / "step.h").write_text("#define STEP 1\n")
    assert gives(11) == "ok"
    (server.folder / "step.h").write_text("#define STEP 2\n")
    assert gives(12) == "ok"
    (server.folder / "k.cu").write_text('#include "step.h"\n' + CODE.replace("+ 1", "- STEP"))
    assert gives(8) == "ok"
    np.full(4, 20, np.float32).tofile(server.folder / "x.raw")
    assert gives(18) == "ok"
    (server.folder / "k.cu").write_text('#define HEADER "step.h"\n#include HEADER\n' + CODE.replace("+ 1", "+ STEP"))
    assert gives(22) == "ok"
    (server.folder / "step.h").write_text("#define STEP 3\n")
    assert gives(23) == "ok"


def test_large_sources_of_one_size_and_age_are_told_apart(server):
    client = server.connect()
    paths = [server.folder / "1.cu", server.folder / "2.cu"]
    for path in paths:
        path.write_text(f"// {'x' * 300_000}\n" + CODE.replace("+ 1", f"+ {path.stem}"))
    for _ in range(1000):
        for path in paths:
            os.utime(path, ns=(10**18, 10**18))
        if paths[0].stat().st_ctime_ns == paths[1].stat().st_ctime_ns:
            break
    line = job("add_one", {"in": "x"}, {"out": "y"}, {"i32": 4}, code=None, source="k.cu")
    line |= {"buffers": {"x": FOUR | {"fill": 10}, "y": FOUR}, "expect": {"y": {"fill": 11}}}
    for path, status in zip(paths, ("ok", "mismatch"), strict=True):
        (server.folder / "k.cu").unlink(missing_ok=True)
        (server.folder / "k.cu").symlink_to(path)
        assert client.ask(line)["status"] == status


def test_a_rebuilt_library_is_linked_afresh(server):
    client = server.connect()
    code = "int value(); void fetch(int* y) { *y = value(); }"
    line = {"code": code, "function": "fetch", "host": True, "libs": ["value.o"], "args": [{"out": "y"}]}
    for value in (1, 2):
        command = ["g++", "-fPIC", "-c", "-xc++", "-", "-o", server.folder / "value.o"]
        subprocess.run(command, input=f"int value() {{ return {value}; }}", text=True, check=True)
        wanted = {"buffers": {"y": {"type": "i32", "shape": 1}}, "expect": {"y": {"fill": value}}}
        assert client.ask(line | wanted)["status"] == "ok"


def test_a_saved_file_is_whole_before_its_answer_and_no_save_can_end_the_server(server):
    client = server.connect()
    client.send({"buffers": {"x": FOUR | {"fill": "iota"}}})
    assert "no lane 9" in client.ask(add_one("x", save={"y": "a"}, lane=9))["error"]["message"]
    assert client.ask(add_one("x", save={"y": "a/y.npy"}))["saved"] == ["a/y.npy"]
    assert np.load(server.out / "outputs/a/y.npy").tolist() == [1, 2, 3, 4]
    for path in ("a", "a/y.npy/z", "/".join(["d" * 200] * 25)):
        assert "cannot save" in client.ask(add_one("x", save={"y": path}))["error"]["message"]
