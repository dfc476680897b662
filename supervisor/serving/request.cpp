#include "supervisor/serving/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "supervisor/config/job_catalog.hpp"
#include "supervisor/serving/attachments.hpp"

namespace bulkhead::serving {

using config::fail;
using config::Node;

Request::Request(std::shared_ptr<const RequestLine> line, Owner owner, const NamedBuffers& names, ServerState& server)
    : line_(std::move(line)),
      owner_(owner),
      context_(*line_, names, server),
      plan_(line_->config(), context_),
      unanswered_(plan_.size()),
      outcomes_(plan_.size()) {
  plan_.require_lanes(server.lanes);
  if (const Node* returns = (*line_)["return"]) read_returns(*returns);
  if (const Node* keeps = (*line_)["keep"]) read_keeps(*keeps);
}

config::Output Request::output_for(const config::Pair& pair) {
  if (size() != 1) fail(pair.key->where, fmt::format("this needs a line with one job, and the line has {}", size()));
  const std::vector<config::Output> outputs = plan_.outputs(first());
  const std::string& name = pair.key->text;
  if (const config::Output* output = find_output(outputs, name)) return *output;
  fail_not_an_output(outputs, name, pair.key->where);
}

void Request::read_returns(const Node& returns) {
  returns.expect_map("'return'");
  if (returns.pairs.empty()) return;
  auto work = std::make_shared<Work>(*plan_.job(first()).work);
  for (const config::Pair& pair : returns.pairs) add_delivery(*work, output_for(pair).slot, *line_, *pair.value);
  delivering_ = std::move(work);
}

void Request::read_keeps(const Node& keeps) {
  keeps.expect_map("'keep'");
  for (const config::Pair& pair : keeps.pairs) {
    const config::Output output = output_for(pair);
    if (!pair.value->is_scalar()) fail(pair.value->where, "it must be the name to keep the buffer under");
    const config::Buffer buffer{output.type, output.shape, config::element_count(output.shape, output.type), false,
                                JobOutput{first(), output.slot}};
    if (!kept_.emplace(pair.value->text, buffer).second)
      fail(pair.value->where, "two buffers are kept under this name");
  }
}

scheduling::Admission Request::take_next() {
  scheduling::Admission admission = admission_of(first() + taken_++, true);
  // Only the first run delivers. By the time of `again`, the client has its answer and may have reused that memory.
  if (delivering_) admission.job.work = std::move(delivering_);
  return admission;
}

scheduling::Admission Request::admission_of(JobIndex index, bool report) {
  std::set<std::uint32_t> consumed;
  for (const config::OutputUse& use : plan_.uses_of(index)) consumed.insert(use.slot);
  for (const auto& [name, buffer] : kept_) consumed.insert(std::get<JobOutput>(buffer.source).slot);
  Job job = plan_.job(index);
  job.owner = owner_;
  job.request = line_->number;
  return {std::move(job), report, {consumed.begin(), consumed.end()}};
}

JobIndex Request::cancel() {
  const JobIndex cancelled = size() - std::exchange(taken_, size());
  unanswered_ -= cancelled;
  return cancelled;
}

void Request::count_answer() {
  if (--unanswered_ == 0) context_.release_borrowed();
}

void Request::set_outcome(JobIndex index, scheduling::JobOutcome outcome, std::optional<std::uint64_t> hash) {
  outcomes_[index - first()] = outcome;
  if (hash) hashes_[index] = *hash;
}

std::optional<std::uint64_t> Request::hash(JobIndex index) const {
  const auto found = hashes_.find(index);
  return found != hashes_.end() ? std::optional(found->second) : std::nullopt;
}

bool Request::awaited(JobOutput output) const {
  const std::span<const config::OutputUse> uses = plan_.uses_of(output.job);
  const auto to_come = std::ranges::lower_bound(uses, first() + taken_, {}, &config::OutputUse::consumer);
  return std::ranges::find(to_come, uses.end(), output.slot, &config::OutputUse::slot) != uses.end();
}

}  // namespace bulkhead::serving
