// The text of the source lines of a listing, from the files that are still what was compiled.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cmd/sass/listing.h"
#include "common/base/bytes.h"

namespace cudatap::sass {

class SourceFiles {
 public:
  // Where the line table has no time stamp, a source must not be newer than `binary_path`.
  SourceFiles(Bytes cubin, const std::string& binary_path, const std::vector<Function>& functions);

  // Without its indentation.
  std::optional<std::string_view> text_of(const SourceLine& place) const;
  // The paths of the files whose text is left out.
  const std::vector<std::string>& changed() const { return changed_; }
  const std::vector<std::string>& missing() const { return missing_; }

 private:
  std::map<std::pair<std::string, uint32_t>, std::string> texts_;
  std::vector<std::string> changed_;
  std::vector<std::string> missing_;
};

}  // namespace cudatap::sass
