jobs:
- source: builtin
  kernel: hang
  buffers:
    c: {type: u32, shape: 4, fill: 0, memory: mapped}
  args: [inout: c]
  signals:
  - {buffer: c, index: 1, at: 10ms, value: 2}
  - {buffer: c, at: 0.001, value: 1}
  heartbeat: {buffer: c, index: 2, within: 1s}
  stop: {buffer: c, index: 3, value: 1, grace: 250us}
  expect_status: any
