// The reader gives back each field that the writer was given. Records are random, but for what a
// run file's rules demand of them.

#include "any_record.h"
#include "cmd/run_file/timeline.h"
#include "written_run.h"

namespace cudatap::testing {
namespace {

using run::TypeKind;

run::TypeRef any_type(Random& random, uint32_t size) {
  run::Type type{TypeKind::opaque, random_text(random), size};
  const auto integer = std::make_shared<run::Type>(run::Type{TypeKind::signed_integer, "", size});
  if (size == 4 && random.one_in(2)) {
    type.kind = TypeKind::enumeration;
    type.element = integer;
    type.enumerators = {{random_text(random), random.bits() >> 32}};
  } else if (size <= 8 && random.one_in(2)) {
    type.kind = TypeKind::structure;
    type.members = {{"bits", integer, 0, static_cast<uint8_t>(random.below(5)), 3}};
  } else if (size > 1 && random.one_in(2)) {
    type.kind = TypeKind::array;
    type.element = any_type(random, size / 2);
  } else if (size > 1 && random.one_in(2)) {
    type.kind = random.one_in(2) ? TypeKind::structure : TypeKind::overlay;
    type.members = {{.name = random_text(random),
                     .type = any_type(random, size / 2),
                     .offset = random.below(size / 2),
                     .is_base = random.one_in(2)}};
  }
  return std::make_shared<run::Type>(std::move(type));
}

run::Declaration any_declaration(Random& random, uint32_t size, const std::string& name) {
  run::Declaration made{name, name.empty() ? run::Source::none : run::Source::source_file};
  if (random.one_in(4)) return made;
  made.type = any_type(random, size);
  made.type_source = random.one_in(2) ? run::Source::host_dwarf : run::Source::device_dwarf;
  return made;
}

run::Module any_module(Random& random) {
  auto module = any<run::Module>(random);
  module.id = module.context = 0;
  if (!module.cubin.empty()) module.cubin = to_hex(random.bytes(sizeof(Hash)));
  uint32_t end = 0;
  for (run::ConstantSymbol& symbol : module.constants) {
    symbol.offset = std::exchange(end, end + (symbol.size = 1U << random.below(5)));
    if (symbol.bank_offset) symbol.bank_offset = random.below(1000);
    symbol.declaration = any_declaration(random, symbol.size, "");
  }
  return module;
}

void make_sound(Random& random, run::BankLayout& banks) {
  banks.parameter_base %= 1000;
  for (run::BankRegion& region : banks.regions) {
    region.offset %= 1000;
    region.size = static_cast<uint32_t>(region.bytes.size());
    // No larger one would be read exactly as a double.
    region.addend %= int64_t{1} << 53;
  }
  for (std::optional<BankReads>* reads : {&banks.parameter_reads, &banks.constant_reads}) {
    for (uint32_t i = 0; *reads && i < (*reads)->direct.size(); ++i) {
      (*reads)->direct[i] = {16 * i, random.below(16), 1 + random.below(16)};
    }
  }
}

// It takes the first `size` bytes of its bank.
run::Kernel any_kernel(Random& random, uint32_t& size) {
  auto kernel = any<run::Kernel>(random);
  kernel.id = kernel.module = 0;
  if (kernel.banks) make_sound(random, *kernel.banks);
  kernel.declarations.clear();
  const bool is_declared = random.one_in(2);
  for (size_t i = 0; kernel.params && i < kernel.params->size(); ++i) {
    run::Parameter& parameter = (*kernel.params)[i];
    parameter = {size + random.below(8), 1U << random.below(5)};
    size = parameter.offset + parameter.size;
    if (!is_declared) continue;
    kernel.declarations.push_back(any_declaration(random, parameter.size, random_text(random)));
  }
  return kernel;
}

// It is of the first thread and stream, and has no call site.
template <class Call>
Call any_call(Random& random) {
  auto call = any<Call>(random);
  call.thread = 0;
  if constexpr (requires { call.site; }) call.site.reset();
  if constexpr (requires { call.stream.reset(); }) {
    if (call.stream) call.stream = 0;
  } else if constexpr (requires { call.stream; }) {
    call.stream = 0;
  }
  return call;
}

run::Launch launch_in(const run_file::Run& run, const run_file::Launch& launch) {
  const run_file::LaunchDetails& details = run.details[launch.details];
  run::Launch record{launch.n,     launch.kernel,    launch.stream,      launch.thread,
                     launch.time,  launch.result,    launch.api,         launch.grid,
                     launch.block, launch.shared,    details.attributes, launch.params().bytes,
                     launch.extra, details.supplied, details.unreadable};
  if (launch.constants != run_file::kNoId) record.constants = 0;
  record.constants_unknown = details.constants_unknown;
  return record;
}

// Keeps what it has written, to hold it against what is read.
class RoundTrip {
 public:
  explicit RoundTrip(Random& random)
      : random_(random), header_(any<run::Header>(random)), file_(header_) {}

