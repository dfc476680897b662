"""The Python API, with arrays on the host."""

import concurrent.futures
import contextlib
import gc
import itertools
import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import bulkhead
import numpy as np
import pytest
from bulkhead import In, InOut, Out
from helpers import CODE, gate, is_alive, job, lines_of, wait_until


def saxpy(x, y):
    arguments = [np.int32(y.size), np.float32(2), In(x), InOut(y)]
    return {"code": CODE, "kernel": "saxpy", "total_threads": y.size, "block": 256, "args": arguments}


def copy(source, target):
    return job("copy_bytes", In(source), Out(target), np.int64(target.nbytes))


def supervisor_of(runner):
    return wait_until(lambda: lines_of(runner.folder / "events.jsonl"))[0]["pid"]


def test_an_ok_job_writes_its_output(runner):
    x, y = np.arange(2_000_000, dtype=np.float32), np.ones(2_000_000, np.float32)
    result = runner.run(**saxpy(x, y))
    assert (result.status, result.ok, result.error, result.timing) == ("ok", True, None, None)
    np.testing.assert_array_equal(y, 2 * x + 1)


@pytest.mark.parametrize("index", [4, 1 << 28])
def test_a_job_that_is_not_ok_leaves_its_arrays_alone(runner, index):
    y = np.ones(4, np.float32)
    assert runner.run(**job("poke", InOut(y), np.int64(index))).status == "fault"
    assert y.tolist() == [1, 1, 1, 1]
    assert runner.run(**job("poke", InOut(y), np.int64(3))).ok
    assert y.tolist() == [7, 1, 1, 7]


def test_an_output_is_held_to_what_is_expected(runner):
    x, y = np.zeros(3, np.float32), np.zeros(3, np.float32)
    wanted = np.array([1, 1.25, 1], np.float32)
    line = job("add_one", In(x), Out(y, name="y", expect=wanted), np.int32(3))
    result = runner.run(**line)
    assert (result.status, result.error.buffer, result.error.index, y.any()) == ("mismatch", "y", 1, False)
    result = runner.run(**line, tolerance={"atol": 0.5}, benchmark={"samples": 5})
    assert (result.status, result.timing.samples, y.tolist()) == ("ok", 5, [1, 1, 1])


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f2", "f8", "?", ">f4"])
def test_arrays_of_any_type_and_layout_cross_by_value(runner, dtype):
    source = (np.arange(24) % 5).astype(dtype).reshape(4, 6).T[::-1]
    whole = np.zeros((6, 8), dtype)
    assert runner.run(**copy(source, whole[:, ::2])).ok
    np.testing.assert_array_equal(whole[:, ::2], source)
    assert not whole[:, 1::2].any()


def test_empty_and_dimensionless_arrays_cross(runner):
    assert runner.run(**copy(np.zeros((0, 3)), np.zeros(0))).ok
    target = np.array(0.0)
    assert runner.run(**copy(np.array(2.5), target)).ok
    assert target == 2.5


def test_scalars_keep_their_type_and_value(runner):
    y = np.zeros(6)
    scalars = np.int8(-128), np.uint64(2**64 - 1), np.float32(1e-40), np.float64("-inf"), True, None
    assert runner.run(**job("widen", Out(y), *scalars)).ok
    assert y.tolist() == [-128, 2.0**64, float(np.float32(1e-40)), -np.inf, 1, 1]


def test_steps_structs_and_scratch_share_their_buffers(runner):
    y, z, seed = np.zeros(3, np.float32), np.zeros(3, np.float32), bulkhead.Scratch(1, np.float32, fill=4)
    paint = {"kernel": "paint", "args": [bulkhead.Struct(np.int16(3), Out(y)), seed]}
    add_one = {"kernel": "add_one", "args": [In(y), Out(z), np.int32(3)]}
    assert runner.run(code=CODE, grid=1, block=1, steps=[paint, add_one]).ok
    assert (y.tolist(), z.tolist()) == ([4, 4, 4], [5, 5, 5])


def test_an_array_that_one_step_updates_is_the_buffer_that_the_next_writes(runner):
    y = np.ones(3, np.float32)
    steps = [{"args": [InOut(y), np.int64(0)]}, {"args": [Out(y), np.int64(2)]}]
    assert (runner.run(**job("poke", steps=steps)).status, y.tolist()) == ("ok", [7, 1, 7])


