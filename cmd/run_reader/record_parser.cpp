#include "cmd/run_reader/record_parser.h"

#include "cmd/run_reader/bank_fields.h"
#include "cmd/run_reader/baseline_fields.h"
#include "cmd/run_reader/content_fields.h"
#include "cmd/run_reader/fault_fields.h"
#include "cmd/run_reader/graph_fields.h"
#include "cmd/run_reader/host_memory_fields.h"
#include "cmd/run_reader/json_fields.h"
#include "cmd/run_reader/json_splitter.h"
#include "cmd/run_reader/limits_fields.h"
#include "cmd/run_reader/nan_fields.h"
#include "cmd/run_reader/saved_fields.h"
#include "cmd/run_reader/site_fields.h"
#include "cmd/run_reader/synchronisation_fields.h"
#include "common/base/hex.h"

namespace cudatap::run_file {

static_assert(JsonSplitter::kPadding >= simdjson::SIMDJSON_PADDING);

// Static, and not in an unnamed namespace, where `decode` would not find them by their arguments.

static void read(Fields& fields, run::Options& out) {
  fields.optional("kernel", out.kernel);
  fields.optional("range", out.range);
  fields.optional("launch_skip", out.launch_skip);
  fields.optional("launch_count", out.launch_count);
  fields.optional("max_size", out.max_size);
  fields.optional("timing", out.timing);
  fields.optional("verify", out.verify);
  fields.optional("hash", out.hash);
  fields.optional("stacks", out.stacks);
  fields.optional("read_banks", out.read_banks);
  fields.optional("crash", out.crash);
  fields.optional("nan", out.nan);
  fields.optional("timeout", out.timeout);
  fields.optional("max_dump", out.max_dump);
  fields.optional("capture", out.capture);
  fields.optional("capture_skip", out.capture_skip);
  fields.optional("capture_count", out.capture_count);
  fields.optional("max_capture", out.max_capture);
  fields.optional("cupti", out.cupti);
}

static void read(Fields& fields, run::Header& out) {
  fields.required("tool", out.tool);
  fields.required("command", out.command);
  fields.required("host", out.host);
  fields.required("started", out.started);
  fields.required("address_randomisation", out.address_randomisation);
  fields.required("options", out.options);
}

static void read(Fields& fields, run::Process& out) {
  fields.required("id", out.id);
  fields.required("pid", out.pid);
  fields.required("parent_pid", out.parent_pid);
  fields.required("time", out.time);
  fields.required("executable", out.executable);
  fields.required("command", out.command);
  fields.required("environment", out.environment);
  fields.required("driver_version", out.driver_version);
  fields.optional("syncs", out.syncs);
}

static void read(Fields& fields, run::Thread& out) {
  fields.required("id", out.id);
  fields.required("process", out.process);
  fields.required("tid", out.tid);
}

static void read(Fields& fields, run::Context& out) {
  fields.required("id", out.id);
  fields.required("process", out.process);
  fields.required("handle", out.handle);
  fields.optional("device", out.device);
  fields.optional("device_name", out.device_name);
  fields.optional("sm", out.sm);
}

static void read(Fields& fields, run::Stream& out) {
  fields.required("id", out.id);
  fields.required("context", out.context);
  fields.required("kind", out.kind);
  fields.required("handle", out.handle);
  fields.optional("non_blocking", out.non_blocking);
}

static void read(Fields& fields, run::ConstantSymbol& out) {
  fields.required("name", out.name);
  fields.required("offset", out.offset);
  fields.required("size", out.size);
  fields.optional("bank_offset", out.bank_offset);
  fields.optional("address_offsets", out.address_offsets);
}

static void read(Fields& fields, run::Module& out) {
  fields.required("id", out.id);
  fields.required("context", out.context);
  fields.required("source", out.source);
  fields.optional("cubin", out.cubin);
  fields.optional("sm", out.sm);
  fields.optional("constants", out.constants);
  fields.optional("constants_address", out.constants_address);
  fields.optional("remarks", out.remarks);
}

static void read(Fields& fields, run::Kernel& out) {
  fields.required("id", out.id);
  fields.required("module", out.module);
  fields.required("name", out.name);
  fields.optional("code", out.code);
  fields.optional("params", out.params);
  fields.required("constants", out.constants);
  fields.optional("banks", out.banks);
  fields.optional("launches_kernels", out.launches_kernels);
  fields.optional("remarks", out.remarks);
}

static void read(Fields& fields, run::Enumerator& out) {
  fields.required("name", out.name);
  fields.required("value", out.value);
}

// The file refers to types by their ids.
struct StoredMember {
  run::Member member;
  Id type = 0;
};

static void read(Fields& fields, StoredMember& out) {
  fields.optional("name", out.member.name);
  fields.required("data_type", out.type);
  fields.required("offset", out.member.offset);
  fields.optional("bit_offset", out.member.bit_offset);
  fields.optional("bit_size", out.member.bit_size);
  fields.optional("base", out.member.is_base);
}

struct StoredDeclaration {
  run::Declaration declaration;
  std::optional<Id> type;
};

static void read(Fields& fields, StoredDeclaration& out) {
  if (fields.optional("name_source", out.declaration.name_source)) {
    fields.required("name", out.declaration.name);
  }
  if (fields.optional("data_type", out.type)) {
    fields.required("type_source", out.declaration.type_source);
  }
}

static void read(Fields& fields, run::TensorMap& out) {
  fields.required("shape", out.shape);
  fields.required("kind", out.kind);
  fields.required("tensor_data_type", out.data_type);
  fields.required("global_dim", out.global_dim);
  fields.optional("global_strides", out.global_strides);
  fields.optional("box_dim", out.box_dim);
  fields.optional("lower_corner", out.lower_corner);
  fields.optional("upper_corner", out.upper_corner);
  fields.optional("channels_per_pixel", out.channels_per_pixel);
  fields.optional("pixels_per_column", out.pixels_per_column);
  fields.required("element_strides", out.element_strides);
  fields.required("interleave", out.interleave);
  fields.optional("mode", out.mode);
  fields.required("swizzle", out.swizzle);
  fields.required("l2_promotion", out.l2_promotion);
  fields.required("oob_fill", out.oob_fill);
}

static void read(Fields& fields, run::Attribute& out) {
  fields.required("id", out.id);
  fields.optional("name", out.name);
  fields.optional("fields", out.fields);
  fields.optional("address", out.address);
}

static void read(Fields& fields, run::Allocation& out) {
  fields.required("id", out.id);
  fields.required("thread", out.thread);
  fields.required("context", out.context);
  fields.required("time", out.time);
  fields.required("kind", out.kind);
  fields.required("address", out.address);
  fields.required("size", out.size);
  fields.optional("pitch", out.pitch);
  fields.optional("device_address", out.device_address);
  fields.optional("name", out.name);
  fields.optional("stream", out.stream);
  fields.optional("site", out.site);
}

static void read(Fields& fields, run::Free& out) {
  fields.required("thread", out.thread);
  fields.required("time", out.time);
  fields.required("address", out.address);
  fields.optional("allocation", out.allocation);
  fields.optional("stream", out.stream);
  fields.optional("implicit", out.implicit);
  fields.optional("site", out.site);
  fields.required("result", out.result);
}

static void read(Fields& fields, run::MapChange& out) {
  fields.required("thread", out.thread);
  fields.required("time", out.time);
  fields.required("address", out.address);
  fields.required("size", out.size);
}

static void read(Fields& fields, run::CopySide& out) {
  fields.required("memory", out.memory);
  fields.required("address", out.address);
  fields.optional("pitch", out.pitch);
}

static void read(Fields& fields, run::Copy& out) {
  fields.required("thread", out.thread);
  fields.required("stream", out.stream);
  fields.required("time", out.time);
  fields.required("to", out.to);
  fields.required("from", out.from);
  fields.required("width", out.width);
  fields.optional("height", out.height);
  fields.optional("depth", out.depth);
  fields.optional("async", out.async);
  fields.optional("captured", out.captured);
  fields.optional("site", out.site);
  fields.required("result", out.result);
}

static void read(Fields& fields, run::Memset& out) {
  fields.required("thread", out.thread);
  fields.required("stream", out.stream);
  fields.required("time", out.time);
  fields.required("address", out.address);
  fields.required("value", out.value);
  fields.required("element_size", out.element_size);
  fields.required("width", out.width);
  fields.optional("height", out.height);
  fields.optional("pitch", out.pitch);
  fields.optional("async", out.async);
  fields.optional("captured", out.captured);
  fields.optional("site", out.site);
  fields.required("result", out.result);
}

static void read(Fields& fields, run::Timing& out) {
  fields.required("launch", out.launch);
  fields.required("start", out.start);
  fields.required("end", out.end);
}

static void read(Fields& fields, run::Gap& out) {
  fields.required("kind", out.kind);
  fields.required("message", out.message);
}

static void read(Fields& fields, run::Verification& out) {
  fields.required("kernels", out.kernels);
  fields.required("missing", out.missing);
  fields.required("finished", out.finished);
}

static void read(Fields& fields, run::End& out) {
  fields.optional("exit_code", out.exit_code);
  fields.optional("signal", out.signal);
  fields.required("duration", out.duration);
  fields.required("launches", out.launches);
  fields.required("launches_seen", out.launches_seen);
  fields.required("gaps", out.gaps);
  fields.required("notes", out.notes);
  fields.optional("verify", out.verify);
}

namespace {

Bytes read_bytes(Fields& fields, std::string_view name, ByteBuffer& buffer) {
  std::string_view text;
  fields.required(name, text);
  buffer.clear();
  if (!append_from_hex(text, buffer)) {
    throw Error('"' + std::string(name) + "\" is not pairs of hexadecimal digits");
  }
  return buffer;
}

// All but the number and the result.
void read_launch_fields(Fields& fields, ByteBuffer& buffer, run::Launch& out) {
  fields.required("kernel", out.kernel);
  fields.required("stream", out.stream);
  fields.required("thread", out.thread);
  fields.required("time", out.time);
  fields.optional("api", out.api);
  fields.required("grid", out.grid);
  fields.required("block", out.block);
  fields.required("shared", out.shared);
  fields.optional("attributes", out.attributes);
  fields.optional("extra", out.extra);
  fields.optional("supplied", out.supplied);
  fields.optional("unreadable", out.unreadable);
  fields.optional("constants", out.constants);
  fields.optional("constants_unknown", out.constants_unknown);
  fields.optional("site", out.site);
  out.params = read_bytes(fields, "params", buffer);
}

run::Launch read_launch(Fields& fields, ByteBuffer& buffer) {
  run::Launch out;
  bool captured = false;
  fields.optional("n", out.n);
  fields.optional("captured", captured);
  if (captured == out.n.has_value()) throw Error(R"(a launch has either "n" or "captured")");
  fields.required("result", out.result);
  read_launch_fields(fields, buffer, out);
  return out;
}

run::KernelNode read_kernel_node(Fields& fields, ByteBuffer& buffer) {
  run::KernelNode out;
  fields.required("id", out.id);
  fields.optional("captured", out.captured);
  read_launch_fields(fields, buffer, out.launch);
  return out;
}

run::Constants read_constants(Fields& fields, ByteBuffer& buffer) {
  run::Constants out;
  fields.required("id", out.id);
  out.bytes = read_bytes(fields, "bytes", buffer);
  return out;
}

void add_data_type(Fields& fields, Assembler& assembler) {
  run::Type type;
  Id id = 0;
  std::optional<Id> element;
  std::vector<StoredMember> members;
  fields.required("id", id);
  fields.required("kind", type.kind);
  fields.optional("name", type.name);
  fields.required("size", type.size);
  fields.optional("element", element);
  fields.optional("members", members);
  fields.optional("enumerators", type.enumerators);
  if (element) type.element = assembler.data_type(*element);
  for (StoredMember& stored : members) {
    stored.member.type = assembler.data_type(stored.type);
    type.members.push_back(std::move(stored.member));
  }
  assembler.add(id, std::move(type));
}

std::vector<run::Declaration> read_declarations(Fields& fields, std::string_view name,
                                                const Assembler& assembler) {
  std::vector<StoredDeclaration> all;
  fields.optional(name, all);
  std::vector<run::Declaration> declarations;
  for (StoredDeclaration& stored : all) {
    if (stored.type) stored.declaration.type = assembler.data_type(*stored.type);
    declarations.push_back(std::move(stored.declaration));
  }
  return declarations;
}

run::Module read_module(Fields& fields, const Assembler& assembler) {
  auto module = read_as<run::Module>(fields);
  std::vector<run::Declaration> declarations = read_declarations(fields, "constants", assembler);
  for (size_t i = 0; i < declarations.size(); ++i) {
    module.constants[i].declaration = std::move(declarations[i]);
  }
  return module;
}

run::Kernel read_kernel(Fields& fields, const Assembler& assembler) {
  auto kernel = read_as<run::Kernel>(fields);
  kernel.declarations = read_declarations(fields, "declarations", assembler);
  return kernel;
}

template <class Record>
Record read_object(Json json, const std::string& name) {
  Record record;
  if (!decode(json, record)) throw Error('"' + name + "\" is not an object");
  return record;
}

}  // namespace

struct RecordParser::State {
  simdjson::dom::parser parser;
  Json value;
  // Kept from record to record, so that a launch allocates nothing.
  Fields fields;
  ByteBuffer bytes;
};

RecordParser::RecordParser() : state_(std::make_unique<State>()) {
  // It counts the document as a level.
  if (state_->parser.allocate(0, JsonSplitter::kDeepestNesting + 1) != simdjson::SUCCESS) {
    throw std::bad_alloc();
  }
}

RecordParser::~RecordParser() = default;

bool RecordParser::parse(std::string_view text) {
  constexpr bool kCopyToPad = false;
  auto error = state_->parser.parse(text.data(), text.size(), kCopyToPad).get(state_->value);
  if (error == simdjson::UTF8_ERROR) {
    // An editor that saved a path in Latin-1 has not harmed the launches.
    const simdjson::padded_string repaired(valid_utf8(text));
    error = state_->parser.parse(repaired).get(state_->value);
  }
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error == simdjson::SUCCESS;
}

std::optional<std::string> RecordParser::string() const {
  std::string text;
  return decode(state_->value, text) ? std::optional(text) : std::nullopt;
}

std::optional<uint64_t> RecordParser::integer() const {
  uint64_t number = 0;
  return decode(state_->value, number) ? std::optional(number) : std::nullopt;
}

run::Header RecordParser::header() const {
  return read_object<run::Header>(state_->value, "run");
}

run::End RecordParser::end() const {
  return read_object<run::End>(state_->value, "end");
}

void RecordParser::add_record_to(Assembler& assembler) {
  Fields& fields = state_->fields;
  if (!fields.open(state_->value)) throw Error("a record is not an object");
  std::string_view type;
  fields.required("type", type);
  if (type == "launch") return assembler.add(read_launch(fields, state_->bytes));
  if (type == "constants") return assembler.add(read_constants(fields, state_->bytes));
  if (type == "timing") return assembler.add(read_as<run::Timing>(fields));
  if (type == "copy") return assembler.add(read_as<run::Copy>(fields));
  if (type == "memset") return assembler.add(read_as<run::Memset>(fields));
  if (type == "allocation") return assembler.add(read_as<run::Allocation>(fields));
  if (type == "free") return assembler.add(read_as<run::Free>(fields));
  if (type == "map") return assembler.add(read_as<run::MapChange>(fields));
  if (type == "unmap") return assembler.add(read_as(fields, run::MapChange{.mapped = false}));
  if (type == "kernel") return assembler.add(read_kernel(fields, assembler));
  if (type == "module") return assembler.add(read_module(fields, assembler));
  if (type == "data_type") return add_data_type(fields, assembler);
  if (type == "tensor_map") return assembler.add(read_as<run::TensorMap>(fields));
  if (type == "stream") return assembler.add(read_as<run::Stream>(fields));
  if (type == "context") return assembler.add(read_as<run::Context>(fields));
  if (type == "thread") return assembler.add(read_as<run::Thread>(fields));
  if (type == "process") return assembler.add(read_as<run::Process>(fields));
  if (type == "kernel_node") return assembler.graphs().add(read_kernel_node(fields, state_->bytes));
  if (type == "measured_banks") return assembler.add(read_as<run::MeasuredBanks>(fields));
  if (type == "unmeasured")
    return add_unmeasured(assembler.run(), read_as<run::Unmeasured>(fields));
  if (type == "saved_launch")
    return add_saved_launch(assembler.run(), read_as<run::SavedLaunch>(fields));
  // Each passes over the types that are not its own.
  add_graph_record(type, fields, assembler.graphs());
  add_site_record(type, fields, assembler.run());
  add_content_record(type, fields, assembler.run());
  add_host_memory_record(type, fields, assembler.run());
  add_synchronisation_record(type, fields, assembler);
  add_limits_record(type, fields, assembler);
  add_fault_record(type, fields, assembler);
  add_nan_record(type, fields, assembler);
  add_baseline_record(type, fields, assembler.run());
}

}  // namespace cudatap::run_file
