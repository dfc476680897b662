"""Every measure by name, in the order that they run. Each yields its rows as it finishes them."""

from collections.abc import Callable, Iterator

from bench.measures import buffers, compiling, faults, footprint, peers, python, throughput
from bench.rig import Rig
from bench.table import Row

MEASURES: dict[str, Callable[[Rig], Iterator[Row]]] = {
    "empty": throughput.empty,
    "checked": throughput.checked,
    "lanes": throughput.lanes,
    "busy": throughput.busy,
    "recovery": faults.recovery,
    "recovery-inputs": faults.recovery_with_inputs,
    "mixed": faults.mixed,
    "all-faults": faults.all_faults,
    "delay": faults.through_the_delay,
    "start": footprint.start,
    "compare": buffers.compare,
    "load": buffers.load,
    "stream": buffers.stream,
    "compile": compiling.variants,
    "memory": footprint.memory,
    "resume": footprint.resume,
    "idle": footprint.idle,
    "python": python.from_python,
    "cupy": peers.cupy_pool,
    "inductor": peers.inductor,
}
