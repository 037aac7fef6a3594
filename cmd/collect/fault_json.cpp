#include "cmd/collect/fault_json.h"

#include "cmd/collect/record_json.h"

namespace cudatap {
namespace {

void write_place(JsonLine& line, const run::CodePlace& place) {
  line.open('{').field_if(!place.function.empty(), "function", place.function);
  line.field("offset", place.offset);
  line.field_if(!place.instruction.empty(), "instruction", place.instruction);
  if (!place.source.empty()) {
    line.key("source").open('[');
    for (const run::DeviceLine& each : place.source) {
      line.open('{').field("file", each.file).field("line", each.line).close('}');
    }
    line.close(']');
  }
  line.close('}');
}

void write_access(JsonLine& line, const run::FaultedAccess& access) {
  line.key("access").open('{').field("space", access.space).field("size", access.size);
  line.field_if(access.writes, "writes", true).field("limit", access.limit);
  if (!access.from_params.empty()) line.list("from_params", access.from_params);
  line.field_if(access.may_be_later, "may_be_later", true).close('}');
}

void write_warp(JsonLine& line, const run::FaultedWarp& warp) {
  write_place(line.key("fault").open('{').field("kind", warp.kind).key("place"), warp.place);
  line.field_if(warp.exact, "exact", true);
  if (!warp.callers.empty()) {
    line.key("callers").open('[');
    for (const run::CodePlace& caller : warp.callers) write_place(line, caller);
    line.close(']');
  }
  line.list("block", warp.block);
  if (warp.access) write_access(line, *warp.access);
  line.key("threads").open('[');
  for (const run::FaultedThread& thread : warp.threads) {
    line.open('{').list("thread", thread.thread);
    if (thread.address) line.field("address", Address{*thread.address});
    line.field_if(thread.mapped, "mapped", true);
    line.field_if(!thread.registers.empty(), "registers", Bytes(thread.registers)).close('}');
  }
  line.close(']').field("stopped_at", warp.stopped_at);
  line.field_if(warp.other_warps != 0, "other_warps", warp.other_warps).close('}');
}

void write_grid(JsonLine& line, const run::DumpedGrid& grid) {
  line.open('{').field("kernel", grid.kernel).list("grid", grid.grid).list("block", grid.block);
  line.field("params", Bytes(grid.params)).field("threads", grid.threads).key("groups").open('[');
  for (const run::ThreadGroup& group : grid.groups) {
    write_place(line.open('{').key("place"), group.place);
    if (group.barrier) write_place(line.key("barrier"), *group.barrier);
    line.field("warps", group.warps).field("threads", group.threads);
    line.list("block", group.block).list("thread", group.thread).close('}');
  }
  line.close(']');
  if (grid.fault) write_warp(line, *grid.fault);
  line.close('}');
}

void write_kept(JsonLine& line, std::string_view name, const std::optional<run::KeptFile>& file) {
  if (file) line.key(name).open('{').field("hash", file->hash).field("size", file->size).close('}');
}

}  // namespace

void write_json(JsonLine& line, const run::Fault& fault) {
  start_record(line, "fault").field("thread", fault.thread).field("context", fault.context);
  line.field("time", fault.time).field("call", fault.call).field("result", fault.result);
  line.field("site", fault.site).close('}');
}

void write_json(JsonLine& line, const run::Progress& progress) {
  start_record(line, "progress").field("context", progress.context);
  line.field_if(progress.ended, "ended", true);
  line.field_if(progress.at_dump, "at_dump", true).key("unfinished").open('[');
  for (const run::Unfinished& each : progress.unfinished) {
    line.open('{').field("stream", each.stream).field("from", each.from);
    line.field("before", each.before).close('}');
  }
  line.close(']').close('}');
}

void write_json(JsonLine& line, const run::Timeout& timeout) {
  start_record(line, "timeout").field("time", timeout.time).field("idle", timeout.idle);
  line.field_if(timeout.by_signal, "by_signal", true).close('}');
}

void write_json(JsonLine& line, const run::CoreDump& dump) {
  start_record(line, "core_dump").field("process", dump.process);
  if (dump.time) line.field("time", *dump.time);
  write_kept(line, "core", dump.core);
  line.field_if(dump.core_has_memory, "core_has_memory", true);
  write_kept(line, "memory", dump.memory);
  line.field_if(dump.left_out != 0, "left_out", dump.left_out);
  if (!dump.problems.empty()) line.list("problems", dump.problems);
  line.key("grids").open('[');
  for (const run::DumpedGrid& grid : dump.grids) write_grid(line, grid);
  line.close(']').close('}');
}

}  // namespace cudatap
