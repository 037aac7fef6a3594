// Kernel names, shortened to what tells them apart.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cmd/types/typed_run.h"

namespace cudatap::render {

// "pair<Job, int>" from "std::pair<ns::Job, int>".
std::string without_namespaces(std::string_view name);

class ShortNames {
 public:
  // Different readable names get different short ones.
  explicit ShortNames(const std::vector<std::string>& readable);
  // For all the kernels of these runs.
  explicit ShortNames(std::initializer_list<const types::TypedRun*> runs);

  const std::string& of(const std::string& readable) const { return short_names_.at(readable); }

 private:
  std::map<std::string, std::string> short_names_;
};

}  // namespace cudatap::render
