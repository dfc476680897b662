#include "supervisor/scheduling/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::scheduling {
namespace {

using Kind = ipc::Finding::Kind;

std::string element_text(ipc::Type type, std::uint64_t reported) {
  if (type == ipc::Type::f64) return fmt::format("{}", std::bit_cast<double>(reported));
  if (is_float(type)) return fmt::format("{}", static_cast<float>(std::bit_cast<double>(reported)));
  return is_signed_integer(type) ? fmt::format("{}", static_cast<std::int64_t>(reported)) : fmt::format("{}", reported);
}

std::string overrun_text(const ipc::Slot& slot, const ipc::Finding& finding) {
  return fmt::format("write {} of {}, which has {}: the first at index {}, {} changed in all",
                     finding.index < 0 ? "before the start" : "past the end", slot.name,
                     support::counted(slot.count, "element"), finding.index, support::size_text(finding.count));
}

std::string difference_text(const ipc::Slot& slot, const ipc::Finding& finding, const std::string& from) {
  std::string text =
      fmt::format("{} of {} of {} differ{} from {}; the first is at index {}: got {}, want {}", finding.count,
                  support::counted(slot.count, "element"), slot.name, finding.count == 1 ? "s" : "", from,
                  finding.index, finding.first_is_unwritten != 0 ? "poison" : element_text(slot.type, finding.got),
                  element_text(slot.type, finding.want));
  if (finding.worst_error > 0) text += fmt::format("; worst error {:.6g}", finding.worst_error);
  if (finding.unwritten > 0) text += fmt::format("; {} never written", finding.unwritten);
  return text;
}

Result verdict_of_finding(const ipc::Recipe& recipe, const ipc::Finding& finding, std::uint32_t run) {
  const ipc::Slot& slot = recipe.slots[finding.slot];
  Result result;
  if (finding.kind == Kind::guard) {
    result = failure_of(Status::fault, {"GUARD_OVERWRITTEN", overrun_text(slot, finding)});
  } else if (finding.kind == Kind::mismatch) {
    result = failure_of(Status::mismatch, {"MISMATCH", difference_text(slot, finding, "what is expected")});
  } else {
    result = failure_of(Status::nondeterministic, {"RUNS_DIFFER", difference_text(slot, finding, "the first run")});
  }
  JobError& error = *result.error;
  error.buffer = slot.name;
  error.index = finding.index;
  if (recipe.repeat > 1 || run > 1) {
    error.run = run;
    error.message = run <= recipe.repeat ? fmt::format("run {} of {}: {}", run, recipe.repeat, error.message)
                                         : fmt::format("timed sample {}: {}", run - recipe.repeat, error.message);
  }
  return result;
}

}  // namespace

Result failure_of(Status status, JobError error) {
  Result result;
  result.status = status;
  result.error = std::move(error);
  return result;
}

Result verdict_of(const ipc::Refusal& refusal) {
  JobError error{refusal.name, refusal.message, refusal.code};
  error.step = refusal.step;
  return failure_of(refusal.kind == ipc::Refusal::Kind::module ? Status::compile_error : Status::launch_error, error);
}

Result verdict_of(const ipc::Recipe& recipe, Completion& completion) {
  const ipc::Finding& finding = completion.finding;
  ipc::TaskReport& report = completion.report;
  Result result = report.refusal               ? verdict_of(*report.refusal)
                  : finding.kind != Kind::none ? verdict_of_finding(recipe, finding, report.runs)
                                               : Result{};
  result.output = std::move(report.output);
  if (!report.refusal) result.ms = completion.ms;
  if (result.status != Status::ok) return result;

  if (const auto& timing = report.timing)
    result.timing = {timing->median_ms, timing->min_ms, timing->noise, timing->samples};
  if (finding.zeros_pass != 0) {
    result.warnings.push_back(
        fmt::format("all zeros would also have met the expectation for {}", recipe.slots[finding.zeros_pass - 1].name));
  }
  return result;
}

std::optional<JobError> too_large(const ipc::Recipe& recipe, const DeviceSpec& device) {
  std::uint64_t total = 0;
  for (const ipc::Slot& slot : recipe.slots) total += std::min(bytes_of(slot), UINT64_MAX - total);
  if (total <= device.info.memory_bytes) return std::nullopt;
  const ipc::Slot& largest = *std::ranges::max_element(recipe.slots, {}, ipc::bytes_of);
  JobError error{"OUT_OF_MEMORY",
                 fmt::format("out of memory: the job's buffers take {}, {} of it for {}, but {} has {}",
                             support::size_text(total), support::size_text(bytes_of(largest)), largest.name,
                             device.name, support::size_text(device.info.memory_bytes))};
  error.buffer = largest.name;
  return error;
}

}  // namespace bulkhead::scheduling
