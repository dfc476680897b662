#include "supervisor/commands/isolation/trial.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstring>
#include <map>
#include <sstream>

#include "supervisor/commands/isolation/child.hpp"

namespace bulkhead::isolation {
namespace {

Ending ending_of_process(std::optional<int> status) {
  if (!status) return {std::nullopt, "TIMED_OUT"};
  if (!WIFSIGNALED(*status)) return {std::nullopt, fmt::format("EXITED_WITH_{}", WEXITSTATUS(*status))};
  const char* name = ::sigabbrev_np(WTERMSIG(*status));
  return {WTERMSIG(*status), fmt::format("SIG{}", name != nullptr ? name : "NAL")};
}

Ending parse_ending(const std::string& text) {
  std::istringstream words(text);
  int code = 0;
  std::string name;
  std::string product;
  if (!(words >> code >> name >> product)) throw std::runtime_error("the helper's report is malformed: " + text);
  return {code, name, product == "right"};
}

/// One helper process, and what it has said: each line under its first word.
class Player {
 public:
  Player(const Setup& setup, const std::string& role)
      : child_({setup.helper.string(), setup.cpu ? "cpu" : "cuda", std::to_string(setup.ordinal), role},
               setup.time_allowed) {}

  /// Returns the rest of the line.
  std::string require(const std::string& word) {
    if (const auto rest = await(word)) return *rest;
    if (said_.contains("no_driver")) throw NoDriver(said_["no_driver"]);
    if (said_.contains("unusable")) throw std::runtime_error(said_["unusable"]);
    throw std::runtime_error("the helper ended too soon: " + ending_of_process(child_.wait()).name);
  }

  /// A matmul that never reports has shared the fate of its process.
  Ending ending_of(const std::string& who) {
    const auto rest = await(who);
    return rest ? parse_ending(*rest) : ending_of_process(child_.wait());
  }

  bool has_reported(const std::string& who) { return await(who).has_value(); }
  void release() { child_.end_input(); }
  void await_exit() { child_.wait(); }

 private:
  std::optional<std::string> await(const std::string& word) {
    while (!said_.contains(word)) {
      const auto line = child_.read_line();
      if (!line) return std::nullopt;
      const std::size_t space = line->find(' ');
      said_[line->substr(0, space)] = space == std::string::npos ? "" : line->substr(space + 1);
    }
    return said_[word];
  }

  Child child_;
  std::map<std::string, std::string> said_;
};

Trial begin_trial(const std::string& mode, Player& player) {
  const std::string device = player.require("device");
  const std::size_t space = device.find(' ');
  player.require("working");
  return {mode, device.substr(0, space), space == std::string::npos ? "" : device.substr(space + 1)};
}

}  // namespace

Trial try_threads(const Setup& setup, const std::string& mode) {
  Player both(setup, mode);
  Trial trial = begin_trial(mode, both);
  both.require("faulting");
  trial.faulter = both.ending_of("faulter");
  trial.bystander = both.ending_of("bystander");
  // The process tries each way once it has reported the step before, and stops at the first that works.
  std::string before = "bystander";
  for (const char* way : {"new_context", "context_reset"}) {
    if (trial.recovered() || !both.has_reported(before)) break;
    trial.attempts.push_back({way, both.ending_of(way)});
    before = way;
  }
  return trial;
}

Trial try_processes(const Setup& setup) {
  Player bystander(setup, "bystander");
  Trial trial = begin_trial("process", bystander);

  Player faulter(setup, "faulter");
  faulter.require("faulting");
  trial.faulter = faulter.ending_of("faulter");
  // The bystander must outlast the driver's clearing up as well.
  faulter.await_exit();
  bystander.release();
  trial.bystander = bystander.ending_of("bystander");

  trial.attempts.push_back({"new_process", Player(setup, "successor").ending_of("new_process")});
  return trial;
}

}  // namespace bulkhead::isolation
