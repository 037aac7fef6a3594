// Reads the records of captured launches. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/saved_launches.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, run::Piece& out) {
  fields.required("address", out.address);
  fields.required("size", out.size);
  fields.required("before", out.before);
  fields.optional("after", out.after);
}

inline void read(Fields& fields, run::ReachedBuffer& out) {
  fields.required("address", out.address);
  fields.required("size", out.size);
}

inline void read(Fields& fields, run::SavedVariable& out) {
  fields.required("name", out.name);
  fields.required("address", out.address);
  fields.required("size", out.size);
  fields.optional("constant", out.is_constant);
}

inline void read(Fields& fields, run::FunctionAttribute& out) {
  fields.required("id", out.id);
  fields.required("value", out.value);
}

inline void read(Fields& fields, run::SavedLaunch& out) {
  fields.required("launch", out.launch);
  if (fields.optional("refused", out.refused) && !out.refused.empty()) return;
  fields.optional("result", out.result);
  fields.optional("no_outputs", out.no_outputs);
  fields.optional("doubts", out.doubts);
  fields.optional("unsaved", out.unsaved);
  fields.optional("ptx", out.ptx);
  fields.required("function_attributes", out.function_attributes);
  fields.required("stack_size", out.stack_size);
  fields.required("heap_size", out.heap_size);
  fields.required("variables", out.variables);
  fields.required("buffers", out.buffers);
  fields.required("pieces", out.pieces);
}

}  // namespace cudatap::run_file
