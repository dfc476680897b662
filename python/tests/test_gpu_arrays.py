"""Arrays that stay on a GPU."""

import importlib.util
import runpy
from pathlib import Path
from types import SimpleNamespace

import bulkhead
import numpy as np
import pytest
from bulkhead import In, InOut, Out
from helpers import CODE, job, needs_for_gpu


def gpu_library(name):
    needs_for_gpu(importlib.util.find_spec(name), name)
    return importlib.import_module(name)


@pytest.fixture
def torch(gpu_runner):
    return gpu_library("torch")


@pytest.fixture
def cupy(gpu_runner):
    return gpu_library("cupy")


def saxpy(x, y):
    n = len(y)
    arguments = [np.int32(n), np.float32(2), In(x), InOut(y)]
    return {"code": CODE, "kernel": "saxpy", "total_threads": n, "block": 256, "args": arguments}


def test_the_example_survives_its_fault(torch, capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples/torch_fault.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("wrong stride: fault, CUDA_ERROR_ILLEGAL_ADDRESS")
    assert lines[1:] == ["y is untouched: True", "right stride: ok", "y agrees with PyTorch: True"]


def test_a_view_changes_only_its_own_part_of_an_allocation(gpu_runner, torch):
    whole = torch.arange(3000, dtype=torch.float32, device="cuda")
    wanted = whole.clone()
    wanted[2001:2501] += 2 * wanted[3:503]
    assert gpu_runner.run(**saxpy(whole[3:503], whole[2001:2501])).ok
    assert torch.equal(whole, wanted)


def test_a_write_to_an_input_faults_and_reaches_no_tensor(gpu_runner, torch):
    x = torch.ones(4, device="cuda", requires_grad=True)
    assert gpu_runner.run(**job("poke", In(x), np.int64(1))).error.code == 700
    assert x.tolist() == [1, 1, 1, 1]


def test_pending_work_on_another_stream_comes_first(gpu_runner, torch):
    x, y = torch.zeros(4, device="cuda"), torch.zeros(4, device="cuda")
    assert gpu_runner.run(**saxpy(x, y)).ok
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        x += 3
        assert gpu_runner.run(**saxpy(x, y)).ok
    assert y.tolist() == [6, 6, 6, 6]


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "int64", "bool"])
def test_tensors_cross_to_and_from_the_host(gpu_runner, torch, dtype):
    x = (torch.arange(10, device="cuda") % 3).to(getattr(torch, dtype))
    y, between = torch.zeros_like(x), np.zeros(x.nbytes, np.uint8)
    assert gpu_runner.run(**job("copy_bytes", In(x), Out(between), np.int64(x.nbytes))).ok
    assert gpu_runner.run(**job("copy_bytes", In(between), Out(y, expect=x), np.int64(x.nbytes))).ok
    assert torch.equal(x, y)


def test_submit_and_put_take_a_tensor_as_it_is_now(gpu_runner, torch):
    x, outputs = torch.ones(4, device="cuda"), torch.zeros(41, 4, device="cuda")
    resident = gpu_runner.put(x)
    futures = [gpu_runner.submit(**saxpy(x.fill_(i), outputs[i])) for i in range(40)]
    futures.append(gpu_runner.submit(**saxpy(resident, outputs[40])))
    resident.release()
    assert {future.result().status for future in futures} == {"ok"}
    assert outputs[:, 0].tolist() == [*range(0, 80, 2), 2]


def test_cupy_arrays_cross_even_from_a_pool_that_has_no_ipc_handles(gpu_runner, cupy):
    y = cupy.ones(1000, cupy.float32)
    with cupy.cuda.using_allocator(cupy.cuda.malloc_async):
        x, z = cupy.arange(1000, dtype=cupy.float32), cupy.zeros(1000, cupy.float32)
    assert gpu_runner.run(**saxpy(x, y)).ok
    assert gpu_runner.run(**saxpy(y, z)).ok
    np.testing.assert_array_equal(z.get(), 4 * np.arange(1000) + 2)


def test_a_strided_array_is_refused_before_the_driver_is_asked(runner):
    interface = {"shape": (2, 3), "strides": (4, 8), "typestr": "<f4", "data": (4096, False), "version": 3}
    with pytest.raises(bulkhead.SharingError, match="contiguous"):
        runner.run(**job("poke", In(SimpleNamespace(__cuda_array_interface__=interface))))


def test_a_handle_that_opens_nothing_costs_only_its_job(runner):
    attach = {"x": {"type": "f32", "shape": 4, "cuda_ipc": "00" * 64}}
    result = runner.run(**job("poke", {"inout": "x"}, np.int64(0), attach=attach))
    assert (result.status, result.error.buffer) == ("launch_error", "x")
    assert runner.run(**job()).ok
