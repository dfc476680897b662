#include "worker/isolation/roles.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>

#include "worker/errors.hpp"

namespace bulkhead::worker::isolation {
namespace {

void release(Matmul& matmul) { std::atomic_ref(matmul.control().released) = 1; }

Matrix run_once(Matmul& matmul, Output output) {
  release(matmul);
  return matmul.run(output);
}

/// Returns whether the product was right.
bool report(const Machine& machine, std::string_view who, const std::function<Matrix()>& work) {
  int code = 0;
  std::string name = machine.success_name();
  bool right = false;
  try {
    right = is_their_product(work());
  } catch (const StickyError& error) {
    code = error.code;
    name = error.name;
  } catch (const TaskRefused& error) {
    code = error.refusal.code.value_or(-1);
    name = error.refusal.name;
  }
  say(fmt::format("{} {} {} {}", who, code, name, right ? "right" : "wrong"));
  return right;
}

/// A run before the fault shows that any later failure is caused by the fault, and pays the costs of a first launch.
std::unique_ptr<Matmul> rehearsed(Machine& machine, Context context) {
  std::unique_ptr<Matmul> matmul = machine.prepare(context);
  if (!is_their_product(run_once(*matmul, Output::valid)))
    throw std::runtime_error("a matmul was wrong before any fault");
  matmul->control() = {};
  return matmul;
}

/// Calls `meanwhile` while `healthy` is in progress on another thread.
void stand_by(const Machine& machine, Matmul& healthy, const std::function<void()>& meanwhile) {
  std::future<Matrix> product = std::async(std::launch::async, [&] { return healthy.run(Output::valid); });
  while (std::atomic_ref(healthy.control().started) == 0) {
    // A matmul can end before its release only by failing, so this throws.
    if (product.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready) product.get();
  }
  say("working");
  meanwhile();
  release(healthy);
  report(machine, "bystander", [&] { return product.get(); });
}

void fault(const Machine& machine, Matmul& faulty) {
  say("faulting");
  report(machine, "faulter", [&] { return run_once(faulty, Output::null); });
}

bool go_on(Machine& machine, std::string_view way, Context context) {
  return report(machine, way, [&] { return run_once(*machine.prepare(context), Output::valid); });
}

}  // namespace

void say(std::string_view line) {
  const std::string whole = fmt::format("{}\n", line);
  if (::write(STDOUT_FILENO, whole.data(), whole.size()) < 0) std::_Exit(EXIT_FAILURE);
}

void play_both(Machine& machine, Context context) {
  {
    const std::unique_ptr<Matmul> healthy = rehearsed(machine, context);
    const std::unique_ptr<Matmul> faulty = rehearsed(machine, context);
    stand_by(machine, *healthy, [&] { fault(machine, *faulty); });
  }
  if (go_on(machine, "new_context", Context::own)) return;
  machine.reset();
  go_on(machine, "context_reset", Context::shared);
}

void play_bystander(Machine& machine) {
  stand_by(machine, *rehearsed(machine, Context::shared), [] {
    while (std::getchar() != EOF) {
    }
  });
}

void play_faulter(Machine& machine) { fault(machine, *rehearsed(machine, Context::shared)); }

void play_successor(Machine& machine) { go_on(machine, "new_process", Context::shared); }

}  // namespace bulkhead::worker::isolation
