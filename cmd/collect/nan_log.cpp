#include "cmd/collect/nan_log.h"

#include "cmd/collect/replaced_file.h"

namespace cudatap {

namespace {

constexpr const char* kNanLogFile = "/nans";
constexpr std::string_view kNanRecordStart = R"({"type":"nan")";
constexpr std::string_view kCoverageRecordStart = R"({"type":"nan_coverage")";

void write_sighting(JsonLine& line, const run::NanSighting& sighting) {
  line.open('{').field("role", name_of(sighting.role));
  line.field_if(!sighting.function.empty(), "function", sighting.function);
  line.field("offset", sighting.offset).field("instruction", sighting.instruction);
  if (!sighting.source.empty()) {
    line.key("source").open('[');
    for (const run::NanSourceLine& place : sighting.source) {
      line.open('{').field("file", place.file).field("line", place.line).close('}');
    }
    line.close(']');
  }
  line.list("block", sighting.block).list("thread", sighting.thread);
  line.field("format", name_of(sighting.format));
  line.field_if(sighting.bits != 0, "bits", Address{sighting.bits});
  line.field_if(sighting.is_doubtful, "doubtful", true);
  line.field_if(sighting.is_far_fetched, "far_fetched", true);
  if (sighting.address) line.field("address", Address{*sighting.address});
  if (sighting.bank) line.list("bank", *sighting.bank);
  line.field_if(!sighting.name.empty(), "name", sighting.name);
  line.field_if(!sighting.cause.empty(), "cause", sighting.cause);
  if (!sighting.operands.empty()) {
    line.key("operands").open('[');
    for (const run::NanOperand& operand : sighting.operands) {
      line.open('{').field("name", operand.name).field("value", operand.value).close('}');
    }
    line.close(']');
  }
  line.close('}');
}

void write_nan(JsonLine& line, const run::Nan& nan) {
  write_sighting(start_record(line, "nan").field("launch", nan.launch).key("exit"), nan.exit);
  line.key("origins").open('[');
  for (const run::NanSighting& origin : nan.origins) write_sighting(line, origin);
  line.close(']').field_if(!nan.unseen.empty(), "unseen", nan.unseen);
  line.field_if(nan.repeats != 0, "repeats", nan.repeats).close('}');
}

void write_nan_coverage(JsonLine& line, const run::NanCoverage& coverage) {
  start_record(line, "nan_coverage").field("final", coverage.is_final);
  line.field("kernels", coverage.kernels).field("sites", coverage.sites);
  line.field("records", coverage.records).key("gaps").open('[');
  for (const run::NanGap& gap : coverage.gaps) {
    line.open('{').field_if(!gap.kernel.empty(), "kernel", gap.kernel).field("why", gap.why);
    line.field_if(gap.instructions != 0, "instructions", gap.instructions).close('}');
  }
  line.close(']').close('}');
}

}  // namespace

void write_nan_log(const std::string& folder, const std::vector<run::Nan>& nans,
                   const run::NanCoverage& coverage) {
  std::string text;
  JsonLine line;
  for (const run::Nan& nan : nans) {
    write_nan(line, nan);
    text.append(line.text()) += '\n';
    line.clear();
  }
  write_nan_coverage(line, coverage);
  text.append(line.text()) += '\n';
  replace_file(folder + kNanLogFile, text);
}

void add_nan_records(RunInProgress& run, const std::string& folder, run::End& end) {
  const std::string path = folder + kNanLogFile;
  if (!version_of(path)) return;
  const std::string text = read_file(path);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view json = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(json.size() + 1, rest.size()));
    const bool is_nan = json.starts_with(kNanRecordStart);
    if ((!is_nan && !json.starts_with(kCoverageRecordStart)) || !is_json_object(json)) {
      end.gaps.push_back({"failure", "what --nan saw is lost in part: its log is damaged"});
      return;
    }
    if (!run.writer.write(LoggedRecord{json})) return;
    run.has_trouble |= is_nan;
  }
}

}  // namespace cudatap
