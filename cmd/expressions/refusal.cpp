#include "cmd/expressions/refusal.h"

#include <fmt/format.h>

#include <algorithm>

#include "cmd/wording/nearest_names.h"

namespace cudatap::expressions {
namespace {

// On each side of the caret.
constexpr size_t kShownBytes = 70;

// Each byte takes one column.
std::string in_columns(std::string_view text) {
  std::string shown(text);
  for (char& each : shown) {
    if (each < ' ' || each > '~') each = each == '\t' || each == '\n' ? ' ' : '?';
  }
  return shown;
}

}  // namespace

std::string explain(std::string_view option, std::string_view text, size_t at,
                    std::string_view cause) {
  at = std::min(at, text.size());
  const size_t first = at - std::min(at, kShownBytes);
  const std::string before = (first > 0 ? "..." : "") + in_columns(text.substr(first, at - first));
  return fmt::format("{}: {}\n  {}{}{}\n  {}^", option, cause, before,
                     in_columns(text.substr(at, kShownBytes)),
                     text.size() - at > kShownBytes ? "..." : "", std::string(before.size(), ' '));
}

std::string suggestion(std::string_view wanted, std::vector<std::string> names) {
  const std::vector<std::string> nearest = nearest_names(wanted, std::move(names));
  return nearest.empty() ? "" : fmt::format("; did you mean `{}`?", fmt::join(nearest, "` or `"));
}

}  // namespace cudatap::expressions