def test_arrays_from_a_generator_stay_apart(runner):
    code = "__global__ void k(int* a, int* b, int* c, int* d, int* y) { *y = *a * 1000 + *b * 100 + *c * 10 + *d; }"
    y = np.zeros(1, np.int32)
    arguments = itertools.chain((In(np.full(1, i, np.int32)) for i in (1, 2, 3, 4)), [Out(y)])
    assert (runner.run(**job("k", code=code, args=arguments)).status, y[0]) == ("ok", 1234)


def test_a_source_that_is_rewritten_too_soon_is_never_taken_for_the_old_one(runner, tmp_path):
    outputs, futures = np.zeros((6, 1), np.int32), []
    for value, y in enumerate(outputs, 1):
        (tmp_path / "k.cu").write_text(f"__global__ void k(int* y) {{ *y = {value}; }}")
        futures.append(runner.submit(**job("k", Out(y), code=None, source=tmp_path / "k.cu")))
    for value, (future, y) in enumerate(zip(futures, outputs, strict=True), 1):
        assert y[0] == value if future.result().ok else future.result().error.name == "SOURCE_CHANGED"
    assert futures[-1].result().ok


def test_a_source_is_found_from_the_callers_folder(runner, tmp_path, monkeypatch):
    code = '__constant__ int k; __global__ void say(int* y) { *y = k; printf("hello"); }'
    (tmp_path / "$a é.cu").write_text(code)
    monkeypatch.chdir(tmp_path)
    y = np.zeros(1, np.int32)
    keys = {"code": None, "source": Path("$a é.cu"), "symbols": {"k": np.array([9], np.int32)}}
    assert (runner.run(**job("say", Out(y), **keys)).output, y[0]) == ("hello", 9)


