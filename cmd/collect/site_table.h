// The run's call sites. Each is written once, whichever processes share it.
#pragma once

#include <map>
#include <tuple>

#include "cmd/collect/run_writer.h"
#include "cmd/debug_info/symboliser.h"
#include "cmd/records/sites.h"
#include "common/base/interned.h"

namespace cudatap {

void write_json(JsonLine& line, const run::Frame& frame);
void write_json(JsonLine& line, const run::Stack& stack);
void write_json(JsonLine& line, const run::Site& site);

class SiteTable {
 public:
  explicit SiteTable(RunWriter& writer) : writer_(writer) {}

  // These write the record if it is new, and give it its id.
  run::Id add(run::Frame frame);
  run::Id add(run::Stack stack);
  run::Id add(run::Site site);

  // One for each version of a file, however many processes load it. It lasts as long as this.
  debug_info::Symboliser& symboliser_of(const std::string& path, const FileVersion& version);

 private:
  template <class Record>
  run::Id add_to(Interned& known, Record& record);

  RunWriter& writer_;
  JsonLine line_;
  Interned frames_;
  Interned stacks_;
  Interned sites_;
  std::map<std::tuple<std::string, uint64_t, uint64_t>, debug_info::Symboliser> symbolisers_;
};

}  // namespace cudatap
