// Reads the records of faults and hangs. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/assembler.h"
#include "cmd/run_file/faults.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

static void read(Fields& fields, run::Fault& out) {
  fields.required("thread", out.thread);
  fields.required("context", out.context);
  fields.required("time", out.time);
  fields.required("call", out.call);
  fields.required("result", out.result);
  fields.optional("site", out.site);
}

static void read(Fields& fields, run::Unfinished& out) {
  fields.required("stream", out.stream);
  fields.required("from", out.from);
  fields.required("before", out.before);
}

static void read(Fields& fields, run::Progress& out) {
  fields.required("context", out.context);
  fields.optional("ended", out.ended);
  fields.optional("at_dump", out.at_dump);
  fields.required("unfinished", out.unfinished);
}

static void read(Fields& fields, run::Timeout& out) {
  fields.required("time", out.time);
  fields.required("idle", out.idle);
  fields.optional("by_signal", out.by_signal);
}

static void read(Fields& fields, run::DeviceLine& out) {
  fields.required("file", out.file);
  fields.required("line", out.line);
}

static void read(Fields& fields, run::CodePlace& out) {
  fields.optional("function", out.function);
  fields.optional("offset", out.offset);
  fields.optional("instruction", out.instruction);
  fields.optional("source", out.source);
}

static void read(Fields& fields, run::ThreadGroup& out) {
  fields.required("place", out.place);
  fields.optional("barrier", out.barrier);
  fields.required("warps", out.warps);
  fields.required("threads", out.threads);
  fields.required("block", out.block);
  fields.required("thread", out.thread);
}

static void read(Fields& fields, run::FaultedThread& out) {
  fields.required("thread", out.thread);
  fields.optional("address", out.address);
  fields.optional("mapped", out.mapped);
  fields.optional("registers", out.registers);
}

static void read(Fields& fields, run::FaultedAccess& out) {
  fields.required("space", out.space);
  fields.required("size", out.size);
  fields.optional("writes", out.writes);
  fields.optional("limit", out.limit);
  fields.optional("from_params", out.from_params);
  fields.optional("may_be_later", out.may_be_later);
}

static void read(Fields& fields, run::FaultedWarp& out) {
  fields.required("kind", out.kind);
  fields.required("place", out.place);
  fields.optional("exact", out.exact);
  fields.optional("callers", out.callers);
  fields.required("block", out.block);
  fields.optional("access", out.access);
  fields.required("threads", out.threads);
  fields.optional("stopped_at", out.stopped_at);
  fields.optional("other_warps", out.other_warps);
}

static void read(Fields& fields, run::DumpedGrid& out) {
  fields.required("kernel", out.kernel);
  fields.required("grid", out.grid);
  fields.required("block", out.block);
  fields.required("params", out.params);
  fields.required("threads", out.threads);
  fields.required("groups", out.groups);
  fields.optional("fault", out.fault);
}

static void read(Fields& fields, run::KeptFile& out) {
  fields.required("hash", out.hash);
  fields.required("size", out.size);
}

static void read(Fields& fields, run::CoreDump& out) {
  fields.required("process", out.process);
  fields.optional("time", out.time);
  fields.optional("core", out.core);
  fields.optional("core_has_memory", out.core_has_memory);
  fields.optional("memory", out.memory);
  fields.optional("left_out", out.left_out);
  fields.optional("problems", out.problems);
  fields.required("grids", out.grids);
}

inline void add_fault_record(std::string_view type, Fields& fields, Assembler& assembler) {
  Run& run = assembler.run();
  if (type == "fault") add_fault(run, read_as<run::Fault>(fields));
  if (type == "progress") add_progress(run, read_as<run::Progress>(fields));
  if (type == "timeout") add_timeout(run, read_as<run::Timeout>(fields));
  if (type == "core_dump") add_core_dump(run, read_as<run::CoreDump>(fields));
}

}  // namespace cudatap::run_file
