x-launch: &launch {grid: 1, block: 1, lane: 0}
buffers: {t: {type: int, shape: 4}}
jobs:
  - <<: *launch
    name: second
    after: [first]
    source: k.cu
    include: tries
    flags: -O3 -DX=1
    compiler: nvcc
    compile_timeout: 2m
    defines: {N: 4, "F(x)": x}
    steps:
      - {kernel: pack, args: [inout: first.t, scratch: t]}
      - {function: check, host: true, libs: [m], args: [in: t]}
  - name: first
    code: |
      __global__ void k(int* t) {}
    kernel: k
    <<: [*launch]
    args: [out: t]
    retries: 1
    expect_status: [ok, fault]
