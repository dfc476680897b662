// The CSV report: one row per job, in the config's order, with a column for each swept variable.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "supervisor/reports/formats.hpp"
#include "support/json_reader.hpp"
#include "support/text.hpp"

namespace bulkhead::reports {
namespace {

using support::JsonValue;

constexpr std::string_view kColumns =
    "id,name,status,passed,attempts,device,lane,ms,median_ms,min_ms,noise,samples,error,code,xid,buffer,index,message,"
    "run";
constexpr std::size_t kMostCellBytes = 8000;  // Even when escaped, this fits the 32,767 characters of an Excel cell.

std::string text_cell(std::string_view text) {
  std::string cell = support::printable(support::prefix(text, kMostCellBytes));
  // A spreadsheet would run these as a formula, quoted or not.
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(cell[first]) != std::string_view::npos) {
    cell.insert(0, 1, '\'');
  }
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char byte : cell) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

template <class Number>
std::string number_cell(Number number) {
  // Fifteen digits are as many as a spreadsheet keeps.
  if constexpr (std::floating_point<Number>) return std::isfinite(number) ? fmt::format("{:.15g}", number) : "";
  return std::to_string(number);
}

template <class Number>
std::string number_cell(const std::optional<Number>& number) {
  return number ? number_cell(*number) : "";
}

std::string variable_cell(const JsonValue& value) {
  if (value.kind() == JsonValue::Kind::number) return value.json();
  return value.kind() == JsonValue::Kind::string ? text_cell(value.text()) : text_cell(value.json());
}

std::string fixed_cells(const RunView& run, const Result& result) {
  const auto& [place, timing] = std::tie(result.place, result.timing);
  const std::string where = place ? fmt::format("{},{}", text_cell(place->device), place->lane) : ",";
  const std::string times = timing
                                ? fmt::format("{},{},{},{}", number_cell(timing->median_ms),
                                              number_cell(timing->min_ms), number_cell(timing->noise), timing->samples)
                                : ",,,";
  const JobError error = result.error.value_or(JobError());
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}", text_cell(result.job.id),
                     text_cell(result.job.name), name_of(result.status), result.passed(), result.attempts, where,
                     number_cell(result.ms), times, text_cell(error.name), number_cell(error.code),
                     number_cell(result.xid), text_cell(error.buffer), number_cell(error.index),
                     text_cell(error.message), text_cell(run.folder().native()));
}

class CsvReport final : public Report {
 public:
  void add(const RunView& run, const Result& result) override {
    std::vector<std::string> cells(variables_.size());
    for (const JsonValue& variable : json_.parse(result.job.vars.empty() ? "{}" : result.job.vars).items()) {
      const auto column = static_cast<std::size_t>(std::ranges::find(variables_, variable.key()) - variables_.begin());
      if (column == variables_.size()) variables_.emplace_back(variable.key());
      cells.resize(variables_.size());
      cells[column] = variable_cell(variable);
    }
    std::string text = fixed_cells(run, result);
    for (const std::string& cell : cells) text += ',' + cell;
    text.shrink_to_fit();
    rows_.push_back({result.job.index, static_cast<std::uint32_t>(cells.size()), std::move(text)});
  }

  void write(const MergedRuns& /*merged*/, BufferedOutput& output) override {
    output.write(kColumns);
    for (const std::string& name : variables_) output.write(',' + text_cell("var." + name));
    output.write("\n");
    std::ranges::stable_sort(rows_, {}, &Row::index);
    for (const Row& row : rows_) {
      output.write(row.text);
      output.write(std::string(variables_.size() - row.variables, ',') + '\n');
    }
  }

 private:
  struct Row {
    JobIndex index = 0;
    std::uint32_t variables = 0;  ///< How many variable columns existed when the row was made.
    std::string text;
  };

  support::JsonReader json_;
  std::vector<std::string> variables_;
  std::deque<Row> rows_;
};

}  // namespace

std::unique_ptr<Report> make_csv_report() { return std::make_unique<CsvReport>(); }

}  // namespace bulkhead::reports