  void write_definitions() {
    auto process = any<run::Process>(random_);
    auto thread = any<run::Thread>(random_);
    auto context = any<run::Context>(random_);
    auto stream = any<run::Stream>(random_);
    process.id = thread.id = thread.process = context.id = context.process = 0;
    stream.id = stream.context = 0;
    write(process);
    write(thread);
    write(context);
    write(stream);
    write(any_module(random_));
    write(kernel_ = any_kernel(random_, params_size_));
    file_.add(run::Constants{0, constants_});
  }

  void write_memory_calls() {
    auto allocation = any_call<run::Allocation>(random_);
    allocation.id = allocation.context = 0;
    allocation.size = std::min(
        allocation.size, ~std::max(allocation.address, allocation.device_address.value_or(0)));
    write(allocation);
    auto free = any_call<run::Free>(random_);
    if (free.allocation) free.allocation = 0;
    write(free);
    write(any_call<run::MapChange>(random_));
    write(any_call<run::Copy>(random_));
    write(any_call<run::Memset>(random_));
    write(any<run::Timing>(random_));
  }

  // Plain ones have a faster reader of their own.
  void write_launch() {
    const ByteBuffer params = random_.bytes(params_size_);
    auto launch = any_call<run::Launch>(random_);
    if (random_.one_in(2)) {
      launch = {.time = launch.time,
                .result = 0,
                .grid = launch.grid,
                .block = launch.block,
                .shared = launch.shared,
                .constants = launch.constants};
    }
    launch.n = launches_++;
    launch.kernel = 0;
    launch.params = params;
    if (launch.constants) launch.constants = 0;
    if (!launch.unreadable.empty())
      launch.unreadable.assign(kernel_.params && kernel_.params->empty() ? 0 : 1, 0);
    write(launch);
  }

  void expect_to_read_it_all() {
    auto end = any<run::End>(random_);
    end.launches = launches_;
    const run_file::Run run = file_.read_back(end);
    EXPECT_EQ(spelled(run.header), spelled(header_));
    EXPECT_EQ(spelled(run.end), spelled(end));

    const run_file::Timeline& calls = *run.timeline;
    std::string read = lines_of(run.processes, run.threads, run.contexts, run.streams, run.modules,
                                run.kernels, run.allocations, calls.frees, calls.map_changes,
                                calls.copies, calls.memsets, run.timings);
    for (const run_file::Launch& launch : run.launches) {
      read += spelled(launch_in(run, launch)) + '\n';
      if (launch.constants == run_file::kNoId) continue;
      EXPECT_EQ(to_hex(run.constant_banks[launch.constants].bytes), to_hex(constants_));
    }
    EXPECT_EQ(read, written_);
  }

 private:
  template <class Record>
  void write(const Record& record) {
    file_.add(record);
    written_ += spelled(record) + '\n';
  }

  Random& random_;
  run::Header header_;
  WrittenRun file_;
  std::string written_;
  run::Kernel kernel_;
  uint32_t params_size_ = 0;
  ByteBuffer constants_ = random_.bytes(32);
  uint64_t launches_ = 0;
};

TEST(AnyRun, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    RoundTrip trip(random);
    trip.write_definitions();
    trip.write_memory_calls();
    for (int i = 0; i < 4; ++i) trip.write_launch();
    trip.expect_to_read_it_all();
  });
}

}  // namespace
}  // namespace cudatap::testing
