#include "tests/fuzz/job_checks.hpp"

#include <algorithm>
#include <filesystem>

#include "support/json_reader.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace bulkhead::fuzz {
namespace {

constexpr std::uint64_t kMostFuzzedJobs = 100;

const ipc::Slot& slot_at(const Work& work, std::uint32_t index) {
  require(index < work.recipe.slots.size(), "a slot's index is in range");
  return work.recipe.slots[index];
}

void require_valid_sources(const Work& work, JobIndex index) {
  require(work.sources.size() == work.recipe.slots.size(), "there is one source for each slot");
  for (std::uint32_t i = 0; i < work.sources.size(); ++i) {
    const ipc::Slot& slot = slot_at(work, i);
    const BufferSource& source = work.sources[i];
    require(slot.count <= (std::uint64_t{1} << 56) / size_of(slot.type), "a buffer has at most 2^56 bytes");
    require((slot.start == ipc::InitialContents::source) != std::holds_alternative<std::monostate>(source),
            "a slot has a source exactly when it starts from one");
    require(slot.role != ipc::Role::in || (slot.start == ipc::InitialContents::source && !slot.mapped),
            "an input is shared");
    if (const auto* output = std::get_if<JobOutput>(&source)) require(output->job < index, "a producer comes first");
    if (const auto* value = std::get_if<std::shared_ptr<const BufferValue>>(&source)) {
      require((*value)->count * size_of((*value)->type) == bytes_of(slot), "a source is as large as its slot");
      require((*value)->fill.data_bytes <= bytes_of(slot), "a source's data fits its slot");
    }
  }
}

void require_valid_step(const Work& work, const ipc::Step& step) {
  require(step.module < work.modules.size(), "a module's index is in range");
  require(std::ranges::count(work.modules[step.module]->spec.entries, step.entry) == 1, "a module lists its entry");
  for (const ipc::Symbol& symbol : step.symbols) slot_at(work, symbol.slot);
  for (const ipc::Arg& arg : step.args) {
    for (const ipc::Pointer& pointer : arg.pointers) {
      slot_at(work, pointer.slot);
      require(pointer.offset + sizeof(void*) <= arg.bytes.size(), "a pointer lies inside its argument");
    }
  }
}

void require_valid_expectation(const Work& work, const ipc::Expectation& expectation) {
  const ipc::Slot& got = slot_at(work, expectation.got);
  const ipc::Slot& want = slot_at(work, expectation.want);
  require(expectation.got != expectation.want, "no buffer is compared with itself");
  require(got.type == want.type && got.count == want.count, "compared buffers have one type and count");
  require(expectation.rtol >= 0 && expectation.atol >= 0, "tolerances are neither negative nor NaN");
}

void require_valid_save(const Work& work, const Save& save) {
  const std::filesystem::path path = save.path;
  require(slot_at(work, save.slot).save, "a saved slot is marked so");
  require(path.is_relative() && path.has_filename() && path == path.lexically_normal() && *path.begin() != ".." &&
              save.path.find('\0') == std::string::npos,
          "a saved file stays under outputs/");
}

void require_valid_cell(const Work& work, const Cell& cell) {
  const ipc::Slot& slot = slot_at(work, cell.slot);
  require(slot.mapped && cell.index < slot.count, "a control's element lies in a mapped buffer");
}

}  // namespace

bool has_few_jobs(const config::Document& document) {
  std::uint64_t jobs = 0;
  for (const config::JobEntry& entry : document.entries) jobs += entry.sweep.combinations;
  return jobs <= kMostFuzzedJobs;
}

void require_valid(const Job& job) {
  const Work& work = *job.work;
  require(!job.id.empty(), "a job has an id");
  require(job.vars.empty() || support::JsonReader().parse(job.vars).kind() == support::JsonNode::Kind::object,
          "the swept variables are a JSON object");
  require(!work.recipe.steps.empty() && work.recipe.repeat > 0, "a job runs something");
  require(work.timeout > Duration::zero(), "a timeout is positive");
  require_valid_sources(work, job.index);
  for (const JobRange& range : work.after) require(range.end <= job.index, "a job waits only for earlier jobs");
  for (const ipc::Step& step : work.recipe.steps) require_valid_step(work, step);
  for (const ipc::Expectation& expectation : work.recipe.expectations) require_valid_expectation(work, expectation);
  for (const ipc::Delivery& delivery : work.recipe.deliveries) slot_at(work, delivery.slot);
  for (const Save& save : work.saves) require_valid_save(work, save);
  for (const Signal& signal : work.signals) require_valid_cell(work, signal.cell);
  require(std::ranges::is_sorted(work.signals, {}, &Signal::at), "signals are in order of time");
  if (work.heartbeat) require_valid_cell(work, work.heartbeat->cell);
  if (work.stop) require_valid_cell(work, work.stop->cell);
}

}  // namespace bulkhead::fuzz
