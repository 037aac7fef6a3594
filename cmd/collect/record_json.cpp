#include "cmd/collect/record_json.h"

namespace cudatap {
namespace {

JsonLine& start(JsonLine& line, std::string_view type) {
  return line.open('{').field("type", type);
}

void end_with_result(JsonLine& line, const run::Result& result) {
  line.key("result");
  (result ? line.value(*result) : line.null()).close('}');
}

void address_if_any(JsonLine& line, std::string_view name, const std::optional<uint64_t>& address) {
  if (address) line.field(name, Address{*address});
}

void write_side(JsonLine& line, std::string_view name, const run::CopySide& side) {
  line.key(name).open('{').field("memory", name_of(side.memory));
  line.field("address", Address{side.address}).field("pitch", side.pitch).close('}');
}

void write_attribute(JsonLine& line, const run::Attribute& attribute) {
  line.open('{').field("id", attribute.id);
  line.field_if(!attribute.name.empty(), "name", attribute.name);
  if (!attribute.fields.empty()) {
    line.key("fields").open('{');
    for (const auto& [name, number] : attribute.fields) line.field(name, number);
    line.close('}');
  }
  address_if_any(line, "address", attribute.address);
  line.close('}');
}

}  // namespace

void write_json(JsonLine& line, const run::Header& header) {
  const run::Options& options = header.options;
  line.open('{').field("tool", header.tool).list("command", header.command);
  line.field("host", header.host).field("started", header.started);
  line.field("address_randomisation", header.address_randomisation);
  line.key("options").open('{').field("kernel", options.kernel);
  line.field_if(options.launch_skip != 0, "launch_skip", options.launch_skip);
  line.field("launch_count", options.launch_count).field("max_size", options.max_size);
  line.field_if(options.timing, "timing", true).field_if(options.verify, "verify", true);
  line.field("cupti", options.cupti).close('}').close('}');
}

void write_json(JsonLine& line, const run::Process& process) {
  start(line, "process").field("id", process.id).field("pid", process.pid);
  line.field("parent_pid", process.parent_pid).field("time", process.time);
  line.field("executable", process.executable).list("command", process.command);
  line.key("environment").open('{');
  for (const auto& [name, value] : process.environment) line.field(name, value);
  line.close('}').field("driver_version", process.driver_version).close('}');
}

void write_json(JsonLine& line, const run::Thread& thread) {
  start(line, "thread").field("id", thread.id).field("process", thread.process);
  line.field("tid", thread.tid).close('}');
}

void write_json(JsonLine& line, const run::Context& context) {
  start(line, "context").field("id", context.id).field("process", context.process);
  line.field("handle", Address{context.handle}).field("device", context.device);
  line.field_if(!context.device_name.empty(), "device_name", context.device_name);
  line.field("sm", context.sm).close('}');
}

void write_json(JsonLine& line, const run::Stream& stream) {
  start(line, "stream").field("id", stream.id).field("context", stream.context);
  line.field("kind", name_of(stream.kind)).field("handle", Address{stream.handle}).close('}');
}

void write_json(JsonLine& line, const run::Module& module) {
  start(line, "module").field("id", module.id).field("context", module.context);
  line.field("source", name_of(module.source));
  line.field_if(!module.cubin.empty(), "cubin", module.cubin).field("sm", module.sm);
  if (!module.constants.empty()) {
    line.key("constants").open('[');
    for (const run::ConstantSymbol& symbol : module.constants) {
      line.open('{').field("name", symbol.name);
      line.field("offset", symbol.offset).field("size", symbol.size);
      if (!symbol.address_offsets.empty()) line.list("address_offsets", symbol.address_offsets);
      line.close('}');
    }
    line.close(']');
  }
  line.close('}');
}

void write_json(JsonLine& line, const run::Kernel& kernel) {
  start(line, "kernel").field("id", kernel.id).field("module", kernel.module);
  line.field("name", kernel.name).field_if(!kernel.code.empty(), "code", kernel.code);
  if (kernel.params) {
    line.key("params").open('[');
    for (const auto& [offset, size] : *kernel.params) {
      line.open('[').value(offset).value(size).close(']');
    }
    line.close(']');
  }
  line.field("constants", name_of(kernel.constants)).close('}');
}

void write_json(JsonLine& line, const run::Constants& constants) {
  start(line, "constants").field("id", constants.id).field("bytes", constants.bytes).close('}');
}

void write_json(JsonLine& line, const run::Launch& launch) {
  start(line, "launch").field("n", launch.n).field_if(!launch.n, "captured", true);
  line.field("kernel", launch.kernel).field("stream", launch.stream);
  line.field("thread", launch.thread).field("time", launch.time);
  line.field_if(launch.api != LaunchApi::plain, "api", name_of(launch.api));
  line.list("grid", launch.grid).list("block", launch.block).field("shared", launch.shared);
  if (!launch.attributes.empty()) {
    line.key("attributes").open('[');
    for (const run::Attribute& attribute : launch.attributes) write_attribute(line, attribute);
    line.close(']');
  }
  line.field("params", launch.params).field_if(launch.extra, "extra", true);
  line.field("supplied", launch.supplied);
  if (!launch.unreadable.empty()) line.list("unreadable", launch.unreadable);
  line.field("constants", launch.constants);
  line.field_if(!launch.constants_unknown.empty(), "constants_unknown", launch.constants_unknown);
  end_with_result(line, launch.result);
}

void write_json(JsonLine& line, const run::GraphLaunch& launch) {
  start(line, "graph_launch").field("thread", launch.thread).field("stream", launch.stream);
  line.field("time", launch.time).field("handle", Address{launch.handle});
  end_with_result(line, launch.result);
}

void write_json(JsonLine& line, const run::Allocation& allocation) {
  start(line, "allocation").field("id", allocation.id).field("thread", allocation.thread);
  line.field("context", allocation.context).field("time", allocation.time);
  line.field("kind", name_of(allocation.kind)).field("address", Address{allocation.address});
  line.field("size", allocation.size).field("pitch", allocation.pitch);
  address_if_any(line, "device_address", allocation.device_address);
  line.field_if(!allocation.name.empty(), "name", allocation.name);
  line.field("stream", allocation.stream).close('}');
}

void write_json(JsonLine& line, const run::Free& free) {
  start(line, "free").field("thread", free.thread).field("time", free.time);
  line.field("address", Address{free.address}).field("allocation", free.allocation);
  line.field("stream", free.stream).field_if(free.implicit, "implicit", true);
  end_with_result(line, free.result);
}

void write_json(JsonLine& line, const run::MapChange& change) {
  start(line, change.mapped ? "map" : "unmap").field("thread", change.thread);
  line.field("time", change.time).field("address", Address{change.address});
  line.field("size", change.size).close('}');
}

void write_json(JsonLine& line, const run::Copy& copy) {
  start(line, "copy").field("thread", copy.thread).field("stream", copy.stream);
  line.field("time", copy.time);
  write_side(line, "to", copy.to);
  write_side(line, "from", copy.from);
  line.field("width", copy.width).field_if(copy.height != 1, "height", copy.height);
  line.field_if(copy.depth != 1, "depth", copy.depth).field_if(copy.async, "async", true);
  end_with_result(line.field_if(copy.captured, "captured", true), copy.result);
}

void write_json(JsonLine& line, const run::Memset& memset) {
  start(line, "memset").field("thread", memset.thread).field("stream", memset.stream);
  line.field("time", memset.time).field("address", Address{memset.address});
  line.field("value", memset.value).field("element_size", memset.element_size);
  line.field("width", memset.width).field_if(memset.height != 1, "height", memset.height);
  line.field("pitch", memset.pitch).field_if(memset.async, "async", true);
  end_with_result(line.field_if(memset.captured, "captured", true), memset.result);
}

void write_json(JsonLine& line, const run::Timing& timing) {
  start(line, "timing").field("launch", timing.launch).field("start", timing.start);
  line.field("end", timing.end).close('}');
}

void write_json(JsonLine& line, const run::End& end) {
  line.open('{').field("exit_code", end.exit_code).field("signal", end.signal);
  line.field("duration", end.duration).field("launches", end.launches);
  line.field("launches_seen", end.launches_seen).key("gaps").open('[');
  for (const run::Gap& gap : end.gaps) {
    line.open('{').field("kind", gap.kind).field("message", gap.message).close('}');
  }
  line.close(']').list("notes", end.notes);
  if (end.verify) {
    line.key("verify").open('{').field("kernels", end.verify->kernels);
    line.field("missing", end.verify->missing).field("finished", end.verify->finished).close('}');
  }
  line.close('}');
}

}  // namespace cudatap
