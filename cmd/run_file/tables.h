// A run's tables, in which a record's id is its index. An id that does not fit throws Error.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <vector>

#include "cmd/run_file/run.h"
#include "common/base/error.h"

namespace cudatap::run_file {

template <class Record>
const Record& look_up(const std::vector<Record>& table, Id id, const char* type) {
  if (id >= table.size()) {
    throw Error(fmt::format("it refers to {} {}, which no earlier record defines", type, id));
  }
  return table[id];
}

template <class Record>
void append(std::vector<Record>& table, Id id, Record record, const char* type) {
  if (id != table.size()) {
    throw Error(fmt::format("{} {} stands where {} {} is due", type, id, type, table.size()));
  }
  table.push_back(std::move(record));
}

// For the parts that only some runs have.
template <class Part>
Part& made_if_absent(std::shared_ptr<Part>& part) {
  if (!part) part = std::make_shared<Part>();
  return *part;
}

}  // namespace cudatap::run_file
