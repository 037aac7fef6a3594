// What a step has found out. Each fact is written at once, so a step that hangs or dies has told
// how far it came.
#pragma once

#include <map>
#include <string>

#include "common/base/file.h"

namespace cudatap::doctor {

class FactWriter {
 public:
  explicit FactWriter(const std::string& path);
  // It replaces an earlier one of that name.
  void tell(const std::string& name, const std::string& value);

 private:
  File file_;
  uint64_t size_ = 0;
};

class Facts {
 public:
  Facts() = default;
  // There are none without the file.
  explicit Facts(const std::string& path);
  // Empty unless it was told.
  std::string operator[](const std::string& name) const;
  uint64_t number(const std::string& name) const;

 private:
  std::map<std::string, std::string> all_;
};

}  // namespace cudatap::doctor
