#include "worker/cpu/grid.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <vector>

#include "worker/exit_reason.hpp"

namespace bulkhead::worker::cpu {
namespace {

namespace context = boost::context;

/// A GPU gives a thread 512 KiB at most; the rest is for printf.
constexpr std::size_t kStackBytes = 640 << 10;

/// Provides the stack for one thread of a block. Stacks are allocated once and reused.
class PooledStack {
 public:
  explicit PooledStack(std::size_t thread) : thread_(thread) {}

  [[nodiscard]] context::stack_context allocate() const {
    static std::vector<context::stack_context> stacks;
    while (stacks.size() <= thread_) stacks.push_back(context::protected_fixedsize_stack(kStackBytes).allocate());
    return stacks[thread_];
  }
  void deallocate(context::stack_context& /*stack*/) const noexcept {}

 private:
  std::size_t thread_;
};

template <class Body>
context::fiber make_fiber(std::size_t thread, Body body) {
  return {std::allocator_arg, PooledStack(thread), body};
}

template <class Visit>
void for_each_index(ipc::Dim3 size, Visit visit) {
  for (unsigned z = 0; z < size.z; ++z) {
    for (unsigned y = 0; y < size.y; ++y) {
      for (unsigned x = 0; x < size.x; ++x) visit(abi::Index3{x, y, z});
    }
  }
}

struct Votes {
  unsigned arrived = 0;
  unsigned in_favour = 0;
};

/// The barrier of the block that is running. Kernels reach it through a plain function, so it is global.
struct Barrier {
  context::fiber scheduler;
  Votes gathering;
  Votes result;
} barrier;

unsigned wait_at_barrier(int predicate, unsigned* arrived) {
  ++barrier.gathering.arrived;
  barrier.gathering.in_favour += predicate != 0 ? 1 : 0;
  barrier.scheduler = std::move(barrier.scheduler).resume();
  if (arrived != nullptr) *arrived = barrier.result.arrived;
  return barrier.result.in_favour;
}

void raise_fault(int code) {
  if (code == 710) die(ipc::ExitReason::Kind::fault, code, "CUDA_ERROR_ASSERT", "a device-side assertion failed");
  die(ipc::ExitReason::Kind::fault, code, "CUDA_ERROR_LAUNCH_FAILED", "the kernel trapped");
}

/// Each round runs every unfinished thread up to its next barrier, or its end.
void run_block_in_rounds(abi::ThreadState& state, const abi::Entry& kernel, ipc::Dim3 size, void** arguments) {
  struct Thread {
    abi::Index3 index;
    context::fiber fiber;
  };
  static std::vector<Thread> threads;
  threads.clear();
  for_each_index(size, [&](abi::Index3 index) {
    threads.push_back({index, make_fiber(threads.size(), [&](context::fiber&& scheduler) {
                         barrier.scheduler = std::move(scheduler);
                         kernel.call(arguments);
                         return std::move(barrier.scheduler);
                       })});
  });
  do {
    for (Thread& thread : threads) {
      state.thread_index = thread.index;
      if (thread.fiber) thread.fiber = std::move(thread.fiber).resume();
    }
    barrier.result = std::exchange(barrier.gathering, {});
  } while (barrier.result.arrived > 0);
}

/// On a stack of a thread's size, so that an overflow faults here too.
void run_block_in_turn(abi::ThreadState& state, const abi::Entry& kernel, ipc::Dim3 size, void** arguments) {
  make_fiber(0, [&](context::fiber&& scheduler) {
    for_each_index(size, [&](abi::Index3 index) {
      state.thread_index = index;
      kernel.call(arguments);
    });
    return std::move(scheduler);
  }).resume();
}

}  // namespace

void run_grid(const abi::HostModule& module, const abi::Entry& kernel, const ipc::Step& step, void** arguments) {
  abi::ThreadState& state = *module.thread;
  state.block_size = {step.block.x, step.block.y, step.block.z};
  state.grid_size = {step.grid.x, step.grid.y, step.grid.z};
  state.barrier = wait_at_barrier;
  state.fault = raise_fault;

  const InKernel in_kernel;
  for_each_index(step.grid, [&](abi::Index3 index) {
    state.block_index = index;
    (module.uses_barriers ? run_block_in_rounds : run_block_in_turn)(state, kernel, step.block, arguments);
  });
}

}  // namespace bulkhead::worker::cpu
