"""What Bulkhead costs apart from its jobs: start-up, resuming, memory and idle cores."""

import json
import time
from collections.abc import Callable, Iterator
from statistics import median

from bench import jobs
from bench.measures.throughput import empty_count, long_empty_run, run_empty, steady_empty_rate
from bench.process import execute
from bench.rig import Rig
from bench.run_folder import time_of
from bench.table import Figure, Row, Target, attempt
from bench.watchers import CoreUse


def _median_ms(seconds_of_process: Callable[[], float]) -> float:
    samples = []
    for _ in range(5):
        # The driver may still be clearing up after the previous process.
        time.sleep(0.1)
        samples.append(seconds_of_process())
    return 1000 * median(samples)


def start(rig: Rig) -> Iterator[Row]:
    """Whole processes that launch one empty kernel: the median of five."""
    name = "Start to exit, one cached job"
    ours = Figure(_median_ms(lambda: rig.run(jobs.empty(), ok=1).seconds), "ms")
    plain = attempt("bare program", "ms", lambda: _median_ms(lambda: rig.bare("wait", 1).seconds))
    yield Row(name, ours, plain, Target("at most", 1.5))
    tuned = attempt(
        "bare program with a worker's driver setting",
        "ms",
        lambda: _median_ms(lambda: rig.bare("wait", 1, like_a_worker=True).seconds),
    )
    yield Row(name, ours, tuned)


def memory(rig: Rig) -> Iterator[Row]:
    """The supervisor's VmHWM in the long run of empty jobs.

    Time a job is from the first result to the last, because start-up would weigh on the shorter run and hide a rise.
    """
    count = empty_count(rig)
    peak = attempt("", "MiB", long_empty_run(rig)[1].mebibytes)
    yield Row(f"Supervisor memory at {count:,} jobs", peak, target=Target("at most", 256, "ours"))
    fewer = count // 10
    short = attempt(f"at {fewer:,}", "µs", lambda: 1e6 * run_empty(rig, fewer).seconds_a_job())
    yield Row(
        f"Time a job at {count:,} jobs", Figure(1e6 / steady_empty_rate(rig), "µs"), short, Target("at most", 1.2)
    )


def resume(rig: Rig) -> Iterator[Row]:
    """Resumes the long run of empty jobs, which has nothing left to do but read its results."""
    run = long_empty_run(rig)[0]
    command = [rig.program, "run", run.folder.with_suffix(".json"), "--out", run.folder, "--resume"]
    ours = Figure(execute(command, rig.deadline, rig.environment).seconds, "s")
    run.verify(empty_count(rig), 0)
    began = time.monotonic()
    with (run.folder / "results.jsonl").open("rb") as lines:
        count = sum(1 for _ in map(json.loads, lines))
    baseline = Figure(time.monotonic() - began, "s", "Python's json.loads of each line")
    yield Row(f"Resuming after {count:,} results", ours, baseline, speedup=True)


def idle(rig: Rig) -> Iterator[Row]:
    """User and system time over three seconds that end just before a kernel of five seconds does."""
    folder = rig.new_folder()
    use = CoreUse(folder)
    run = rig.run(jobs.work(5_000_000), ok=1, watcher=use, folder=folder)
    result = run.results()[0]
    end = time_of(result) - 0.2
    spares = [event["pid"] for event in run.events("worker_ready") if event["pid"] != result["pid"]]

    def row(name: str, pids: list[int]) -> Row:
        ours = attempt("", "% of a core", lambda: max(use.percent(pid, end - 3, end) for pid in pids))
        return Row(name, ours, target=Target("under", 5, "ours"))

    yield row("Supervisor, during a long kernel", [run.events("run_started")[0]["pid"]])
    yield row("Worker, waiting on a long kernel", [result["pid"]])
    yield row("Busiest spare, during a long kernel", spares)
