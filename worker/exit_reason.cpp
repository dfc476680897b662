#include "worker/exit_reason.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "ipc/exchange.hpp"

namespace bulkhead::worker {
namespace {

using ExitKind = ipc::ExitReason::Kind;

struct FatalSignal {
  int number;
  std::string_view name;
  std::string_view text;
};

constexpr std::array<FatalSignal, 7> kFatalSignals{{
    {SIGSEGV, "SIGSEGV", "an illegal memory access"},
    {SIGBUS, "SIGBUS", "a bus error"},
    {SIGILL, "SIGILL", "an illegal instruction"},
    {SIGFPE, "SIGFPE", "an arithmetic error, such as an integer division by zero"},
    {SIGABRT, "SIGABRT", "an abort"},
    {SIGTRAP, "SIGTRAP", "a trap"},
    {SIGSYS, "SIGSYS", "a bad system call"},
}};

ipc::ExitReason* exit_reason = nullptr;
std::atomic<bool> in_kernel{false};
std::atomic_flag dying;

template <std::size_t Size>
void put(std::array<char, Size>& field, std::string_view text) {
  field[text.copy(field.data(), Size - 1)] = '\0';
}

void on_signal(int number, siginfo_t* info, void* /*context*/) {
  const bool sent = info->si_code <= 0;
  const ExitKind own = in_kernel ? ExitKind::fault : ExitKind::crash;
  exit_reason->signal = number;
  if (!sent && info->si_code != SI_KERNEL && (number == SIGSEGV || number == SIGBUS)) {
    exit_reason->address = reinterpret_cast<std::uint64_t>(info->si_addr);
    exit_reason->has_address = 1;
  }
  for (const FatalSignal& fatal : kFatalSignals) {
    if (fatal.number == number)
      die(sent && info->si_pid != ::getpid() ? ExitKind::outside : own, 0, fatal.name, fatal.text);
  }
}

}  // namespace

void catch_fatal_signals(ipc::ExitReason& reason) {
  exit_reason = &reason;
  // A stack of its own, so that an overflow is reported too.
  static std::array<char, 128 << 10> handler_stack;
  const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
  ::sigaltstack(&stack, nullptr);

  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const FatalSignal& fatal : kFatalSignals) ::sigaction(fatal.number, &action, nullptr);
}

void die(ExitKind kind, int code, std::string_view name, std::string_view text, os::Clock::time_point when) {
  if (!dying.test_and_set()) {
    exit_reason->code = code;
    exit_reason->time = when.time_since_epoch().count();
    put(exit_reason->name, name);
    put(exit_reason->text, text);
    exit_reason->kind.store(kind, std::memory_order_release);
    ipc::ring_bell(ipc::kSupervisorBellFd);
  }
  ::sleep(10);
  ::_exit(1);
}

InKernel::InKernel() { in_kernel = true; }
InKernel::~InKernel() { in_kernel = false; }

}  // namespace bulkhead::worker
