// Reads the records of call sites. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/sites.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, run::Frame& out) {
  fields.required("id", out.id);
  fields.optional("function", out.function);
  fields.optional("file", out.file);
  fields.optional("line", out.line);
  fields.optional("binary", out.binary);
  fields.optional("offset", out.offset);
  fields.optional("inlined", out.inlined);
  fields.optional("own", out.own);
}

inline void read(Fields& fields, run::Stack& out) {
  fields.required("id", out.id);
  fields.required("frames", out.frames);
}

inline void read(Fields& fields, run::Site& out) {
  fields.required("id", out.id);
  fields.optional("native", out.native);
  fields.optional("python", out.python);
  fields.optional("waiting", out.waiting);
  fields.optional("ranges", out.ranges);
}

inline void add_site_record(std::string_view type, Fields& fields, Run& run) {
  if (type == "frame") return add_frame(run, read_as<run::Frame>(fields));
  if (type == "stack") return add_stack(run, read_as<run::Stack>(fields));
  if (type == "site") return add_site(run, read_as<run::Site>(fields));
}

}  // namespace cudatap::run_file
