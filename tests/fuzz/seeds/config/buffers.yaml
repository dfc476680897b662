buffers:
  a: {file: x.npy}
  b: {type: u8, shape: 32, file: x.bin, pad: 7}
  c: {type: bf16, values: [[1, 2.5], [.inf, -0.0]]}
  d: {type: i64, shape: 4, fill: {uniform: [-5, 5]}}
  e: {type: f64, shape: 4, fill: iota}
  f: {type: bool, shape: 1KiB, fill: 1}
jobs:
  - source: k.ptx
    kernel: k
    grid: [2, 2, 1]
    block: 32
    cluster: 2
    shared_bytes: 48KiB
    cooperative: on
    symbols: {table: c}
    args: [in: a, inout: b, scratch: d, inout: e, struct: [u8: 1, in: f, struct: [f16: 0.1]]]
    expect: {b: {fill: 0}, e: e}
    tolerance: {e: {atol: 1}}
    repeat: 2
