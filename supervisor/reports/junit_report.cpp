// The JUnit report: one test case per job, which fails exactly when the job did not end as expected.
#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "supervisor/console/wording.hpp"
#include "supervisor/reports/formats.hpp"
#include "supervisor/reports/markup.hpp"

namespace bulkhead::reports {
namespace {

/// JUnit's `failure` is a wrong answer, and its `error` is no answer.
bool gave_an_answer(Status status) {
  return status == Status::ok || status == Status::mismatch || status == Status::nondeterministic;
}

std::string failure_element(const RunView& run, const Result& result) {
  const std::string verdict = console::verdict_text(result, console::Detail::full);
  const std::string details = fmt::format("{}\n\n{}", result.error ? result.error->message : verdict,
                                          console::repeat_text(run.repeat_command(), result.job.id));
  return fmt::format("<{0} type=\"{1}\" message=\"{2}\">{3}</{0}>", gave_an_answer(result.status) ? "failure" : "error",
                     name_of(result.status), escaped(verdict), escaped_lines(details));
}

std::string element_if_any(std::string_view tag, std::string_view text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>", tag, escaped_lines(text));
}

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

class JunitReport final : public Report {
 public:
  void add(const RunView& run, const Result& result) override {
    std::string inside;
    if (!result.passed()) {
      ++(gave_an_answer(result.status) ? failures_ : errors_);
      inside = failure_element(run, result);
    } else if (result.status == Status::skipped) {
      ++skipped_;
      inside = "<skipped/>";
    }
    inside += element_if_any("system-out", result.output) + element_if_any("system-err", joined(result.warnings));
    cases_.push_back(
        {result.job.index, fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.6f}\"{}\n",
                                       escaped(result.job.name), escaped(result.job.id), result.ms.value_or(0) / 1e3,
                                       inside.empty() ? "/>" : fmt::format(">{}</testcase>", inside))});
  }

  void write(const MergedRuns& merged, BufferedOutput& output) override {
    const std::string totals =
        fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")", escaped(merged.title()),
                    cases_.size(), failures_, errors_, std::chrono::duration<double>(merged.running_time()).count());
    output.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    output.write(fmt::format("<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n", totals, skipped_));
    std::ranges::stable_sort(cases_, {}, &Case::index);
    for (const Case& test_case : cases_) output.write(test_case.text);
    output.write(element_if_any("system-err", joined(merged.gaps())));
    output.write("  </testsuite>\n</testsuites>\n");
  }

 private:
  struct Case {
    JobIndex index = 0;
    std::string text;
  };

  std::deque<Case> cases_;
  std::uint64_t failures_ = 0;
  std::uint64_t errors_ = 0;
  std::uint64_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<Report> make_junit_report() { return std::make_unique<JunitReport>(); }

}  // namespace bulkhead::reports
