#include "cmd/run_reader/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <set>

#include "cmd/input/text_file.h"
#include "cmd/run_file/assembler.h"
#include "cmd/run_file/both.h"
#include "cmd/run_file/graph_assembler.h"
#include "cmd/run_file/synchronisation.h"
#include "cmd/run_file/timeline.h"
#include "cmd/run_reader/json_splitter.h"
#include "cmd/run_reader/launch_scanner.h"
#include "cmd/run_reader/record_parser.h"
#include "common/base/printable.h"

namespace cudatap::run_file {
namespace {

using input::Refusal;

// About 300 million launches. It also keeps the number of any kind of record within an Id.
constexpr uint64_t kLargestRun = uint64_t{64} << 30;
constexpr size_t kMostMembers = 1000;
// Each real record has its own number or time, which no compressor gets into half a byte.
constexpr uint64_t kMostRecordsInAByte = 2;
constexpr uint64_t kRecordsOfAnyFile = 100'000;
constexpr size_t kShortestLaunchRecord = 120;
constexpr size_t kMostLaunchesReserved = size_t{16} << 20;
constexpr size_t kLongestKey = 256;

// It adds the file and the line to an Error, which makes that a Refusal.
class Reader {
 public:
  Reader(input::TextFile& file, Detail detail)
      : file_(file),
        name_(file.name()),
        splitter_(file),
        assembler_(std::min(file.stored_size() / kShortestLaunchRecord, kMostLaunchesReserved)) {
    if (detail == Detail::timeline) assembler_.run().timeline = std::make_shared<Timeline>();
  }

  Run read() && {
    open_document();
    try {
      read_members();
    } catch (const Refusal&) {
      throw;
    } catch (const SystemError&) {
      throw;
    } catch (const Truncated& error) {
      throw Refusal(damage_.value_or(
          fmt::format("{} is truncated at line {}: {}", name_, splitter_.line(), error.what())));
    } catch (const Error& error) {
      throw Refusal(damage_.value_or(damaged_here(error.what())));
    }
    if (!is_run_) refuse_as_foreign(R"(it lacks "format": "cudatap-run")");
    if (damage_) throw Refusal(*damage_);
    if (!splitter_.at_end()) throw Refusal(damaged_here("more text follows the run"));
    try {
      for (const char* key : {"version", "run", "records", "end"}) {
        if (!keys_.contains(key)) throw Error(fmt::format("\"{}\" is missing", key));
      }
      Run run = std::move(assembler_).finish(std::move(header_), std::move(end_));
      run.path = name_;
      return run;
    } catch (const Error& error) {
      throw Refusal(fmt::format("{} is damaged: {}", name_, error.what()));
    }
  }

 private:
  [[noreturn]] void refuse_as_foreign(std::string_view cause) const {
    throw Refusal(fmt::format("{} is not a cudatap run: {}", name_, cause));
  }

  std::string damaged_here(std::string_view cause) const {
    return fmt::format("{} is damaged at line {}: {}", name_, splitter_.line(), cause);
  }

  void open_document() {
    if (splitter_.at_end()) throw Refusal(name_ + " is empty");
    if (!splitter_.take('{')) refuse_as_foreign("it does not start as a JSON object");
  }

  // Damage that leaves the document's outline intact is reported last: a later "format" or
  // "version" may explain it better. Once both are known, nothing can.
  template <class Step>
  void unless_damaged(Step step) {
    if (damage_) return;
    try {
      step();
    } catch (const PastLimit& error) {
      throw Refusal(fmt::format("{} is past a limit: {}", name_, error.what()));
    } catch (const Error& error) {
      damage_ = damaged_here(error.what());
      if (is_run_ && version_ != 0) throw Refusal(*damage_);
    }
  }

  void parse(std::string_view text) {
    if (!parser_.parse(text)) throw Error("this is not valid JSON");
  }

  void note_key(const std::string& key) {
    const bool is_new = keys_.insert(key).second;
    if (++members_ > kMostMembers) refuse_as_foreign("it has more than 1,000 members");
    unless_damaged([&] {
      if (!is_new) throw Error('"' + printable(key) + "\" appears twice");
    });
  }

