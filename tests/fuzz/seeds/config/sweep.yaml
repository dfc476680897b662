#set T=half
version: 1
device: cuda:0,2
lanes: 2
spares: 1
vars: {n: 2 ** 4, T: float, sizes: [1, 2], label: $T-$n}
defaults: {source: k.cu, total_threads: n, block: [threads, 1], timeout: 5s}
buffers:
  x: {type: $T, shape: [n, 2], fill: {normal: [0, 1], seed: 3}}
  y: {type: $T, shape: [n, 2]}
jobs:
  - name: plain
    kernel: scale<$T>
    sweep: {threads: sizes}
    args: [in: x, out: y, i32: n]
    save: {y: "out/${label}_$threads.npy"}
  - kernel: unrolled
    sweep: {STEP: {range: [1, 4, 2]}, "threads,m": [[1, a], [2, b]]}
    where: [STEP != 0, n % STEP < 2]
    defines: [STEP]
    args: [in: x, out: y]
    expect: {y: plain.y}
    tolerance: {rtol: 1e-3, atol: 0, equal_nan: true}
    benchmark: {samples: 3, flush_l2: no}
