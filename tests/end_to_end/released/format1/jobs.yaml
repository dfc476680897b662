# The stored runs beside this file hold its hash and that of the source, so neither may be edited.
version: 1
defaults: {source: kernels.cu, grid: 1, block: 1}
buffers:
  x: {type: f32, shape: 4, fill: iota}
  y: {type: f32, shape: 4}
jobs:
  - {name: make, kernel: scale, args: [in: x, out: y, f32: 2], save: {y: doubled.npy}}
  - name: größe
    kernel: scale
    sweep: {factor: [0.30000000000000004, 2], label: ['a,"b"']}
    args: [in: x, out: y, f32: factor]
    expect: {y: make.y}
  - {name: zeros, kernel: scale, args: [in: x, out: y, f32: 0], expect: {y: {fill: 0}}}
  - {name: timed, kernel: scale, args: [in: x, out: y, f32: 1], benchmark: {samples: 3}}
  - {kernel: null_write, source: builtin, retries: 1, expect_status: fault}
  - {function: wait_for_gate, after: [make, timed], expect_status: [ok, timeout]}
  - {name: use, after: [wait_for_gate], kernel: scale, args: [in: make.y, out: y, f32: 3], save: {y: sixfold}}
  - {name: blocked, after: [wait_for_gate, größe], kernel: scale, args: [in: x, out: y, f32: 1]}
