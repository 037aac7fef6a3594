#include "cmd/wording/nearest_names.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>

namespace cudatap {
namespace {

constexpr size_t kNamesOffered = 5;
constexpr size_t kLettersCompared = 64;

// Levenshtein's, without regard to case.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
  a = a.substr(0, kLettersCompared);
  b = b.substr(0, kLettersCompared);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

// To the name, or to its last member or unqualified part.
size_t distance_to(std::string_view wanted, std::string_view name) {
  const std::string_view last = name.substr(name.find_last_of(".:&") + 1);
  return std::min(edit_distance(wanted, name), edit_distance(wanted, last));
}

}  // namespace

std::vector<std::string> nearest_names(std::string_view wanted, std::vector<std::string> names) {
  std::set<std::pair<size_t, std::string>> ranked;
  for (std::string& name : names) {
    const size_t distance = distance_to(wanted, name);
    if (distance <= (wanted.size() + 1) / 2) ranked.emplace(distance, std::move(name));
  }
  std::vector<std::string> nearest;
  for (const auto& [distance, name] : ranked) {
    // After a near miss, far ones only distract.
    const size_t best = ranked.begin()->first;
    if (nearest.size() == kNamesOffered || (best <= 2 && distance > best + 1)) break;
    nearest.push_back(name);
  }
  return nearest;
}

}  // namespace cudatap
