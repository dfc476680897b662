#include "supervisor/config/output_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "supervisor/config/fields.hpp"

namespace bulkhead::config {
namespace {

constexpr std::array<std::string_view, 3> kToleranceKeys{"rtol", "atol", "equal_nan"};

ipc::Expectation default_expectation(std::uint32_t got, std::uint32_t want, ipc::Type type) {
  switch (type) {
    case ipc::Type::f64: return {got, want, 1e-7, 1e-7};
    case ipc::Type::f32: return {got, want, 1.3e-6, 1e-5};
    case ipc::Type::f16: return {got, want, 1e-3, 1e-5};
    case ipc::Type::bf16: return {got, want, 1.6e-2, 1e-5};
    default: return {got, want};
  }
}

/// Only an explicit `null` drops a check or a save. An empty value is a mistake.
bool is_cleared(const Pair& pair) { return pair.value->is_null() && !pair.value->text.empty(); }

double read_tolerance_value(Scope& scope, const Node* node) {
  if (node == nullptr) return 0;
  const double margin = read_real(scope, *node);
  if (!(margin >= 0)) fail(node->where, "a tolerance must be 0 or more");
  return margin;
}

std::string normalise_save_path(std::string_view written) {
  const auto refuse = [&](std::string_view why) { fail(fmt::format("cannot save to {}: {}", quote(written), why)); };
  constexpr std::string_view kOutside = "a saved file must stay inside the run's outputs folder";
  if (written.starts_with('/')) refuse(kOutside);
  std::string path;
  std::string_view part;
  for (std::size_t start = 0; start <= written.size(); start += part.size() + 1) {
    part = written.substr(start, written.find('/', start) - start);
    if (part.size() > NAME_MAX) refuse("the name is too long for a file");
    if (part == "..") {
      if (path.empty()) refuse(kOutside);
      path.resize(path.rfind('/') == std::string::npos ? 0 : path.rfind('/'));
    } else if (!part.empty() && part != ".") {
      if (!path.empty()) path += '/';
      path += part;
    }
  }
  if (part.empty() || part == "." || part == "..") refuse("it names a folder, not a file");
  return path;
}

}  // namespace

void InheritedNames::check() const {
  const Node* first = nullptr;
  for (const auto& [name, fits] : fits_) {
    if (!fits && (first == nullptr || name->where < first->where)) first = name;
  }
  if (first == nullptr) return;
  fail(first->where, fmt::format("{} is not an out or inout buffer of any job that inherits this", quote(first->text)));
}

const Output* OutputKeyReader::named_output(Key key, const Pair& pair, const std::vector<Output>& outputs) {
  const std::string name = scope_.text(*pair.key);
  const Output* output = find_output(outputs, name);
  const bool inherited = keys_.inherited(key) || pair.merged;
  if (output == nullptr && !inherited) fail_not_an_output(outputs, name, pair.key->where);
  inherited_.note(*pair.key, output != nullptr);
  return output;
}

void OutputKeyReader::read_expectations() {
  const Node* expect = keys_[Key::expect];
  const Node* tolerance = keys_[Key::tolerance];
  if (expect == nullptr && tolerance == nullptr) return;
  const std::vector<Output> outputs = slots_.outputs();
  if (expect != nullptr) {
    expect->expect_map("'expect'");
    for (const Pair& pair : expect->pairs) {
      const Output* output = is_cleared(pair) ? nullptr : named_output(Key::expect, pair, outputs);
      if (output == nullptr) continue;
      work_.recipe.expectations.push_back(default_expectation(output->slot, read_wanted(pair, *output), output->type));
    }
  }
  if (tolerance != nullptr) read_tolerances(*tolerance, outputs);
}

std::uint32_t OutputKeyReader::read_wanted(const Pair& pair, const Output& output) {
  const Node& node = *pair.value;
  if (node.is_list()) fail(node.where, "to expect a list of numbers, write {values: [...]}");
  const std::uint32_t index =
      node.is_map() ? slots_.bind_wanted(pair, output) : slots_.bind_wanted(scope_.text(node), node.where);
  if (index == output.slot) fail(node.where, quote(output.name) + " would be compared with itself");
  const ipc::Slot& got = work_.recipe.slots[output.slot];
  const ipc::Slot& want = work_.recipe.slots[index];
  if (got.type != want.type || got.count != want.count) {
    fail(node.where,
         fmt::format("cannot compare {} ({} elements of {}) with {} ({} of {}): type and size must be the same",
                     quote(got.name), got.count, name_of(got.type), quote(want.name), want.count, name_of(want.type)));
  }
  return index;
}

void OutputKeyReader::read_tolerances(const Node& node, const std::vector<Output>& outputs) {
  node.expect_map("'tolerance'");
  const bool by_buffer = std::ranges::any_of(node.pairs, [](const Pair& pair) { return pair.value->is_map(); });
  if (!by_buffer) return apply_tolerance(node, std::nullopt);
  for (const Pair& pair : node.pairs) {
    if (pair.value->is_null()) continue;
    if (!pair.value->is_map())
      fail(pair.key->where, "'tolerance' must be either {rtol, atol, equal_nan} or {BUFFER: {...}}, not a mix of both");
    if (const Output* output = named_output(Key::tolerance, pair, outputs)) apply_tolerance(*pair.value, output->slot);
  }
}

void OutputKeyReader::apply_tolerance(const Node& node, std::optional<std::uint32_t> only_slot) {
  node.expect_keys(kToleranceKeys, "'tolerance'");
  const bool margins = node.get("rtol") != nullptr || node.get("atol") != nullptr;
  const double rtol = read_tolerance_value(scope_, node.get("rtol"));
  const double atol = read_tolerance_value(scope_, node.get("atol"));
  const bool equal_nan = node.get("equal_nan") != nullptr && read_flag(scope_, *node.get("equal_nan"));
  for (ipc::Expectation& expectation : work_.recipe.expectations) {
    if (only_slot && expectation.got != *only_slot) continue;
    expectation.equal_nan = equal_nan;
    if (!margins) continue;
    expectation.rtol = rtol;
    expectation.atol = atol;
  }
}

void OutputKeyReader::read_saves() {
  const Node* save = keys_[Key::save];
  if (save == nullptr) return;
  save->expect_map("'save'");
  const std::vector<Output> outputs = slots_.outputs(true);
  for (const Pair& pair : save->pairs) {
    const Output* output = is_cleared(pair) ? nullptr : named_output(Key::save, pair, outputs);
    if (output == nullptr) continue;
    std::string path = located(pair.value->where,
                               [&] { return normalise_save_path(read_word(scope_, *pair.value, "the file's name")); });
    std::string header = is_npy_path(path) ? make_npy_header(output->type, output->shape) : std::string();
    work_.saves.push_back({output->slot, std::move(path), std::move(header)});
    work_.recipe.slots[output->slot].save = true;
  }
}

}  // namespace bulkhead::config
