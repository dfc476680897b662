#include "supervisor/console/summary.hpp"

#include <fmt/core.h>

#include "supervisor/console/wording.hpp"
#include "support/text.hpp"

namespace bulkhead::console {

Summary::Summary(const RunInfo& info)
    : counts_{.jobs = info.jobs},
      served_(info.served),
      repeat_command_(command_text(info.repeat_command)),
      rankings_(info.devices) {}

void Summary::add(const Result& result) {
  if (served_) ++counts_.jobs;
  ++counts_.done;
  ++statuses_[result.status];
  if (!result.passed()) {
    ++counts_.failed;
    failures_.add(result, repeat_command_);
  }
  if (result.benchmark) rankings_.add(result);
}

void Summary::add_earlier(const Result& result) {
  ++earlier_;
  add(result);
}

RunOutcome Summary::outcome(Ending ending, std::string reason, std::uint64_t written) const {
  const Duration elapsed = os::Clock::now() - start_;
  return {ending, std::move(reason), counts_, statuses_, earlier_ + written, elapsed, earlier_, served_};
}

std::string Summary::text(const RunOutcome& outcome, const std::filesystem::path& folder) const {
  const std::string resume_hint =
      outcome.ending == Ending::complete || served_
          ? ""
          : fmt::format("To continue, run it again with: --out {} --resume\n", support::shell_word(folder.native()));
  return fmt::format("{}\nResult: {}\nFolder: {}\n{}{}{}", counts_text(outcome),
                     support::printable(ending_text(outcome)), support::printable(folder.native()), resume_hint,
                     failures_.text(), rankings_.text());
}

}  // namespace bulkhead::console
