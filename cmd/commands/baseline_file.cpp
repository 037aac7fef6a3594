#include "cmd/commands/baseline_file.h"

#include <fcntl.h>

#include <cstdio>
#include <set>

#include "cmd/collect/json_line.h"
#include "cmd/collect/kept_files.h"
#include "cmd/log/log.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap {
namespace {

using run_file::Aspect;

class BaselineRecords {
 public:
  // Each starts with the comma that ends the record before.
  std::string text(const run_file::Baseline& baseline) && {
    open("baseline")
        .field("runs", baseline.runs)
        .field_if(baseline.choices_vary, "choices_vary", true);
    if (!baseline.pools.empty()) line_.list("pools", baseline.pools);
    close();
    for (const run_file::VaryingTrials& trials : baseline.trials) {
      open("varying_trials").field("between", std::string_view(trials.kernel));
      line_.field_if(trials.unordered, "unordered", true);
      close();
    }
    for (const run_file::Stretch& stretch : baseline.stretches) {
      open("varying_launches").field("first", stretch.first).field("last", stretch.last);
      line_.list("kernels", stretch.kernels);
      close();
    }
    for (const run_file::Variation& variation : baseline.variations) add(variation);
    return std::move(text_);
  }

 private:
  JsonLine& open(std::string_view type) {
    line_.clear();
    return line_.open('{').field("type", type);
  }
  void close() { text_.append(",\n").append(line_.close('}').text()); }

  void add(const run_file::Variation& variation) {
    open("varies").field("kernel", variation.kernel);
    if (!variation.kernel) line_.list("launches", variation.launches);
    line_.key("places").open('[');
    for (const run_file::Place& place : variation.places) {
      const Aspect what = place.what;
      line_.open('{').field("what", name_of(what));
      line_.field_if(what == Aspect::argument || what == Aspect::attribute || what >= Aspect::input,
                     "index", place.index);
      line_.field_if(!place.name.empty(), "name", std::string_view(place.name));
      line_.field_if(place.size > 0, "at", place.at).field_if(place.size > 0, "size", place.size);
      line_.field_if(place.within > 0, "within", place.within).close('}');
    }
    line_.close(']');
    close();
  }

  JsonLine line_;
  std::string text_;
};

void append_records(const std::string& path, std::string records) {
  // No string of JSON has a line break in it.
  constexpr std::string_view kEndOfRecords = "\n],\n\"end\":";
  File file(path, O_RDWR);
  const Mapping mapping(path);
  const std::string_view text = as_text(mapping.bytes());
  const size_t at = text.rfind(kEndOfRecords);
  if (at == std::string_view::npos) throw Error(path + " was changed while the baseline was made");
  records += text.substr(at);
  file.reserve(at, records.size());
  file.write_at(at, as_bytes(records));
}

}  // namespace

void write_baseline(const run_file::Run& run, const run_file::Baseline& baseline,
                    const std::string& draft, const std::string& output) {
  append_records(draft, BaselineRecords().text(baseline));
  std::set<std::string> cubins;
  for (const run::Module& module : run.modules) {
    if (!module.cubin.empty()) cubins.insert(module.cubin);
  }
  if (std::rename(draft.c_str(), output.c_str()) != 0) throw SystemError("cannot write " + output);
  if (const size_t left_out = keep_cubins(cubins, draft + ".d", output, UINT64_MAX)) {
    log::warning(count_of(left_out, "cubin was", "cubins were") +
                 " not kept beside the baseline; only sass needs them");
  }
  remove_other_files(cubins, {}, output);
}

}  // namespace cudatap
