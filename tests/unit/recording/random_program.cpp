#include "random_program.h"

#include <map>

#include "written_run.h"

namespace cudatap::testing {
namespace {

using Value = RandomProgram::Value;

constexpr uint32_t kPriorityAttribute = 8;

uint32_t aligned(size_t offset) {
  return static_cast<uint32_t>((offset + 7) / 8 * 8);
}

// A number, a pointer, or a struct that ends in one.
std::vector<Value> random_forms(Random& random) {
  std::vector<Value> forms(1 + random.below(4));
  for (Value& form : forms) {
    if (random.one_in(2)) form.buffer = 0;
    form.bytes.resize(form.buffer ? 8 * random.below(2) : size_t{1} << random.below(5));
  }
  return forms;
}

// Most numbers are small, so that many launches are alike, and streams hard to tell apart.
std::vector<Value> random_values(Random& random, std::vector<Value> forms,
                                 const std::vector<uint64_t>& buffer_sizes) {
  for (Value& value : forms) {
    if (!value.bytes.empty()) value.bytes.front() = static_cast<std::byte>(random.below(2));
    if (random.one_in(4)) value.bytes = random.bytes(value.bytes.size());
    if (!value.buffer) continue;
    value.buffer = random.below(buffer_sizes.size());
    const uint64_t size = buffer_sizes[*value.buffer];
    value.offset = std::array<uint64_t, 4>{0, 0, random.below(size), size}[random.below(4)];
  }
  return forms;
}

run::TypeRef type_of(const Value& form) {
  const auto part = [](run::TypeKind kind, const char* name, size_t size) {
    return std::make_shared<run::Type>(run::Type{kind, name, static_cast<uint32_t>(size)});
  };
  run::TypeRef pointer = part(run::TypeKind::pointer, "float*", 8);
  if (form.bytes.empty()) return pointer;
  run::TypeRef number = part(run::TypeKind::unsigned_integer, "Number", form.bytes.size());
  if (!form.buffer) return number;
  return std::make_shared<run::Type>(
      run::Type{.kind = run::TypeKind::structure,
                .name = "Span",
                .size = form.size(),
                .members = {{"count", number, 0}, {"data", pointer, number->size}}});
}

class ProgramRunner {
 public:
  ProgramRunner(const RandomProgram& program, uint64_t places)
      : program_(program), random_(places) {
    file_.add(run::Process{.pid = static_cast<int32_t>(random_.below(1 << 22)), .executable = "a"});
    file_.add(run::Thread{});
    file_.add(run::Context{.handle = random_.bits(), .device = 0});
    allocate();
    run::Module module{.source = CodeSource::cubin};
    uint32_t offset = 0;
    for (const Value& form : program.constant_forms) {
      module.constants.push_back({"c" + std::to_string(offset), offset, form.size()});
      offset = aligned(offset + form.size());
    }
    file_.add(module);
  }

  uint64_t launch(uint32_t stream, const RandomProgram::Call& call) {
    const ByteBuffer params = bank_of(call.arguments);
    run::Launch launch{.n = launches_,
                       .kernel = kernel_id(call.kernel),
                       .stream = stream_id(stream),
                       .time = time_ += random_.below(1000),
                       .result = 0,
                       .grid = call.grid,
                       .block = call.block,
                       .shared = call.shared,
                       .params = params};
    if (program_.has_thread_per_stream) launch.thread = launch.stream + 1;
    if (call.priority) {
      launch.attributes = {{kPriorityAttribute, "priority", {{"value", *call.priority}}}};
    }
    if (!call.constants.empty()) {
      launch.constants = constants_++;
      file_.add(run::Constants{*launch.constants, bank_of(call.constants)});
    }
    file_.add(launch);
    return launches_++;
  }

  run_file::Run finish() {
    return file_.read_back({.exit_code = 0, .launches = launches_, .launches_seen = launches_});
  }

 private:
  // They are made in one order and lie in any other. Some abut.
  void allocate() {
    const std::vector<uint64_t>& sizes = program_.buffer_sizes;
    addresses_.resize(sizes.size());
    uint64_t next = 0x7000'0000'0000 + (uint64_t{random_.below(1 << 22)} << 21);
    for (const uint32_t buffer : random_.order(sizes.size())) {
      addresses_[buffer] = next += random_.one_in(2) ? 0 : uint64_t{256} << random_.below(20);
      next += sizes[buffer];
    }
    for (run::Id id = 0; id < sizes.size(); ++id) {
      file_.add(run::Allocation{.id = id, .address = addresses_[id], .size = sizes[id]});
    }
  }

