#include "cmd/collect/record_json.h"

#include "cmd/collect/bank_json.h"

namespace cudatap {
namespace {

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

template <class Values>
void list_if_any(JsonLine& line, std::string_view name, const Values& values) {
  if (!values.empty()) line.list(name, values);
}

void write_type_of(JsonLine& line, const run::Declaration& declaration, const DataTypes& types) {
  if (!declaration.type) return;
  line.field("data_type", types.id_of(declaration.type));
  line.field("type_source", name_of(declaration.type_source));
}

void write_declarations(JsonLine& line, const run::Kernel& kernel, const DataTypes& types) {
  if (kernel.declarations.empty()) return;
  line.key("declarations").open('[');
  for (const run::Declaration& parameter : kernel.declarations) {
    line.open('{');
    if (!parameter.name.empty()) {
      line.field("name", parameter.name).field("name_source", name_of(parameter.name_source));
    }
    write_type_of(line, parameter, types);
    line.close('}');
  }
  line.close(']');
}

void write_members(JsonLine& line, const run::Type& type, const DataTypes& types) {
  line.key("members").open('[');
  for (const run::Member& member : type.members) {
    line.open('{').field_if(!member.name.empty(), "name", member.name);
    line.field("data_type", types.id_of(member.type)).field("offset", member.offset);
    if (member.bit_size != 0) {
      line.field("bit_offset", member.bit_offset).field("bit_size", member.bit_size);
    }
    line.field_if(member.is_base, "base", true).close('}');
  }
  line.close(']');
}

}  // namespace

JsonLine& start_record(JsonLine& line, std::string_view type) {
  return line.open('{').field("type", type);
}

void end_with_result(JsonLine& line, const run::Result& result) {
  line.key("result");
  (result ? line.value(*result) : line.null()).close('}');
}

void write_json(JsonLine& line, const run::Header& header) {
  const run::Options& options = header.options;
  line.open('{').field("tool", header.tool).list("command", header.command);
  line.field("host", header.host).field("started", header.started);
  line.field("address_randomisation", header.address_randomisation);
  line.key("options").open('{').field("kernel", options.kernel).field("range", options.range);
  line.field_if(options.launch_skip != 0, "launch_skip", options.launch_skip);
  line.field("launch_count", options.launch_count).field("max_size", options.max_size);
  line.field_if(options.timing, "timing", true).field_if(options.verify, "verify", true);
  line.field_if(options.hash, "hash", true).field_if(options.stacks, "stacks", true);
  line.field_if(options.read_banks, "read_banks", true);
  line.field_if(options.crash, "crash", true).field_if(options.nan, "nan", true);
  line.field("timeout", options.timeout).field("max_dump", options.max_dump);
  line.field("capture", options.capture).field("max_capture", options.max_capture);
  line.field_if(options.capture_skip != 0, "capture_skip", options.capture_skip);
  line.field("capture_count", options.capture_count);
  line.field("cupti", options.cupti).close('}').close('}');
}

void write_json(JsonLine& line, const run::Process& process) {
  start_record(line, "process").field("id", process.id).field("pid", process.pid);
  line.field("parent_pid", process.parent_pid).field("time", process.time);
  line.field("executable", process.executable).list("command", process.command);
  line.key("environment").open('{');
  for (const auto& [name, value] : process.environment) line.field(name, value);
  line.close('}').field("driver_version", process.driver_version);
  line.field_if(process.syncs, "syncs", true).close('}');
}

void write_json(JsonLine& line, const run::Thread& thread) {
  start_record(line, "thread").field("id", thread.id).field("process", thread.process);
  line.field("tid", thread.tid).close('}');
}

void write_json(JsonLine& line, const run::Context& context) {
  start_record(line, "context").field("id", context.id).field("process", context.process);
  line.field("handle", Address{context.handle}).field("device", context.device);
  line.field_if(!context.device_name.empty(), "device_name", context.device_name);
  line.field("sm", context.sm).close('}');
}

void write_json(JsonLine& line, const run::Stream& stream) {
  start_record(line, "stream").field("id", stream.id).field("context", stream.context);
  line.field("kind", name_of(stream.kind)).field("handle", Address{stream.handle});
  line.field_if(stream.non_blocking, "non_blocking", true).close('}');
}

void write_json(JsonLine& line, const run::Module& module, const DataTypes& types) {
  start_record(line, "module").field("id", module.id).field("context", module.context);
  line.field("source", name_of(module.source));
  line.field_if(!module.cubin.empty(), "cubin", module.cubin).field("sm", module.sm);
  if (!module.constants.empty()) {
    line.key("constants").open('[');
    for (const run::ConstantSymbol& symbol : module.constants) {
      line.open('{').field("name", symbol.name);
      line.field("offset", symbol.offset).field("size", symbol.size);
      line.field("bank_offset", symbol.bank_offset);
      list_if_any(line, "address_offsets", symbol.address_offsets);
      write_type_of(line, symbol.declaration, types);
      line.close('}');
    }
    line.close(']');
  }
  address_if_any(line, "constants_address", module.constants_address);
  list_if_any(line, "remarks", module.remarks);
  line.close('}');
}

void write_json(JsonLine& line, const run::Kernel& kernel, const DataTypes& types) {
  start_record(line, "kernel").field("id", kernel.id).field("module", kernel.module);
  line.field("name", kernel.name).field_if(!kernel.code.empty(), "code", kernel.code);
  if (kernel.params) {
    line.key("params").open('[');
    for (const auto& [offset, size] : *kernel.params) {
      line.open('[').value(offset).value(size).close(']');
    }
    line.close(']');
  }
  line.field("constants", name_of(kernel.constants));
  line.field_if(kernel.launches_kernels, "launches_kernels", true);
  write_declarations(line, kernel, types);
  if (kernel.banks) write_banks(line, *kernel.banks);
  list_if_any(line, "remarks", kernel.remarks);
  line.close('}');
}

void write_json(JsonLine& line, const run::Type& type, run::Id id, const DataTypes& types) {
  start_record(line, "data_type").field("id", id).field("kind", name_of(type.kind));
  line.field_if(!type.name.empty(), "name", type.name).field("size", type.size);
  if (type.element) line.field("element", types.id_of(type.element));
  if (!type.members.empty()) write_members(line, type, types);
  if (!type.enumerators.empty()) {
    line.key("enumerators").open('[');
    for (const auto& [name, value] : type.enumerators) {
      line.open('{').field("name", name).field("value", value).close('}');
    }
    line.close(']');
  }
  line.close('}');
}

void write_json(JsonLine& line, const run::TensorMap& map) {
  start_record(line, "tensor_map")
      .field("shape", Bytes(map.shape))
      .field("kind", name_of(map.kind));
  line.field("tensor_data_type", map.data_type).list("global_dim", map.global_dim);
  list_if_any(line, "global_strides", map.global_strides);
  list_if_any(line, "box_dim", map.box_dim);
  list_if_any(line, "lower_corner", map.lower_corner);
  list_if_any(line, "upper_corner", map.upper_corner);
  line.field("channels_per_pixel", map.channels_per_pixel);
  line.field("pixels_per_column", map.pixels_per_column);
  line.list("element_strides", map.element_strides).field("interleave", map.interleave);
  line.field("mode", map.mode).field("swizzle", map.swizzle);
  line.field("l2_promotion", map.l2_promotion).field("oob_fill", map.oob_fill).close('}');
}

void write_json(JsonLine& line, const run::Constants& constants) {
  start_record(line, "constants")
      .field("id", constants.id)
      .field("bytes", constants.bytes)
      .close('}');
}

JsonLine& write_launch_fields(JsonLine& line, const run::Launch& launch) {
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
  list_if_any(line, "unreadable", launch.unreadable);
  line.field("constants", launch.constants);
  line.field_if(!launch.constants_unknown.empty(), "constants_unknown", launch.constants_unknown);
  return line.field("site", launch.site);
}

void write_json(JsonLine& line, const run::Launch& launch) {
  start_record(line, "launch").field("n", launch.n).field_if(!launch.n, "captured", true);
  end_with_result(write_launch_fields(line, launch), launch.result);
}

void write_json(JsonLine& line, const run::Allocation& allocation) {
  start_record(line, "allocation").field("id", allocation.id).field("thread", allocation.thread);
  line.field("context", allocation.context).field("time", allocation.time);
  line.field("kind", name_of(allocation.kind)).field("address", Address{allocation.address});
  line.field("size", allocation.size).field("pitch", allocation.pitch);
  address_if_any(line, "device_address", allocation.device_address);
  line.field_if(!allocation.name.empty(), "name", allocation.name);
  line.field("stream", allocation.stream).field("site", allocation.site).close('}');
}

void write_json(JsonLine& line, const run::Free& free) {
  start_record(line, "free").field("thread", free.thread).field("time", free.time);
  line.field("address", Address{free.address}).field("allocation", free.allocation);
  line.field("stream", free.stream).field_if(free.implicit, "implicit", true);
  end_with_result(line.field("site", free.site), free.result);
}

void write_json(JsonLine& line, const run::MapChange& change) {
  start_record(line, change.mapped ? "map" : "unmap").field("thread", change.thread);
  line.field("time", change.time).field("address", Address{change.address});
  line.field("size", change.size).close('}');
}

void write_json(JsonLine& line, const run::Copy& copy) {
  start_record(line, "copy").field("thread", copy.thread).field("stream", copy.stream);
  line.field("time", copy.time);
  write_side(line, "to", copy.to);
  write_side(line, "from", copy.from);
  line.field("width", copy.width).field_if(copy.height != 1, "height", copy.height);
  line.field_if(copy.depth != 1, "depth", copy.depth).field_if(copy.async, "async", true);
  line.field_if(copy.captured, "captured", true).field("site", copy.site);
  end_with_result(line, copy.result);
}

void write_json(JsonLine& line, const run::Memset& memset) {
  start_record(line, "memset").field("thread", memset.thread).field("stream", memset.stream);
  line.field("time", memset.time).field("address", Address{memset.address});
  line.field("value", memset.value).field("element_size", memset.element_size);
  line.field("width", memset.width).field_if(memset.height != 1, "height", memset.height);
  line.field("pitch", memset.pitch).field_if(memset.async, "async", true);
  line.field_if(memset.captured, "captured", true).field("site", memset.site);
  end_with_result(line, memset.result);
}

void write_json(JsonLine& line, const run::Sync& sync) {
  start_record(line, "sync").field("call", name_of(sync.call)).field("process", sync.process);
  line.field("thread", sync.thread).field("stream", sync.stream).field("context", sync.context);
  line.field("mark", sync.mark).field("began", sync.began).field("time", sync.time);
  line.field_if(sync.shared, "shared", true).field_if(sync.ends, "ends", true).close('}');
}

void write_json(JsonLine& line, const run::Timing& timing) {
  start_record(line, "timing").field("launch", timing.launch).field("start", timing.start);
  line.field("end", timing.end).close('}');
}

void write_json(JsonLine& line, const run::MeasuredBanks& measured) {
  start_record(line, "measured_banks").field("launch", measured.launch).key("parts").open('[');
  for (const run::MeasuredPart& part : measured.parts) {
    line.open('{').field("bank", part.bank).field("offset", part.offset);
    line.field("constants", part.constants).close('}');
  }
  line.close(']').close('}');
}

void write_json(JsonLine& line, const run::Unmeasured& unmeasured) {
  start_record(line, "unmeasured").field("name", unmeasured.name);
  line.field("why", unmeasured.why).close('}');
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
