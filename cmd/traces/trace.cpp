#include "cmd/traces/trace.h"

#include <fmt/core.h>

#include "cmd/run_reader/json_fields.h"
#include "cmd/sass/text.h"
#include "common/base/file.h"

namespace cudatap::traces {
namespace {

using run_file::Fields;

struct LoggedValue {
  std::string_view name;
  std::string_view role;
  std::string_view bits;
};

void read(Fields& fields, LoggedValue& value) {
  fields.required("name", value.name);
  fields.optional("role", value.role);
  fields.optional("bits", value.bits);
}

struct LoggedSite {
  SiteId site = kNone;
  size_t values = 0;
  // By operand: its position among the values and then the results, or kNone.
  std::vector<uint32_t> positions;
};

// The values, and then the results.
std::vector<LoggedValue> values_in(Fields& fields) {
  std::vector<LoggedValue> values;
  fields.required("values", values);
  fields.required("results", values);
  return values;
}

class LogReader {
 public:
  explicit LogReader(const Code& code) : code_(code) {}

  void add(std::string_view line) {
    run_file::Json json;
    if (parser_.parse(line.data(), line.size()).get(json) != simdjson::SUCCESS ||
        !fields_.open(json)) {
      throw Error("it is not a JSON object");
    }
    std::string_view type;
    fields_.required("type", type);
    if (type == "record") add_record();
    if (type == "site") add_site();
    if (type == "summary") add_summary();
  }

  Log finish() && {
    if (!has_summary_) throw Error("it has no summary, so it was cut short");
    for (auto& [thread, trace] : log_.threads) {
      const Step& last = trace.steps.back();
      const bool has_ended = last.is_executed && code_[last.site].instruction.stem == "EXIT";
      trace.is_cut = log_.left_out > 0 && !has_ended;
    }
    return std::move(log_);
  }

 private:
  void add_site() {
    std::string function;
    std::string text;
    uint32_t offset = 0;
    fields_.optional("function", function);
    fields_.required("offset", offset);
    fields_.required("instruction", text);
    const std::vector<LoggedValue> values = values_in(fields_);
    LoggedSite logged{code_.find(function, offset, text), values.size()};
    if (logged.site == kNone) throw Error("the kernel has no such instruction");
    for (const decoding::Operand& operand : code_[logged.site].instruction.operands) {
      const auto found = std::ranges::find_if(values, [&operand](const LoggedValue& value) {
        return value.name == operand.name && value.role != "guard" &&
               (value.role == "result") == operand.is_result;
      });
      logged.positions.push_back(
          found == values.end() ? kNone : static_cast<uint32_t>(found - values.begin()));
    }
    sites_.push_back(std::move(logged));
  }

  void add_record() {
    Thread thread;
    size_t site = 0;
    bool is_executed = true;
    fields_.required("block", thread.block);
    fields_.required("thread", thread.thread);
    fields_.required("site", site);
    fields_.optional("executed", is_executed);
    const std::vector<LoggedValue> values = values_in(fields_);
    if (site >= sites_.size() || values.size() != sites_[site].values) {
      throw Error("the record does not fit its site");
    }
    Trace& trace = log_.threads[thread];
    trace.steps.push_back(
        {sites_[site].site, static_cast<uint32_t>(trace.readings.size()), is_executed});
    for (const uint32_t position : sites_[site].positions) {
      add_reading(position == kNone ? "" : values[position].bits, trace);
    }
  }

  static void add_reading(std::string_view digits, Trace& trace) {
    constexpr size_t kDigitsOfWord = 8;
    Trace::Reading& reading = trace.readings.emplace_back();
    reading.first_word = static_cast<uint32_t>(trace.words.size());
    for (sass::take_prefix(digits, "0x"); !digits.empty(); ++reading.words) {
      const size_t start = digits.size() - std::min(digits.size(), kDigitsOfWord);
      const std::optional<uint32_t> word = sass::number_in(digits.substr(start), 16);
      if (!word) throw Error("\"bits\" is not hexadecimal");
      trace.words.push_back(*word);
      digits = digits.substr(0, start);
    }
  }

  void add_summary() {
    has_summary_ = true;
    fields_.required("left_out", log_.left_out);
    for (const char* loss : {"dropped", "torn", "damaged_bytes", "unprobed_launches"}) {
      uint64_t count = 0;
      fields_.required(loss, count);
      if (count > 0) throw Error(fmt::format("records are missing: \"{}\" is {}", loss, count));
    }
  }

  const Code& code_;
  simdjson::dom::parser parser_;
  Fields fields_;
  std::vector<LoggedSite> sites_;
  Log log_;
  bool has_summary_ = false;
};

// Whether a thread that ran `from` can only have come to `to` through the instructions between.
bool is_straight(const Code& code, SiteId from, SiteId to) {
  if (to <= from + 1 || code[from].instruction.stem == "CALL") return false;
  for (SiteId at = from; at < to; ++at) {
    if (code[at].is_branch || code[at].successors != std::vector{at + 1}) return false;
  }
  return true;
}

}  // namespace

Log read_log(const std::string& path, const Code& code) {
  const Mapping file(path);
  LogReader reader(code);
  size_t number = 0;
  try {
    for (std::string_view rest = as_text(file.bytes()); !rest.empty();) {
      ++number;
      reader.add(sass::take_until(rest, "\n"));
    }
    return std::move(reader).finish();
  } catch (const Error& error) {
    throw Error(fmt::format("{}, line {}: {}", path, number, error.what()));
  }
}

void add_skipped_steps(Trace& trace, const Code& code) {
  std::vector<Step> steps;
  steps.reserve(trace.steps.size());
  for (const Step& step : trace.steps) {
    if (!steps.empty() && is_straight(code, steps.back().site, step.site)) {
      for (SiteId at = steps.back().site + 1; at < step.site; ++at) {
        steps.push_back({at, static_cast<uint32_t>(trace.readings.size()), true, false});
        trace.readings.resize(trace.readings.size() + code[at].instruction.operands.size());
      }
    }
    steps.push_back(step);
  }
  trace.steps = std::move(steps);
}

}  // namespace cudatap::traces
