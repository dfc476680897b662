#include "supervisor/commands/isolation/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace bulkhead::isolation {
namespace {

using Row = std::array<std::string, 5>;

std::string error_text(const MatmulOutcome& outcome) {
  if (outcome.code == 0) return "no error";
  const std::string name = support::printable(outcome.name);
  return outcome.code ? fmt::format("{} ({})", name, *outcome.code) : name;
}

std::string product_text(const MatmulOutcome& outcome) {
  if (outcome.right) return "right";
  return outcome.code == 0 ? "wrong" : "lost";
}

std::string aligned(const std::vector<Row>& rows) {
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      text += fmt::format("{:{}}  ", row[column], widths[column]);
    text += row.back() + '\n';
  }
  return text;
}

std::string attempts_text(const Trial& trial) {
  if (trial.attempts.empty()) return fmt::format("  {}: no process was left to try\n", trial.mode);
  std::string text;
  for (const auto& [way, outcome] : trial.attempts) {
    std::string words = way;
    std::ranges::replace(words, '_', ' ');
    const std::string result = outcome.code == 0 ? "a " + product_text(outcome) + " result" : error_text(outcome);
    text += fmt::format("  {}: a {} gave {}\n", trial.mode, words, result);
  }
  return text;
}

void write(support::JsonWriter& json, const MatmulOutcome& outcome) {
  json.field("code", outcome.code);
  json.field("name", outcome.name);
  json.field("right", outcome.right);
}

void write(support::JsonWriter& json, const Trial& trial) {
  json.field("mode", trial.mode);
  json.field("bystander_ok", trial.bystander.right);
  json.field("recovered", trial.recovered());
  json.field("device", trial.device);
  json.object("faulter", [&](support::JsonWriter& side) { write(side, trial.faulter); });
  json.object("bystander", [&](support::JsonWriter& side) { write(side, trial.bystander); });
  json.objects("attempts", trial.attempts, [](support::JsonWriter& item, const RecoveryAttempt& attempt) {
    item.field("way", attempt.way);
    write(item, attempt.outcome);
  });
}

}  // namespace

std::string table_text(const std::vector<Trial>& trials) {
  std::vector<Row> rows{Row{"mode", "faulting matmul", "healthy matmul", "its result", "could go on"}};
  std::string attempts;
  for (const Trial& trial : trials) {
    rows.push_back({trial.mode, error_text(trial.faulter), error_text(trial.bystander), product_text(trial.bystander),
                    trial.recovered() ? "yes" : "no"});
    attempts += attempts_text(trial);
  }
  const Trial& first = trials.front();
  const std::string device = first.model.empty() ? first.device : fmt::format("{} ({})", first.device, first.model);
  return fmt::format("One matmul writes to a null pointer while another is in progress, on {}.\n\n{}\nGoing on:\n{}",
                     support::printable(device), aligned(rows), attempts);
}

std::string json_text(const std::vector<Trial>& trials) {
  std::string text = "[";
  for (const Trial& trial : trials) {
    if (&trial != trials.data()) text += ",\n ";
    support::JsonWriter(text).write_object([&](support::JsonWriter& json) { write(json, trial); });
  }
  return text + "]\n";
}

}  // namespace bulkhead::isolation
