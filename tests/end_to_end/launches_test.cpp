// Arguments, launch settings, steps, host functions and persistent kernels.
#include <sstream>

#include "tests/end_to_end/fixture.hpp"

namespace bulkhead::end_to_end {
namespace {

BULKHEAD_SUITE(Launches, "cpu", "cuda");
BULKHEAD_SUITE(GpuLaunches, "cuda");
BULKHEAD_SUITE(Functions, "cpu", "cuda");
BULKHEAD_SUITE(GpuFunctions, "cuda");
BULKHEAD_SUITE(PersistentKernels, "cpu", "cuda");

TEST_P(Launches, TotalThreadsAreRoundedUpToWholeBlocks) {
  const Outcome done = run(R"(
    buffers: {shape: {type: i32, shape: 8}, count: {type: i32, shape: 1, fill: 0}}
    jobs:
      - {kernel: report_shape, total_threads: [9, 4, 5], block: [4, 2, 1], args: [out: shape], save: {shape: shape}}
      - {kernel: count_threads, grid: [3, 2, 2], block: [5, 1, 7], args: [inout: count], save: {count: count}}
  )");
  EXPECT_THAT(done.saved<int>("shape"), ElementsAre(3, 2, 5, 0, 4, 2, 1, 0));
  EXPECT_THAT(done.saved<int>("count"), ElementsAre(12 * 35));
}

TEST_P(Launches, ScalarsAndStructsArriveInCLayout) {
  const Outcome done = run(R"(
    buffers: {wide: {type: f64, shape: 6}, y: {type: f32, shape: 5}}
    jobs:
      - kernel: widen
        args: [out: wide, i8: -128, u16: 65535, i64: -2 ** 40, float: 0.5, double: 1e300, bool: true]
        save: {wide: wide}
      - kernel: serve
        args:
          - struct: [u8: 200, struct: [i16: -7, f64: 1.5], out: y, i16: 5]
          - struct: [f32: 8, f32: 9]
        save: {y: y}
  )");
  EXPECT_THAT(done.saved<double>("wide"), ElementsAre(-128, 65535, -0x1p40, 0.5, 1e300, 1));
  EXPECT_THAT(done.saved<float>("y"), ElementsAre(200, -7, 1.5, 8, 9));
}

TEST_P(Launches, ArgumentsAndShapesThatDoNotFitAreRefusedBeforeALaunch) {
  const Outcome done = run(R"(
    buffers: {y: {type: f32, shape: 1}}
    jobs:
      - {name: too_few, kernel: poke, args: [out: y]}
      - {name: too_many, kernel: poke, args: [out: y, i64: 0, i64: 0]}
      - {name: too_narrow, kernel: poke, args: [out: y, i32: 0]}
      - {name: buffer_for_int, kernel: paint, args: [out: y, out: y, i32: 0, f32: 0]}
      - {name: short_struct, kernel: serve, args: [struct: [u8: 1], struct: [f32: 0, f32: 0]]}
      - {name: wide_block, kernel: idle, block: [33, 32]}
      - {name: deep_block, kernel: idle, block: [1, 1, 65]}
      - {name: tall_grid, kernel: idle, grid: [1, 65536]}
      - {name: much_shared, kernel: idle, shared_bytes: 1MiB}
      - {name: largest, kernel: idle, block: [4, 4, 64]}
  )");
  EXPECT_EQ(done.tally(), (Tally{{"launch_error", 9}, {"ok", 1}}));
  EXPECT_EQ(done["largest"].status, "ok");
  EXPECT_THAT(done.events_of("worker_died"), IsEmpty());
}

TEST_P(Launches, StepsShareBuffersAndAnErrorNamesItsStep) {
  const Outcome done = run(R"(
    buffers: {x: {type: f32, shape: 100, fill: 1}, y: {type: f32, shape: 100}, total: {type: f32, shape: 1, fill: 0}}
    jobs:
      - name: chain
        block: 48
        steps:
          - {kernel: add_one, args: [in: x, out: y, i32: 100]}
          - {kernel: poke, block: 1, args: [out: y, i64: 99]}
          - {source: builtin, kernel: reduce_sum, grid: 2, args: [in: y, inout: total, i32: 100]}
        save: {total: total}
      - {name: misfit, steps: [{kernel: idle}, {kernel: idle, args: [i32: 1]}]}
  )");
  EXPECT_THAT(done.saved<float>("total"), ElementsAre(99 * 2 - 5));
  EXPECT_EQ(done["misfit"].status, "launch_error");
  EXPECT_EQ(done["misfit"].error.step, 1);
}

TEST_P(Launches, DeviceVariablesTakeSymbolsAndCarryNothingToTheNextJob) {
  const Outcome done = run(R"(
    buffers:
      gains: {type: f32, values: [0.5, 2, 3]}
      table: {type: i32, values: [10, 20, 30, 40]}
      y: {type: f32, shape: 4}
      seen: {type: i32, shape: 2}
    jobs:
      - &apply
        name: with_symbols
        lane: 0
        source: "KERNELS/variables.cu"
        kernel: apply_gains
        block: 4
        symbols: {gains: gains, table: table}
        args: [out: y]
        expect: {y: {values: [5, 40, 90, 0]}}
      - {<<: *apply, name: without_gains, symbols: {table: table}, expect: {y: {fill: 0}}}
      - {<<: *apply, name: too_large, buffers: {gains: {type: f32, shape: 5, fill: 1}}}
      - source: "KERNELS/variables.cu"
        kernel: visit
        lane: 0
        sweep: {i: {range: 3}}
        args: [out: seen]
        expect: {seen: {values: [11, 0]}}
  )");
  EXPECT_EQ(done.tally(), (Tally{{"ok", 5}, {"launch_error", 1}}));
  EXPECT_EQ(done["too_large"].status, "launch_error");
}

TEST_P(Launches, WhatAKernelPrintsGoesToItsOwnResultUpToALimit) {
  write("say.cu", R"(#include <cstdio>
    __global__ void say(int number, int times) { for (int i = 0; i < times; ++i) printf("%100d\n", number); })");
  const Outcome done = run(R"(
    lanes: 2
    jobs:
      - {name: flood, source: say.cu, kernel: say, args: [i32: 0, i32: 30000]}
      - {source: say.cu, kernel: say, sweep: {i: {range: 10}}, args: [i32: i, i32: i % 2]}
  )");
  EXPECT_EQ(done.tally(), (Tally{{"ok", 11}}));
  for (int i = 0; i < 10; ++i) {
    const std::string line = std::string(99, ' ') + std::to_string(i) + '\n';
    EXPECT_EQ(done["say[i=" + std::to_string(i) + "]"].output, i % 2 == 1 ? line : "");
  }
  EXPECT_THAT(done["flood"].output.size(), AllOf(testing::Gt(100U), testing::Lt(3'000'000U)));
}

TEST_P(GpuLaunches, CooperativeGridsAndLargeSharedMemoryNeedOnlyTheirKey) {
  const Outcome done = run(R"(
    buffers: {count: {type: i32, shape: 1, fill: 0}, seen: {type: i32, shape: 8}}
    jobs:
      - &meet
        source: "KERNELS/groups.cu"
        kernel: meet
        cooperative: true
        grid: 8
        block: 64
        args: [inout: count, out: seen]
        expect: {seen: {fill: 8}}
      - {<<: *meet, name: too_many_blocks, grid: 1000000}
      - source: "KERNELS/groups.cu"
        kernel: sum_shared
        block: 128
        shared_bytes: 60KiB
        args: [inout: count, i32: 15 * 1024]
        expect: {count: {fill: 15 * 1024}}
  )");
  EXPECT_EQ(done.statuses(), (Statuses{{"meet", "ok"}, {"too_many_blocks", "launch_error"}, {"sum_shared", "ok"}}));
}

TEST_P(GpuLaunches, BlocksFormClustersOfTheSizeAskedFor) {
  BULKHEAD_NEEDS_FOR_GPU(machine::has_program("nvidia-smi"), "nvidia-smi");
  ASSERT_EQ(execute({"env", "nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"}), 0);
  std::istringstream capabilities(text_so_far());
  for (double capability = 0; capabilities >> capability;) {
    if (capability < 9) GTEST_SKIP() << "clusters need compute capability 9.0";
  }
  const Outcome done = run(R"(
    buffers: {size: {type: i32, shape: 1}}
    jobs:
      - &job
        name: plain
        source: "KERNELS/groups.cu"
        kernel: cluster_size
        grid: 8
        args: [out: size]
        save: {size: plain}
      - {<<: *job, name: four, cluster: 4, save: {size: four}}
      - {<<: *job, name: uneven, cluster: 3, save: null}
  )");
  EXPECT_THAT(done.saved<int>("plain"), ElementsAre(1));
  EXPECT_THAT(done.saved<int>("four"), ElementsAre(4));
  EXPECT_EQ(done["uneven"].status, "launch_error");
}

TEST_P(Functions, AHostFunctionGetsCopiesAndItsOutputsReachKernels) {
  const Outcome done = run(R"(
    buffers: {x: {type: i32, values: [1, 2, 3]}, y: {type: i32, shape: 3}}
    jobs:
      - {source: "KERNELS/functions.cu", function: running_total, host: true, args: [in: x, out: y, i32: 3, f64: 2]}
      - {kernel: keep, args: [inout: running_total.y], save: {running_total.y: y}}
      - {source: "KERNELS/functions.cu", function: greet, args: [i32: 7]}
      - {name: misfit, source: "KERNELS/functions.cu", function: greet, args: [f64: 7]}
  )");
  EXPECT_THAT(done.saved<int>("y"), ElementsAre(2, 6, 12));
  EXPECT_EQ(done["greet"].output, "host 7\n");
  EXPECT_EQ(done["misfit"].status, "launch_error");
}

TEST_P(Functions, ASegfaultAnExitAnAbortAndAHangAreEachThatJobsFailure) {
  const Outcome done = run(R"(
    jobs:
      - &job {lane: 0, source: "KERNELS/functions.cu", function: write_through, args: [u64: 0]}
      - {<<: *job, function: leave, sweep: {status: [0, 9]}, args: [i32: status]}
      - {<<: *job, function: give_up, args: []}
      - {<<: *job, function: doze, args: [i32: 20], timeout: 300ms}
      - {<<: *job, function: greet, args: [i32: 1]}
  )");
  EXPECT_EQ(done.statuses(), (Statuses{{"write_through", "crash"},
                                       {"leave[status=0]", "crash"},
                                       {"leave[status=9]", "crash"},
                                       {"give_up", "crash"},
                                       {"doze", "timeout"},
                                       {"greet", "ok"}}));
  EXPECT_THAT(done["write_through"].error.name + done["write_through"].error.message, HasSubstr("SEGV"));
  EXPECT_THAT(done["leave[status=9]"].error.message, AllOf(HasSubstr("exit"), HasSubstr("9")));
  EXPECT_THAT(done.results, Each(testing::Field(&Result::attempts, 1)));
}

TEST_P(GpuFunctions, WhateverTheyLaunchIsAwaitedAndChecked) {
  const Outcome done = run(R"(
    buffers: {x: {type: i32, shape: 1000, fill: 1}, sums: {type: i32, shape: 1000}, y: {type: i32, shape: 1}}
    jobs:
      - &job
        lane: 0
        source: "KERNELS/runtime.cu"
        function: launch_aside
        args: [out: y, i32: 6]
        expect: {y: {fill: 6}}
      - {<<: *job, name: invalid, function: launch_unchecked, args: [out: y, i32: 5000], expect: null}
      - {<<: *job, name: valid, function: launch_unchecked, args: [out: y, i32: 1], expect: {y: {fill: 1}}}
      - {<<: *job, name: faulting, function: launch_unchecked, args: [u64: 0, i32: 1], expect: null}
      - {<<: *job, function: scan, args: [in: x, out: sums, i32: 1000], expect: null, save: {sums: sums}}
  )");
  EXPECT_EQ(done.statuses(), (Statuses{{"launch_aside", "ok"},
                                       {"invalid", "launch_error"},
                                       {"valid", "ok"},
                                       {"faulting", "fault"},
                                       {"scan", "ok"}}));
  EXPECT_EQ(done["faulting"].error.code, 700);
  EXPECT_EQ(done.saved<int>("sums").at(999), 1000);
  EXPECT_THAT(done.workers_of(0), SizeIs(2));
}

TEST_P(PersistentKernels, SignalsArriveInOrderWhileOtherKernelsRun) {
  const Outcome done = run(R"(
    lanes: 2
    buffers: {cells: {type: i32, values: [0, 5, 0], memory: mapped}, heard: {type: i32, shape: 1}}
    jobs:
      - kernel: listen_for
        lane: 0
        sweep: {last: [41, 42]}
        args: [inout: cells, out: heard]
        signals:
          - {at: 150ms, buffer: cells, index: 2, value: 1}
          - {at: 0, buffer: cells, value: 7}
          - {at: 100ms, buffer: cells, value: last}
        expect: {heard: {fill: last}, cells: {values: [last, 5, 1]}}
        timeout: 10s
      - {source: builtin, kernel: spin, lane: 1, sweep: {i: {range: 20}}, args: [i32: 20]}
  )");
  EXPECT_EQ(done.tally(), (Tally{{"ok", 22}}));
}

TEST_P(PersistentKernels, AHeartbeatThatStandsStillIsATimeout) {
  // Left alone, both would end well inside their timeout.
  const Outcome done = run(R"(
    buffers: {cells: {type: i32, shape: 2, fill: 0, memory: mapped}}
    jobs:
      - &job
        name: steady
        kernel: pulse
        args: [inout: cells, i32: 1500, i32: 1500]
        heartbeat: {buffer: cells, index: 1, within: 700ms}
      - {<<: *job, name: stalls, args: [inout: cells, i32: 100, i32: 20000]}
  )");
  EXPECT_EQ(done.statuses(), (Statuses{{"steady", "ok"}, {"stalls", "timeout"}}));
}

TEST_P(PersistentKernels, OneThatObeysItsStopCostsNoRestart) {
  const Outcome done = run(R"(
    buffers: {cells: {type: i32, shape: 3, fill: 0, memory: mapped}, heard: {type: i32, shape: 1}}
    jobs:
      - &job
        name: obeys
        lane: 0
        kernel: listen_for
        args: [inout: cells, out: heard]
        timeout: 200ms
        stop: {buffer: cells, index: 2, value: 1, grace: 10s}
      - {<<: *job, name: ignores, stop: {buffer: cells, index: 1, value: 1, grace: 100ms}}
      - {kernel: idle, lane: 0}
  )");
  EXPECT_EQ(done.statuses(), (Statuses{{"obeys", "timeout"}, {"ignores", "timeout"}, {"idle", "ok"}}));
  EXPECT_EQ(done["obeys"].pid, done["ignores"].pid);
  EXPECT_NE(done["ignores"].pid, done["idle"].pid);
}

}  // namespace
}  // namespace bulkhead::end_to_end
