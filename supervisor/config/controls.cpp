#include "supervisor/config/controls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "supervisor/config/fields.hpp"
#include "supervisor/config/plan.hpp"
#include "supervisor/config/types.hpp"

namespace bulkhead::config {
namespace {

constexpr Duration kDefaultTimeout = std::chrono::seconds(60);
constexpr Duration kDefaultGrace = std::chrono::seconds(1);

constexpr std::array<std::string_view, 2> kBenchmarkKeys{"samples", "flush_l2"};
constexpr std::array<std::string_view, 4> kSignalKeys{"at", "buffer", "index", "value"};
constexpr std::array<std::string_view, 3> kHeartbeatKeys{"buffer", "index", "within"};
constexpr std::array<std::string_view, 4> kStopKeys{"buffer", "index", "value", "grace"};

/// The statuses in their order, then `any`.
constexpr auto kStatusChoices = [] {
  std::array<std::string_view, kStatusNames.size() + 1> choices{};
  *std::copy(kStatusNames.begin(), kStatusNames.end(), choices.begin()) = "any";
  return choices;
}();

class ControlReader {
 public:
  ControlReader(Work& work, const Keys& keys, Scope& scope, const Slots& slots)
      : work_(work), keys_(keys), scope_(scope), slots_(slots) {}

  void read() {
    const Node* timeout = keys_[Key::timeout];
    work_.timeout = timeout != nullptr ? read_positive_duration(scope_, *timeout, "'timeout'") : kDefaultTimeout;
    if (const Node* node = keys_[Key::retries]) work_.retries = count(*node, "'retries'", {0, INT32_MAX});
    if (const Node* node = keys_[Key::lane]) work_.lane = count(*node, "'lane'", {0, kMostWorkers - 1});
    if (const Node* node = keys_[Key::repeat]) work_.recipe.repeat = count(*node, "'repeat'", {1});
    if (const Node* node = keys_[Key::expect_status]) read_statuses(*node);
    if (const Node* node = keys_[Key::signals]) read_signals(*node);
    if (const Node* node = keys_[Key::heartbeat]) read_heartbeat(*node);
    if (const Node* node = keys_[Key::stop]) read_stop(*node);
    if (const Node* node = keys_[Key::benchmark]) read_benchmark(*node);
  }

 private:
  std::uint32_t count(const Node& node, std::string_view what, Bounds bounds) {
    return static_cast<std::uint32_t>(read_whole(scope_, node, what, bounds));
  }

  [[nodiscard]] bool runs_on_host() const {
    return std::ranges::count(work_.recipe.steps, ipc::EntryKind::host_function, &ipc::Step::kind) != 0;
  }

  void read_statuses(const Node& node) {
    if (node.is_list() && node.items.empty()) fail(node.where, "'expect_status' is empty, so the job could never pass");
    work_.expect_status = {};
    for (const Node* item : node.one_or_many()) {
      const std::size_t choice = read_choice(scope_, *item, "status", kStatusChoices);
      for (std::size_t status = 0; status < kStatusNames.size(); ++status) {
        if (choice == status || choice == kStatusNames.size()) work_.expect_status.add(static_cast<Status>(status));
      }
    }
  }

  void read_benchmark(const Node& node) {
    ipc::Benchmark benchmark;
    if (node.is_map()) {
      node.expect_keys(kBenchmarkKeys, "'benchmark'");
      if (const Node* samples = node.get("samples")) benchmark.samples = count(*samples, "'samples'", {1});
      if (const Node* flush = node.get("flush_l2")) benchmark.flush_l2 = read_flag(scope_, *flush);
    } else if (!read_flag(scope_, node)) {
      return;
    }
    if (runs_on_host()) {
      if (keys_.inherited(Key::benchmark)) return;
      fail(node.where, "'benchmark' measures time on the device, where a function with 'host: true' does not run");
    }
    if (!work_.signals.empty())
      fail(node.where, "'benchmark' cannot be used with 'signals': it would measure the time spent waiting for them");
    work_.recipe.benchmark = benchmark;
  }

  Cell read_cell(const Node& node, Words known, std::string_view what) {
    node.expect_keys(known, what);
    if (runs_on_host())
      fail(node.where,
           fmt::format("{} cannot be used with 'host: true': the function works on copies of the buffers", what));
    const Node& buffer = node.require("buffer", what);
    const std::string name = scope_.text(buffer);
    const std::vector<Output> outputs = slots_.outputs();
    const Output* output = find_output(outputs, name);
    const ipc::Slot* slot = output != nullptr ? &work_.recipe.slots[output->slot] : nullptr;
    if (slot == nullptr || slot->role != ipc::Role::inout || !slot->mapped) {
      fail(buffer.where,
           fmt::format("{} needs {} to be an 'inout' buffer of this job, declared with 'memory: mapped'{}", what,
                       quote(name), slot == nullptr && !outputs.empty() ? output_hint(outputs, name) : ""));
    }
    if (slot->count == 0) fail(buffer.where, fmt::format("buffer {} has no elements", quote(name)));
    const Node* index = node.get("index");
    return {output->slot, index != nullptr ? read_whole(scope_, *index, "'index'", {0, slot->count - 1}) : 0};
  }

  ipc::Bits read_value(const Node* node, Cell cell) {
    const ipc::Type type = work_.recipe.slots[cell.slot].type;
    if (node == nullptr) return encode_element(type, Integer{1});
    return scope_.at(*node, [&] { return encode_element(type, scope_.evaluate(*node)); });
  }

  void read_signals(const Node& node) {
    constexpr std::string_view kWhat = "a signal";
    for (const Node* item : node.one_or_many()) {
      const Cell cell = read_cell(*item, kSignalKeys, kWhat);
      const Duration at = read_duration(scope_, item->require("at", kWhat));
      work_.signals.push_back({at, cell, read_value(&item->require("value", kWhat), cell)});
    }
    std::ranges::stable_sort(work_.signals, {}, &Signal::at);
  }

  void read_heartbeat(const Node& node) {
    constexpr std::string_view kWhat = "'heartbeat'";
    const Cell cell = read_cell(node, kHeartbeatKeys, kWhat);
    work_.heartbeat = Heartbeat{cell, read_positive_duration(scope_, node.require("within", kWhat), "'within'")};
  }

  void read_stop(const Node& node) {
    const Cell cell = read_cell(node, kStopKeys, "'stop'");
    const Node* grace = node.get("grace");
    work_.stop = Stop{cell, read_value(node.get("value"), cell),
                      grace != nullptr ? read_duration(scope_, *grace) : kDefaultGrace};
  }

  Work& work_;
  const Keys& keys_;
  Scope& scope_;
  const Slots& slots_;
};

}  // namespace

void read_controls(Work& work, const Keys& keys, Scope& scope, const Slots& slots) {
  ControlReader(work, keys, scope, slots).read();
}

}  // namespace bulkhead::config
