// Reads the records of what a baseline has learned. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/baseline.h"
#include "cmd/run_file/tables.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, Place& place) {
  fields.required("what", place.what);
  fields.optional("index", place.index);
  fields.optional("name", place.name);
  fields.optional("at", place.at);
  fields.optional("size", place.size);
  fields.optional("within", place.within);
}

inline void read(Fields& fields, Variation& variation) {
  if (!fields.optional("kernel", variation.kernel)) fields.required("launches", variation.launches);
  fields.required("places", variation.places);
}

inline void read(Fields& fields, Stretch& stretch) {
  fields.optional("first", stretch.first);
  fields.optional("last", stretch.last);
  fields.required("kernels", stretch.kernels);
}

inline void read(Fields& fields, VaryingTrials& trials) {
  fields.required("between", trials.kernel);
  fields.optional("unordered", trials.unordered);
}

inline void add_baseline_record(std::string_view type, Fields& fields, Run& run) {
  const auto baseline = [&run]() -> Baseline& { return made_if_absent(run.baseline); };
  if (type == "baseline") {
    fields.required("runs", baseline().runs);
    fields.optional("choices_vary", baseline().choices_vary);
    fields.optional("pools", baseline().pools);
  } else if (type == "varies") {
    baseline().variations.push_back(read_as<Variation>(fields));
  } else if (type == "varying_launches") {
    baseline().stretches.push_back(read_as<Stretch>(fields));
  } else if (type == "varying_trials") {
    baseline().trials.push_back(read_as<VaryingTrials>(fields));
  }
}

}  // namespace cudatap::run_file