  void read_members() {
    if (splitter_.take('}')) return;
    do {
      parse(splitter_.take_value());
      const std::optional<std::string> key = parser_.string();
      if (!key) throw Error("expected a key");
      splitter_.expect(':');
      note_key(key->substr(0, kLongestKey));
      if (*key == "records" && splitter_.take('[')) {
        read_records();
      } else {
        read_member(*key, splitter_.take_value());
      }
    } while (splitter_.take(','));
    splitter_.expect('}');
  }

  void read_member(const std::string& key, std::string_view text) {
    if (key == "format") {
      is_run_ = parser_.parse(text) && parser_.string() == run::kFormat;
      if (!is_run_) refuse_as_foreign(R"(its "format" is not "cudatap-run")");
    }
    if (key == "version" && parser_.parse(text)) version_ = parser_.integer().value_or(0);
    if (is_run_ && version_ > run::kVersion) {
      throw Refusal(fmt::format(
          "{} is a run of version {}, newer than the version {} that this cudatap reads; "
          "update cudatap",
          name_, version_, run::kVersion));
    }
    unless_damaged([&] {
      parse(text);
      if (key == "version" && version_ == 0) throw Error("\"version\" is not a number from 1 up");
      if (key == "records") throw Error("\"records\" is not a list");
      if (key == "run") header_ = parser_.header();
      if (key == "end") end_ = parser_.end();
    });
  }

  void count_record() {
    if (++records_ <= kRecordsOfAnyFile + kMostRecordsInAByte * file_.stored_size_read()) return;
    throw Refusal(name_ +
                  " unpacks to more than two records a byte, as a decompression bomb does. If you "
                  "trust it, unpack it first");
  }

  void read_records() {
    if (splitter_.take(']')) return;
    do {
      count_record();
      const std::string_view line = splitter_.peek_object_line();
      if (const run::Launch* launch = scanner_.scan(line)) {
        splitter_.skip(line.size());
        unless_damaged([&] { assembler_.add(*launch); });
        continue;
      }
      if (const run::Sync* sync = scanner_.scan_sync(line)) {
        splitter_.skip(line.size());
        if (assembler_.run().timeline) unless_damaged([&] { add_sync(assembler_.run(), *sync); });
        continue;
      }
      if (!line.empty() && parser_.parse(line)) {
        splitter_.skip(line.size());
      } else {
        const std::string_view text = splitter_.take_value();
        unless_damaged([&] { parse(text); });
      }
      unless_damaged([&] { parser_.add_record_to(assembler_); });
    } while (splitter_.take(','));
    if (!splitter_.take(']')) throw Error("expected ',' or ']' after the record before");
  }

  const input::TextFile& file_;
  std::string name_;
  JsonSplitter splitter_;
  LaunchScanner scanner_;
  RecordParser parser_;
  Assembler assembler_;
  std::set<std::string> keys_;
  size_t members_ = 0;
  uint64_t records_ = 0;
  bool is_run_ = false;
  uint64_t version_ = 0;
  run::Header header_;
  run::End end_;
  std::optional<std::string> damage_;
};

}  // namespace

Run read_run(const std::string& path, Detail detail) {
  const std::string name = path == "-" ? "standard input" : printable(path);
  try {
    input::TextFile file(path, name, {kLargestRun, "64 GiB: record with a filter, or --max-size"});
    Run run = Reader(file, detail).read();
    run.file = path;
    return run;
  } catch (const std::bad_alloc&) {
    throw Refusal(name +
                  " does not fit in the memory that cudatap may use: raise that limit, or record "
                  "with a filter");
  }
}

std::pair<Run, Run> read_runs(const std::string& first, const std::string& second) {
  // Two threads would share out the bytes of one pipe.
  const auto is_input = [](const std::string& path) { return path == "-" || path == "/dev/stdin"; };
  if (is_input(first) && is_input(second)) throw Error("only one run can come from standard input");
  return both(
      SIZE_MAX, [&] { return read_run(first); }, [&] { return read_run(second); });
}

}  // namespace cudatap::run_file
