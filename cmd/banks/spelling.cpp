#include "cmd/banks/spelling.h"

namespace cudatap::banks {

std::vector<std::string> spellings_of(const std::string& readable, const std::string& mangled) {
  std::vector<std::string> names = {readable};
  for (size_t at = readable.find("::"); at != std::string::npos; at = readable.find("::", at + 2)) {
    if (at > readable.find('<')) break;
    names.push_back(readable.substr(at + 2));
  }
  if (mangled != readable) names.push_back(mangled);
  return names;
}

}  // namespace cudatap::banks
