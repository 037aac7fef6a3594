#include "cmd/chosen_kernel/architecture.h"

#include <charconv>

#include "cmd/run_file/printable.h"
#include "common/base/error.h"

namespace cudatap {

WantedArchitecture::WantedArchitecture(const std::string& text) {
  std::string_view rest = text;
  if (rest.starts_with("sm") || rest.starts_with("SM")) {
    rest.remove_prefix(rest.substr(2).starts_with('_') ? 3 : 2);
  }
  const auto [end, failure] = std::from_chars(rest.begin(), rest.end(), sm);
  const std::string_view letter(end, rest.end());
  if (letter == "a") target = FatbinEntry::Target::architecture;
  if (letter == "f") target = FatbinEntry::Target::family;
  if (failure != std::errc() || (!letter.empty() && target == FatbinEntry::Target::plain)) {
    throw Error("--arch '" + run_file::printable(text) +
                "' is not an architecture: give one as in sm_90");
  }
}

std::string architecture_name(unsigned sm, FatbinEntry::Target target) {
  std::string name = "sm_" + std::to_string(sm);
  if (target == FatbinEntry::Target::architecture) name += 'a';
  if (target == FatbinEntry::Target::family) name += 'f';
  return name;
}

std::string architecture_names(const std::set<unsigned>& sms) {
  std::string text;
  for (const unsigned sm : sms) {
    if (!text.empty()) text += sm == *sms.rbegin() ? " and " : ", ";
    text += architecture_name(sm);
  }
  return text;
}

}  // namespace cudatap
