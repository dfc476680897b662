#include "supervisor/processes/worker_process.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "support/overloaded.hpp"

namespace bulkhead::processes {
namespace {

using scheduling::Death;
using scheduling::Time;

template <std::size_t Size>
std::string text_of(const std::array<char, Size>& field) {
  return {field.data(), ::strnlen(field.data(), Size)};
}

std::optional<Time> time_of(os::Clock::rep ticks) {
  return ticks != 0 ? std::optional(Time(os::Clock::duration(ticks))) : std::nullopt;
}

Death death_of(const ipc::ExitReason& reason, ipc::ExitReason::Kind kind, Time now) {
  using Kind = ipc::ExitReason::Kind;
  Death death{kind == Kind::fault ? DeathCause::fault : kind == Kind::outside ? DeathCause::killed : DeathCause::crash};
  if (kind == Kind::out_of_memory) death.cause = DeathCause::device;
  death.error = {text_of(reason.name), text_of(reason.text)};
  death.detail = death.error.name;
  if (reason.code != 0) {
    death.error.code = reason.code;
    death.detail += fmt::format(" ({})", reason.code);
  } else if (reason.signal == 0) {
    death.detail = death.error.message;
  } else if (kind == Kind::crash) {
    death.error.message += " in host code";
  }
  death.when = std::min(time_of(reason.time).value_or(now), now);
  return death;
}

/// A worker catches the signals that its own code can raise, so any other came from outside.
Death death_of(int status, Time now) {
  const std::string text = os::status_text(status);
  if (WIFSIGNALED(status)) return {DeathCause::killed, {text, "the worker was killed by " + text}, text, now};
  return {DeathCause::crash, {"EXITED", "host code ended the worker with " + text}, text, now};
}

}  // namespace

static_assert(ipc::kExchangeFd == 3 && ipc::kSocketFd == 4 && ipc::kWorkerBellFd == 5 && ipc::kSupervisorBellFd == 6);

WorkerProcess::WorkerProcess(Reactor& reactor, const std::vector<std::string>& command, std::uint32_t device)
    : device_(device),
      exchange_file_(os::make_memory_file("bulkhead-exchange", sizeof(ipc::Exchange))),
      memory_(exchange_file_.get(), os::Access::read_write),
      exchange_(*reinterpret_cast<ipc::Exchange*>(memory_.data())),
      bell_(os::checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd")),
      output_(os::make_memory_file("bulkhead-output", ipc::kOutputFileBytes)),
      sender_(exchange_.commands, sockets_.first.get()),
      receiver_(exchange_.reports, sockets_.first.get()),
      child_(reactor.spawn({command,
                            {os::kDevNull, output_.get(), output_.get(), exchange_file_.get(), sockets_.second.get(),
                             bell_.get(), reactor.bell()}})) {
  exchange_file_ = os::Descriptor();
  sockets_.second = os::Descriptor();
}

void WorkerProcess::kill() {
  finished_ = true;
  child_.signal_group(SIGKILL);
}

// The order matters. A worker writes a task's report before its mark, and its marks before the reason for its death, so
// reading in the opposite order never finds a death without the tasks that ended before it.
void WorkerProcess::read(bool may_have_stopped) {
  if (finished_) return;
  if (!death_) death_ = cause_of_death();
  if (!death_ && may_have_stopped && child_.stopped()) death_ = {DeathCause::stopped, {}, "SIGSTOP", os::Clock::now()};
  try {
    const ipc::TaskNumber mark = exchange_.board.mark.load(std::memory_order_acquire);
    if (mark - last_taken_ > tasks_.size()) throw ipc::ProtocolError("the worker's progress mark is corrupt");
    while (std::optional<ipc::Frame> frame = receiver_.receive()) handle_report(std::move(*frame));
    for (ipc::TaskNumber i = 0; i < mark - last_taken_; ++i)
      validate(tasks_[i], exchange_.board.record(last_taken_ + 1 + i).finding);
    mark_ = mark;
  } catch (const ipc::ProtocolError& error) {
    death_ = {DeathCause::protocol, {}, error.what(), os::Clock::now()};
  }
  const Time now = os::Clock::now();
  if (mark_ != last_taken_) time_per_task_ = (now - read_at_) / (mark_ - last_taken_);
  read_at_ = now;
}

std::optional<Death> WorkerProcess::cause_of_death() const {
  const std::optional<int> status = child_.status();
  const ipc::ExitReason& reason = exchange_.board.exit_reason;
  const ipc::ExitReason::Kind kind = reason.kind.load(std::memory_order_acquire);
  if (kind != ipc::ExitReason::Kind::none) return death_of(reason, kind, os::Clock::now());
  return status ? std::optional(death_of(*status, os::Clock::now())) : std::nullopt;
}

void WorkerProcess::handle_report(ipc::Frame frame) {
  std::visit(support::Overloaded{
                 [&](ipc::Hello&& hello) { hello_ = std::move(hello); },
                 [&](ipc::Ready) { newly_ready_ = !std::exchange(ready_, true); },
                 [&](ipc::StartFailed&& failure) { start_failure_ = std::move(failure); },
                 [&](ipc::TaskReport&& report) {
                   const ipc::TaskNumber position = report.task - last_taken_ - 1;
                   if (position >= tasks_.size()) throw ipc::ProtocolError("the worker reported on an unknown task");
                   tasks_[position].report = std::move(report);
                   tasks_[position].descriptors = std::move(frame.descriptors);
                 },
             },
             ipc::decode<ipc::Report>(frame.bytes));
}

void WorkerProcess::validate(const SentTask& sent, const ipc::Finding& finding) const {
  using Kind = ipc::Finding::Kind;
  const ipc::TaskReport& report = sent.report;
  const std::size_t slots = sent.work ? sent.work->recipe.slots.size() : 0;
  const std::size_t descriptors =
      sent.makes_buffer ? (report.refusal ? 0 : 1) : report.saved.size() + report.kept.size();
  const bool valid = (finding.kind == Kind::none || (finding.kind <= Kind::differs && finding.slot < slots)) &&
                     finding.zeros_pass <= slots && sent.descriptors.size() == descriptors &&
                     (report.kept.empty() || report.kept == sent.keep) &&
                     std::ranges::all_of(report.saved, [&](std::uint32_t slot) { return slot < slots; });
  if (!valid) throw ipc::ProtocolError("the worker's report does not match its task");
}

std::optional<scheduling::Completion> WorkerProcess::take_completion() {
  if (finished_ || last_taken_ == mark_) return std::nullopt;
  SentTask& sent = tasks_.front();
  const Duration took = running_since_ ? read_at_ - *std::exchange(running_since_, {}) : time_per_task_;
  scheduling::Completion completion{exchange_.board.record(++last_taken_).finding, std::move(sent.report),
                                    std::move(sent.descriptors), scheduling::Milliseconds(took).count(),
                                    time_of(exchange_.board.first_launch)};
  tasks_.pop_front();
  return completion;
}

std::optional<scheduling::Progress> WorkerProcess::progress() {
  if (finished_ || tasks_.empty()) return std::nullopt;
  const ipc::Board& board = exchange_.board;
  const SentTask& head = tasks_.front();
  scheduling::Progress progress;
  progress.started = head.work && board.started.load() - (last_taken_ + 1) < ipc::kQueueDepth;
  progress.run = board.run;
  progress.step = head.work && board.step < head.work->recipe.steps.size() ? board.step.load() : 0;
  progress.first_launch = time_of(board.first_launch);
  if (!progress.started) return progress;

  // A queued job is running once the task before it has its mark. A job that runs alone writes each run's start time.
  progress.running_since = head.alone ? time_of(board.run_started) : running_since_.value_or(os::Clock::now());
  if (!running_since_) running_since_ = progress.running_since;
  if (head.controls && progress.running_since)
    progress.heartbeat_lost = head.controls->poll(*progress.running_since, read_at_);
  return progress;
}

std::optional<Death> WorkerProcess::take_death() {
  if (finished_ || !death_) return std::nullopt;
  finished_ = true;
  death_->pid = child_.pid();
  death_->output = take_output();
  if (!ready_ && death_->cause != DeathCause::killed && death_->cause != DeathCause::stopped) {
    death_->cause = DeathCause::failed_start;
    death_->detail = start_failure_ ? start_failure_->reason
                                    : death_->detail + (death_->output.empty() ? "" : ": " + death_->output);
  }
  return std::move(death_);
}

FaultSite WorkerProcess::fault_site() const {
  const auto& addresses = exchange_.board.record(last_taken_ + 1).addresses;
  const ipc::ExitReason& reason = exchange_.board.exit_reason;
  return {{addresses.begin(), addresses.end()},
          reason.has_address != 0 ? std::optional(reason.address) : std::nullopt,
          tasks_.empty() ? nullptr : tasks_.front().work};
}

}  // namespace bulkhead::processes
