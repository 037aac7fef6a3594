#include "cmd/chosen_kernel/name_choice.h"

#include <fmt/core.h>

#include <map>

#include "cmd/declarations/mangled.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

constexpr size_t kMostNamesListed = 20;

// "scale" from "ns::scale<float>".
std::string_view bare_name(std::string_view function) {
  function = function.substr(0, function.find('<'));
  return function.substr(function.rfind(':') + 1);
}

}  // namespace

// The static kernels of two files may differ in their mangled names alone.
std::string list_of_kernels(const std::set<std::string>& names) {
  std::multimap<std::string, std::string> by_readable;
  for (const std::string& name : names) {
    if (by_readable.size() == kMostNamesListed) break;
    by_readable.emplace(declarations::readable_name(name), name);
  }
  std::string text;
  for (const auto& [readable, mangled] : by_readable) {
    text += "\n  " + printable(by_readable.count(readable) == 1 ? readable : mangled);
  }
  if (names.size() > kMostNamesListed) {
    text += fmt::format("\n  and {} more", grouped(names.size() - kMostNamesListed));
  }
  return text;
}

NameChoice::NameChoice(std::optional<std::string> wanted) : wanted_(std::move(wanted)) {
  if (wanted_ == "") wanted_.reset();
  try {
    if (wanted_) pattern_.emplace(*wanted_);
  } catch (const Error& error) {
    pattern_error_ = error.what();
  }
}

NameChoice::Match NameChoice::match(const std::string& mangled) const {
  if (!wanted_) return Match::pattern;
  const std::string readable = declarations::readable_name(mangled);
  if (*wanted_ == mangled || *wanted_ == readable) return Match::whole_name;
  const std::string_view function = declarations::function_name(readable);
  if (*wanted_ == function) return Match::function_name;
  if (*wanted_ == bare_name(function)) return Match::bare_name;
  return pattern_ && pattern_->matches(mangled) ? Match::pattern : Match::none;
}

bool NameChoice::offer(const std::string& mangled) {
  const Match found = match(mangled);
  if (found > best_match_) {
    best_match_ = found;
    best_.clear();
  }
  (found == best_match_ ? best_ : others_).insert(mangled);
  return found == best_match_;
}

std::string NameChoice::choose(const std::string& place) const {
  if (best_.size() == 1) return *best_.begin();
  if (best_.empty() && others_.empty()) throw Error(place + " has no kernels");
  if (!wanted_) {
    throw Error(fmt::format("{} has {}. Choose one with --kernel:{}", place,
                            count_of(best_.size(), "kernel"), list_of_kernels(best_)));
  }
  const std::string wanted = printable(*wanted_);
  if (!best_.empty()) {
    throw Error(fmt::format("--kernel '{}' matches {} of {}. Give more of a name, or all of it:{}",
                            wanted, count_of(best_.size(), "kernel"), place,
                            list_of_kernels(best_)));
  }
  if (!pattern_error_.empty()) throw Error(pattern_error_);
  throw Error(fmt::format("--kernel '{}' matches no kernel of {}, which has:{}", wanted, place,
                          list_of_kernels(others_)));
}

}  // namespace cudatap
