#include "supervisor/commands/isolation/trial.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstring>
#include <map>
#include <sstream>

#include "supervisor/commands/isolation/helper_process.hpp"

namespace bulkhead::isolation {
namespace {

MatmulOutcome outcome_of_process(std::optional<int> status) {
  if (!status) return {std::nullopt, "TIMED_OUT"};
  if (!WIFSIGNALED(*status)) return {std::nullopt, fmt::format("EXITED_WITH_{}", WEXITSTATUS(*status))};
  const char* name = ::sigabbrev_np(WTERMSIG(*status));
  return {WTERMSIG(*status), fmt::format("SIG{}", name != nullptr ? name : "NAL")};
}

MatmulOutcome parse_outcome(const std::string& text) {
  std::istringstream words(text);
  int code = 0;
  std::string name;
  std::string product;
  if (!(words >> code >> name >> product)) throw std::runtime_error("the helper's report is malformed: " + text);
  return {code, name, product == "right"};
}

/// A helper process playing one role, and the lines that it has printed, keyed by their first word.
class Participant {
 public:
  Participant(const TrialSetup& setup, const std::string& role)
      : process_({setup.helper.string(), setup.cpu ? "cpu" : "cuda", std::to_string(setup.ordinal), role},
                 setup.time_allowed) {}

  /// Waits for the line that starts with `word` and returns the rest of it. Throws if no such line comes.
  std::string require(const std::string& word) {
    if (const auto rest = await(word)) return *rest;
    if (lines_.contains("no_driver")) throw HelperHasNoDriver(lines_["no_driver"]);
    if (lines_.contains("unusable")) throw std::runtime_error(lines_["unusable"]);
    throw std::runtime_error("the helper ended too soon: " + outcome_of_process(process_.wait()).name);
  }

  /// A matmul that never reports ended the way its process did.
  MatmulOutcome outcome_of(const std::string& who) {
    const auto rest = await(who);
    return rest ? parse_outcome(*rest) : outcome_of_process(process_.wait());
  }

  bool has_reported(const std::string& who) { return await(who).has_value(); }
  void release() { process_.end_input(); }
  void await_exit() { process_.wait(); }

 private:
  std::optional<std::string> await(const std::string& word) {
    while (!lines_.contains(word)) {
      const auto line = process_.read_line();
      if (!line) return std::nullopt;
      const std::size_t space = line->find(' ');
      lines_[line->substr(0, space)] = space == std::string::npos ? "" : line->substr(space + 1);
    }
    return lines_[word];
  }

  HelperProcess process_;
  std::map<std::string, std::string> lines_;
};

Trial begin_trial(const std::string& mode, Participant& participant) {
  const std::string device = participant.require("device");
  const std::size_t space = device.find(' ');
  participant.require("working");
  return {mode, device.substr(0, space), space == std::string::npos ? "" : device.substr(space + 1)};
}

}  // namespace

Trial try_threads(const TrialSetup& setup, const std::string& mode) {
  Participant both(setup, mode);
  Trial trial = begin_trial(mode, both);
  both.require("faulting");
  trial.faulter = both.outcome_of("faulter");
  trial.bystander = both.outcome_of("bystander");
  // The helper tries each recovery after reporting the previous step, and stops at the first that works.
  std::string before = "bystander";
  for (const char* way : {"new_context", "context_reset"}) {
    if (trial.recovered() || !both.has_reported(before)) break;
    trial.attempts.push_back({way, both.outcome_of(way)});
    before = way;
  }
  return trial;
}

Trial try_processes(const TrialSetup& setup) {
  Participant bystander(setup, "bystander");
  Trial trial = begin_trial("process", bystander);

  Participant faulter(setup, "faulter");
  faulter.require("faulting");
  trial.faulter = faulter.outcome_of("faulter");
  // The bystander must also survive the driver's cleanup of the faulting process.
  faulter.await_exit();
  bystander.release();
  trial.bystander = bystander.outcome_of("bystander");

  trial.attempts.push_back({"new_process", Participant(setup, "successor").outcome_of("new_process")});
  return trial;
}

}  // namespace bulkhead::isolation
