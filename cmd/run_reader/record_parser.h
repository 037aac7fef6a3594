// Turns the JSON text of one value of a run file into a typed record.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cmd/records/records.h"
#include "cmd/run_file/assembler.h"

namespace cudatap::run_file {

class RecordParser {
 public:
  RecordParser();
  ~RecordParser();

  // `text` comes from a JsonSplitter, which pads it. False if it is not one JSON value.
  bool parse(std::string_view text);

  // These interpret the value that was parsed last.
  std::optional<std::string> string() const;
  std::optional<uint64_t> integer() const;
  // These throw Error if it is not what they expect.
  run::Header header() const;
  run::End end() const;
  void add_record_to(Assembler& assembler);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudatap::run_file
