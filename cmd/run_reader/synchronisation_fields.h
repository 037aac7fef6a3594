// Reads the records of events and waits. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/assembler.h"
#include "cmd/run_file/synchronisation.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, run::Sync& out) {
  fields.required("call", out.call);
  fields.required("process", out.process);
  fields.required("time", out.time);
  fields.optional("thread", out.thread);
  fields.optional("stream", out.stream);
  fields.optional("context", out.context);
  fields.optional("mark", out.mark);
  fields.optional("began", out.began);
  fields.optional("shared", out.shared);
  fields.optional("ends", out.ends);
}

inline void add_synchronisation_record(std::string_view type, Fields& fields,
                                       Assembler& assembler) {
  if (type == "sync" && assembler.run().timeline) {
    add_sync(assembler.run(), read_as<run::Sync>(fields));
  }
}

}  // namespace cudatap::run_file
