#set i=[0]
defaults: {kernel: k, grid: 1, block: 1, buffers: {y: {type: f32, shape: 2}}, save: {y: $source.bin}}
jobs:
  - {name: make, source: "tries/*.cu", args: [out: y]}
  - {name: use, source: "tries/[ab].cu", args: [in: make.y], vars: {i: 1}}
  - {name: step$j, source: k.cu, sweep: {j: {range: 3}}, where: j in i, save: null}
