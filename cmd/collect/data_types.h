// The run file's `data_type` records. Equal types are written once, whichever binary told of them.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "cmd/records/records.h"

namespace cudatap {

class RunWriter;

class DataTypes {
 public:
  explicit DataTypes(RunWriter& writer) : writer_(writer) {}

  // Writes it and its parts, where they are new. It may be null.
  void add(const run::TypeRef& type);
  // Of one that was added.
  run::Id id_of(const run::TypeRef& type) const { return ids_.at(type); }

 private:
  RunWriter& writer_;
  std::map<run::TypeRef, run::Id> ids_;
  std::unordered_map<std::string, run::Id> ids_by_json_;
};

}  // namespace cudatap
