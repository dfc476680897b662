#include "worker/last_words.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "ipc/exchange.hpp"

namespace bulkhead::worker {
namespace {

using Ending = ipc::LastWords::Kind;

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

ipc::LastWords* last_words = nullptr;
std::atomic<bool> in_kernel{false};
std::atomic_flag dying;

template <std::size_t Size>
void put(std::array<char, Size>& field, std::string_view text) {
  field[text.copy(field.data(), Size - 1)] = '\0';
}

void on_signal(int number, siginfo_t* info, void* /*context*/) {
  const bool sent = info->si_code <= 0;
  const Ending own = in_kernel ? Ending::fault : Ending::crash;
  last_words->signal = number;
  if (!sent && info->si_code != SI_KERNEL && (number == SIGSEGV || number == SIGBUS)) {
    last_words->address = reinterpret_cast<std::uint64_t>(info->si_addr);
    last_words->has_address = 1;
  }
  for (const FatalSignal& fatal : kFatalSignals) {
    if (fatal.number == number)
      die(sent && info->si_pid != ::getpid() ? Ending::outside : own, 0, fatal.name, fatal.text);
  }
}

}  // namespace

void catch_fatal_signals(ipc::LastWords& words) {
  last_words = &words;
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

void die(Ending kind, int code, std::string_view name, std::string_view text, os::Clock::time_point when) {
  if (!dying.test_and_set()) {
    last_words->code = code;
    last_words->time = when.time_since_epoch().count();
    put(last_words->name, name);
    put(last_words->text, text);
    last_words->kind.store(kind, std::memory_order_release);
    ipc::ring_bell(ipc::kSupervisorBellFd);
  }
  ::sleep(10);
  ::_exit(1);
}

InKernel::InKernel() { in_kernel = true; }
InKernel::~InKernel() { in_kernel = false; }

}  // namespace bulkhead::worker
