// A run file that the collector's writer makes, and the reader takes back.
#pragma once

#include "cmd/collect/run_writer.h"
#include "cmd/run_reader/reader.h"
#include "common/base/scratch_folder.h"

namespace cudatap::testing {

class WrittenRun {
 public:
  explicit WrittenRun(const run::Header& header = {})
      : writer_(folder_.path() + "/draft", json_of(header), Control::kUnlimited) {}

  template <class Record>
  void add(const Record& record) {
    writer_.write(record);
  }
  void add(const run::Module& module) {
    for (const run::ConstantSymbol& symbol : module.constants) types_.add(symbol.declaration.type);
    writer_.write(module, types_);
  }
  void add(const run::Kernel& kernel) {
    for (const run::Declaration& parameter : kernel.declarations) types_.add(parameter.type);
    writer_.write(kernel, types_);
  }

  // For the records that reach the collector as lines of a log.
  const std::string& folder() const { return folder_.path(); }

  run_file::Run read_back(const run::End& end) {
    const std::string path = folder_.path() + "/run.json";
    writer_.finish(end, path);
    return run_file::read_run(path, run_file::Detail::timeline);
  }

 private:
  static std::string json_of(const run::Header& header) {
    JsonLine line;
    write_json(line, header);
    return std::string(line.text());
  }

  ScratchFolder folder_;
  RunWriter writer_;
  DataTypes types_{writer_};
};

}  // namespace cudatap::testing
