#include "supervisor/config/syntax/input_error.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "support/text.hpp"

namespace bulkhead::config {
namespace {

constexpr std::size_t kLongestQuote = 240;
constexpr std::size_t kLongestWord = 64;

bool equal_ignoring_case(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

/// The edit distance, ignoring case. Swapping two adjacent letters counts as one edit.
std::size_t distance(std::string_view a, std::string_view b) {
  const std::size_t width = b.size() + 1;
  std::vector<std::size_t> table((a.size() + 1) * width);
  const auto cell = [&](std::size_t i, std::size_t j) -> std::size_t& { return table[i * width + j]; };
  for (std::size_t i = 0; i <= a.size(); ++i) cell(i, 0) = i;
  for (std::size_t j = 0; j <= b.size(); ++j) cell(0, j) = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = cell(i - 1, j - 1) + (equal_ignoring_case(a[i - 1], b[j - 1]) ? 0 : 1);
      cell(i, j) = std::min({cell(i - 1, j) + 1, cell(i, j - 1) + 1, replaced});
      if (i > 1 && j > 1 && equal_ignoring_case(a[i - 1], b[j - 2]) && equal_ignoring_case(a[i - 2], b[j - 1])) {
        cell(i, j) = std::min(cell(i, j), cell(i - 2, j - 2) + 1);
      }
    }
  }
  return cell(a.size(), b.size());
}

bool abbreviates(std::string_view part, std::string_view whole) {
  return part.size() >= 3 && (whole.starts_with(part) || whole.ends_with(part));
}

}  // namespace

void fail(const std::string& cause) { throw InputError(cause); }

void fail(Location where, const std::string& cause) { throw InputError(cause, where); }

std::string quote(std::string_view text) {
  if (text.size() <= kLongestQuote) return "'" + support::printable(text) + "'";
  constexpr std::size_t kHalf = kLongestQuote / 2;
  return "'" + support::printable(text.substr(0, kHalf)) + "..." +
         support::printable(text.substr(text.size() - kHalf)) + "'";
}

std::string suggestion(std::string_view word, Words known) {
  if (word.size() > kLongestWord) return {};
  const std::size_t allowed = std::max<std::size_t>(1, (word.size() + 1) / 3);
  std::size_t least = allowed + 2;
  std::string_view nearest;
  for (const std::string_view candidate : known) {
    if (candidate == word || candidate.size() > kLongestWord) continue;
    std::size_t edits = distance(word, candidate);
    if (edits > allowed) edits = abbreviates(word, candidate) || abbreviates(candidate, word) ? allowed + 1 : least;
    if (edits < least) {
      least = edits;
      nearest = candidate;
    }
  }
  return nearest.empty() ? std::string() : "; did you mean " + quote(nearest) + "?";
}

std::string suggestion_or_list(std::string_view word, Words known) {
  std::string text = suggestion(word, known);
  if (!text.empty()) return text;
  for (const std::string_view candidate : known)
    text += (text.empty() ? "; use one of " : ", ") + support::printable(candidate);
  return text;
}

}  // namespace bulkhead::config