  ByteBuffer bank_of(const std::vector<Value>& values) {
    ByteBuffer bank;
    const auto append = [&bank](Bytes more) { bank.insert(bank.end(), more.begin(), more.end()); };
    for (const Value& value : values) {
      append(random_.bytes(aligned(bank.size()) - bank.size()));
      append(value.bytes);
      if (value.buffer) append(bytes_of(addresses_[*value.buffer] + value.offset));
    }
    return bank;
  }

  run::Id kernel_id(uint32_t index) {
    const auto [entry, is_new] = kernels_.try_emplace(index, kernels_.size());
    if (!is_new) return entry->second;
    const RandomProgram::Kernel& kernel = program_.kernels[index];
    const std::string name = "k" + std::to_string(index);
    run::Kernel record{entry->second, 0, name, hash_of(as_bytes(name)).hex()};
    record.constants = kernel.reads_constants ? ConstantUse::read : ConstantUse::unread;
    record.params.emplace();
    uint32_t offset = 0;
    for (const Value& form : kernel.parameters) {
      record.params->push_back({offset, form.size()});
      offset = aligned(offset + form.size());
      if (!kernel.has_types) continue;
      record.declarations.push_back(
          {.type = type_of(form), .type_source = run::Source::host_dwarf});
    }
    file_.add(record);
    return record.id;
  }

  run::Id stream_id(uint32_t index) {
    const auto [entry, is_new] = streams_.try_emplace(index, streams_.size());
    if (!is_new) return entry->second;
    file_.add(run::Stream{entry->second, 0, StreamKind::created, random_.bits()});
    if (program_.has_thread_per_stream) file_.add(run::Thread{.id = entry->second + 1});
    return entry->second;
  }

  const RandomProgram& program_;
  Random random_;
  WrittenRun file_;
  std::vector<uint64_t> addresses_;
  std::map<uint32_t, run::Id> kernels_;
  std::map<uint32_t, run::Id> streams_;
  run::Id constants_ = 0;
  uint64_t launches_ = 0;
  uint64_t time_ = 0;
};

}  // namespace

RandomProgram::RandomProgram(Random& random)
    : buffer_sizes(1 + random.below(6)),
      constant_forms(random_forms(random)),
      kernels(1 + random.below(3)),
      streams(1 + random.below(4)),
      has_thread_per_stream(random.one_in(2)) {
  for (uint64_t& size : buffer_sizes) size = uint64_t{256} << 4 * random.below(3);
  for (Kernel& kernel : kernels)
    kernel = {random_forms(random), random.one_in(2), random.one_in(2)};
  for (std::vector<Call>& calls : streams) {
    calls.resize(1 + random.below(6));
    for (Call& call : calls) {
      call = {random.below(kernels.size()), {1 + random.below(2), 1, 1}, {32, 1, 1}};
      if (random.one_in(4)) call.priority = random.below(2);
      const Kernel& kernel = kernels[call.kernel];
      call.arguments = random_values(random, kernel.parameters, buffer_sizes);
      if (kernel.reads_constants) {
        call.constants = random_values(random, constant_forms, buffer_sizes);
      }
    }
    // As workers do.
    if (random.one_in(4)) calls = streams.front();
  }
}

ProgramRun run_of(const RandomProgram& program, const Circumstances& circumstances) {
  std::vector<uint32_t> turns;
  for (uint32_t stream = 0; stream < program.streams.size(); ++stream) {
    turns.insert(turns.end(), program.streams[stream].size(), stream);
  }
  ProgramRunner runner(program, circumstances.places);
  std::vector<std::vector<uint64_t>> numbers(program.streams.size());
  for (const uint32_t turn : Random(circumstances.turns).order(turns.size())) {
    const uint32_t stream = turns[turn];
    numbers[stream].push_back(
        runner.launch(stream, program.streams[stream][numbers[stream].size()]));
  }
  return {runner.finish(), std::move(numbers)};
}

}  // namespace cudatap::testing