@pytest.mark.parametrize(
    ("line", "error", "cause"),
    [
        (job("saxpy", 5), TypeError, "numpy.int32"),
        (job("saxpy", np.zeros(3)), TypeError, "bulkhead.In"),
        (job("saxpy", In(np.zeros(3, complex))), bulkhead.SharingError, "complex128"),
        (job("saxpy", In([1, 2])), bulkhead.SharingError, "expected an array, got list"),
        (job("saxpy", Out(np.broadcast_to(1.0, 3))), bulkhead.SharingError, "writable"),
        (job(blok=1), bulkhead.RequestError, "did you mean 'block'"),
        (job(sweep={"i": [1, 2]}), bulkhead.RequestError, "one job"),
        (job(code="/" * (5 << 20)), bulkhead.RequestError, "4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_call_names_its_cause_and_spoils_nothing(runner, line, error, cause):
    with pytest.raises(error, match=cause):
        runner.run(**line)
    assert runner.run(**job()).ok


def test_submit_copies_its_inputs_and_each_future_gets_its_own_result(runner):
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    x, outputs, futures = np.zeros(4, np.float32), np.zeros((300, 4), np.float32), []
    for i, y in enumerate(outputs):
        x[:] = i
        futures.append(runner.submit(**saxpy(x, y), name=f"job{i}"))
    futures += [runner.submit(**job(name=f"job{i}")) for i in range(300, 5000)]
    assert not concurrent.futures.wait(futures, timeout=120).not_done
    assert [future.result().id for future in futures] == [f"job{i}" for i in range(5000)]
    assert outputs.tolist() == [[2 * i] * 4 for i in range(300)]
    assert len(list(Path("/proc/self/fd").iterdir())) == descriptors


def test_threads_and_callbacks_may_share_a_runner(runner):
    def work(thread):
        return [runner.run(**job(name=f"t{thread}")).id for _ in range(200)]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [[f"t{thread}"] * 200 for thread in range(4)]
    followed = concurrent.futures.Future()
    slow = job(code=CODE + "// not compiled yet")
    runner.submit(**slow).add_done_callback(lambda _: followed.set_result(runner.run(**job(name="next"))))
    assert followed.result(120).id == "next"


def test_callbacks_that_use_the_runner_keep_no_answer_unread():
    loud = job(code='__global__ void nothing() { for (int i = 0; i < 600; ++i) printf("%99d\\n", i); }')
    followed = []
    with bulkhead.Runner(device="cpu") as runner:
        for i in range(2000):
            follow = runner.run if i % 4 == 0 else runner.submit
            runner.submit(**loud).add_done_callback(lambda _, follow=follow: followed.append(follow(**job())))
    assert len(followed) == 2000
    assert all((one if isinstance(one, bulkhead.Result) else one.result(0)).ok for one in followed)


def test_a_resident_input_keeps_its_value_through_faults_until_it_is_released(runner):
    x, y = np.arange(4, dtype=np.float32), np.zeros(4, np.float32)
    resident = runner.put(x)
    x[:] = -1
    assert runner.run(**job("poke", In(resident), np.int64(1))).status == "fault"
    future = runner.submit(**saxpy(resident, y))
    resident.release()
    assert (future.result().status, y.tolist()) == ("ok", [0, 2, 4, 6])
    with pytest.raises(bulkhead.SharingError, match="released"):
        runner.run(**saxpy(resident, y))


def test_residents_that_are_dropped_are_freed(server):
    with bulkhead.Runner(socket=server.path) as runner:
        before = server.descriptors()
        for _ in range(20):
            assert runner.run(**saxpy(runner.put(np.ones(4, np.float32)), np.ones(4, np.float32))).ok
        gc.collect()
        runner.run(**job())
        runner.run(**job())
        assert server.descriptors() == before


def test_an_interrupted_wait_leaves_the_runner_usable_and_the_output_alone(tmp_path):
    def interrupt():
        wait_until((tmp_path / "entered").exists)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    y = np.zeros(4, np.float32)
    steps = [gate(tmp_path), job("poke", InOut(y), np.int64(1))]
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with bulkhead.Runner(device="cpu") as runner:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            runner.run(steps=steps)
        (tmp_path / "open").touch()
        assert runner.run(**job(name="after")).id == "after"
    signal.signal(signal.SIGINT, previous)
    assert not y.any()


def test_interrupts_at_any_moment_lose_no_future_and_mix_up_no_answers():
    def interrupt(*_):
        raise KeyboardInterrupt

    chance = random.Random(3)
    previous = signal.signal(signal.SIGALRM, interrupt)
    submitted = []
    with bulkhead.Runner(device="cpu") as runner:
        runner.run(**saxpy(np.ones(4, np.float32), np.ones(4, np.float32)))
        for turn in range(300):
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, chance.uniform(0.0001, 0.003))
                for _ in range(100):
                    y = np.zeros(4, np.float32)
                    submitted.append((runner.submit(**saxpy(np.full(4, turn, np.float32), y)), y, turn))
                    assert runner.run(**job(name=f"turn{turn}")).id == f"turn{turn}"
            signal.setitimer(signal.ITIMER_REAL, 0)
        assert all(future.result(120).ok and y.tolist() == [2 * turn] * 4 for future, y, turn in submitted)
    signal.signal(signal.SIGALRM, previous)


def test_closing_waits_for_jobs_and_ends_the_server(tmp_path):
    with bulkhead.Runner(device="cpu", lanes=2, out=tmp_path / "run") as runner:
        futures = [runner.submit(**job(lane=i % 2)) for i in range(10)]
        supervisor = supervisor_of(runner)
    assert {future.result(0).line["lane"] for future in futures} == {0, 1}
    assert (len(lines_of(tmp_path / "run/results.jsonl")), is_alive(supervisor)) == (10, False)
    with pytest.raises(bulkhead.ServerError, match="closed"):
        runner.run(**job())


def test_a_server_that_dies_fails_every_future(tmp_path):
    with bulkhead.Runner(device="cpu") as runner:
        future = runner.submit(**gate(tmp_path))
        os.kill(supervisor_of(runner), signal.SIGKILL)
        assert "killed by signal 9" in str(future.exception(120))
        with pytest.raises(bulkhead.ServerError, match="killed"):
            runner.run(**job())


def test_the_server_ends_with_a_caller_that_is_killed(tmp_path):
    script = "import bulkhead, os, sys; kept = bulkhead.Runner(device='cpu', out=sys.argv[1]); os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script, tmp_path], check=False).returncode == -9
    wait_until(lambda: any(event["event"] == "run_finished" for event in lines_of(tmp_path / "events.jsonl")))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"device": "tpu"}, "unknown device"), ({"socket": "absent"}, "cannot connect"), ({"program": "absent"}, "find")],
)
def test_a_server_that_cannot_be_had_is_explained(options, cause):
    with pytest.raises(bulkhead.ServerError, match=cause):
        bulkhead.Runner(**options)
