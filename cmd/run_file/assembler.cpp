#include "cmd/run_file/assembler.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/run_file/baseline.h"
#include "cmd/run_file/byte_use.h"
#include "cmd/run_file/contents.h"
#include "cmd/run_file/definition_checks.h"
#include "cmd/run_file/host_memory.h"
#include "cmd/run_file/limits.h"
#include "cmd/run_file/measurements.h"
#include "cmd/run_file/sites.h"
#include "cmd/run_file/tables.h"
#include "cmd/run_file/timeline.h"
#include "cmd/run_file/transfers.h"
#include "common/base/error.h"

namespace cudatap::run_file {
namespace {

// A short record can name a type of millions of parts. Walking this many takes about a second.
constexpr uint64_t kMostTypeParts = 250'000'000;

// A program may load a module with a large table any number of times, so that must count nothing.
uint64_t parts_beyond_size(const run::Declaration& variable) {
  if (!variable.type) return 0;
  const uint64_t parts = parts_of(*variable.type);
  return parts - std::min(parts, uint64_t{2} * variable.type->size);
}

// The aligned words, but for those in padding: the stale pointers there would pair up buffers.
std::vector<uint32_t> address_places_of(const run::Kernel& kernel) {
  std::vector<uint32_t> places;
  for (size_t i = 0; kernel.params && i < kernel.params->size(); ++i) {
    const auto [offset, size] = (*kernel.params)[i];
    const bool is_typed = !kernel.declarations.empty() && kernel.declarations[i].type;
    const auto data =
        is_typed ? data_bits_of(*kernel.declarations[i].type) : std::vector<uint8_t>();
    const uint32_t first = (offset + kAddressSize - 1) / kAddressSize * kAddressSize;
    for (uint32_t at = first; at + kAddressSize <= offset + size; at += kAddressSize) {
      if (!is_typed || std::ranges::count(std::span(data).subspan(at - offset, kAddressSize), 0) <
                           kAddressSize) {
        places.push_back(at);
      }
    }
  }
  return places;
}

std::string content_of(const LaunchDetails& details) {
  std::string content;
  const auto add = [&content](const auto& value) { content += as_text(bytes_of(value)); };
  const auto add_text = [&](const std::string& text) {
    add(text.size());
    content += text;
  };
  add(details.attributes.size());
  for (const run::Attribute& attribute : details.attributes) {
    add(attribute.id);
    add_text(attribute.name);
    add(attribute.address.has_value());
    add(attribute.address.value_or(0));
    add(attribute.fields.size());
    for (const auto& [name, value] : attribute.fields) {
      add_text(name);
      add(value);
    }
  }
  add(details.attribute_pointers.size());
  for (const Pointer& pointer : details.attribute_pointers) add(pointer);
  add_text(details.constants_unknown);
  add(details.supplied.value_or(UINT32_MAX));
  for (const uint32_t parameter : details.unreadable) add(parameter);
  return content;
}

[[noreturn]] void refuse_twins(uint64_t n) {
  throw Error(fmt::format("two launches have the number {}", n));
}

}  // namespace

Assembler::Assembler(size_t most_launches) {
  try {
    run_.launches.reserve(most_launches);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it was only a guess
  }
  run_.details.emplace_back();
}

void Assembler::add(run::Process process) {
  const Id id = process.id;
  append(run_.processes, id, std::move(process), "process");
  spaces_.emplace_back();
  next_launch_.push_back(0);
}

void Assembler::add(const run::Thread& thread) {
  look_up(run_.processes, thread.process, "process");
  append(run_.threads, thread.id, thread, "thread");
}

void Assembler::add(run::Context context) {
  look_up(run_.processes, context.process, "process");
  const Id id = context.id;
  append(run_.contexts, id, std::move(context), "context");
}

void Assembler::add(const run::Stream& stream) {
  look_up(run_.contexts, stream.context, "context");
  append(run_.streams, stream.id, stream, "stream");
}

void Assembler::add(Id id, run::Type type) {
  check(type);
  append<run::TypeRef>(data_types_, id, std::make_shared<run::Type>(std::move(type)), "data_type");
  count_type_parts(parts_of(*data_types_.back()));
}

void Assembler::count_type_parts(uint64_t parts) {
  type_parts_ += parts;
  if (type_parts_ <= kMostTypeParts) return;
  throw PastLimit(fmt::format("its data types and their uses have more than {} million parts",
                              kMostTypeParts / 1'000'000));
}

const run::TypeRef& Assembler::data_type(Id id) const {
  return look_up(data_types_, id, "data_type");
}

void Assembler::add(run::TensorMap map) {
  check(map);
  std::string shape(as_text(map.shape));
  run_.tensor_maps.emplace(std::move(shape), std::move(map));
}

void Assembler::add(run::Module module) {
  look_up(run_.contexts, module.context, "context");
  check(module);
  for (const run::ConstantSymbol& symbol : module.constants) {
    count_type_parts(parts_beyond_size(symbol.declaration));
  }
  const Id id = module.id;
  append(run_.modules, id, std::move(module), "module");
}

void Assembler::add(run::Kernel kernel) {
  look_up(run_.modules, kernel.module, "module");
  check(kernel);
  for (const run::Declaration& parameter : kernel.declarations) {
    count_type_parts(parts_beyond_size(parameter));
  }
  const Id id = kernel.id;
  append(run_.kernels, id, std::move(kernel), "kernel");
  address_places_.emplace_back();
}

void Assembler::add(const run::Constants& constants) {
  append(constants_, constants.id, run_.arena.copy(constants.bytes), "constants");
}

void Assembler::store_params(const run::Launch& record, const AddressSpace& space, Launch& launch) {
  const auto& layout = run_.kernels[record.kernel].params;
  const size_t count = layout ? layout->size() : 0;
  const uint32_t size = count == 0 ? 0 : layout->back().offset + layout->back().size;
  if (record.params.size() < size) {
    throw Error(fmt::format("\"params\" has {} bytes, but the kernel's parameters need {}",
                            record.params.size(), size));
  }
  for (const uint32_t parameter : record.unreadable) {
    if (layout && parameter >= count) {
      throw Error(fmt::format("\"unreadable\" names parameter {} of {}", parameter, count));
    }
  }
  const Bank bank{record.params.first(size), {}};
  pointers_.clear();
  std::optional<std::vector<uint32_t>>& places = address_places_[record.kernel];
  if (!places) places = address_places_of(run_.kernels[record.kernel]);
  for (const uint32_t at : *places) {
    if (const auto pointer = space.resolve(bank.word_at(at), at)) pointers_.push_back(*pointer);
  }
  const size_t pointers_size = pointers_.size() * sizeof(Pointer);
  std::byte* data = run_.arena.allocate(pointers_size + size);
  std::uninitialized_copy(pointers_.begin(), pointers_.end(), reinterpret_cast<Pointer*>(data));
  std::copy(bank.bytes.begin(), bank.bytes.end(), data + pointers_size);
  launch.data = data;
  launch.params_size = size;
  launch.pointer_count = static_cast<uint16_t>(pointers_.size());
}

Id Assembler::store_details(const run::Launch& record, const AddressSpace& space) {
  if (record.attributes.empty() && record.unreadable.empty() && record.constants_unknown.empty() &&
      !record.supplied) {
    return 0;
  }
  LaunchDetails details{
      record.attributes, {}, record.unreadable, record.constants_unknown, record.supplied};
  for (uint32_t i = 0; i < details.attributes.size(); ++i) {
    if (const auto pointer = space.resolve(details.attributes[i].address.value_or(0), i)) {
      details.attribute_pointers.push_back(*pointer);
    }
  }
  const auto [entry, is_new] =
      details_by_content_.try_emplace(content_of(details), static_cast<Id>(run_.details.size()));
  if (is_new) run_.details.push_back(std::move(details));
  return entry->second;
}

Launch Assembler::resolved(const run::Launch& launch) {
  const run::Module& module = run_.modules[look_up(run_.kernels, launch.kernel, "kernel").module];
  const Id context = look_up(run_.streams, launch.stream, "stream").context;
  const Id process = look_up(run_.threads, launch.thread, "thread").process;
  if (run_.contexts[context].process != process ||
      run_.contexts[module.context].process != process) {
    throw Error("the launch's thread, stream and kernel belong to different processes");
  }
  Launch stored{.time = launch.time,
                .api = launch.api,
                .extra = launch.extra,
                .kernel = launch.kernel,
                .stream = launch.stream,
                .thread = launch.thread,
                .site = checked_site(run_, launch.site),
                .grid = launch.grid,
                .block = launch.block,
                .shared = launch.shared,
                .result = launch.result};
  const AddressSpace& space = spaces_[process];
  store_params(launch, space, stored);
  stored.details = store_details(launch, space);
  return stored;
}

Id Assembler::resolved_constants(const Launch& launch, Id constants) {
  const Bytes bytes = look_up(constants_, constants, "constants");
  return constant_resolver_.resolve(run_, run_.module_of(launch), {constants, bytes},
                                    spaces_[run_.process_of(launch)]);
}

void Assembler::append_launch(const Launch& launch) {
  // finish() finds any twins, but a bomb of one line over and over must not get that far.
  if (!run_.launches.empty() && run_.launches.back().n == launch.n) refuse_twins(launch.n);
  run_.launches.push_back(launch);
  if (Timeline* timeline = run_.timeline.get()) {
    timeline->steps.push_back({Timeline::Kind::launch, run_.process_of(launch), launch.n});
  }
  uint64_t& next = next_launch_[run_.process_of(launch)];
  next = std::max(next, launch.n + 1);
}

void Assembler::add(const run::Launch& launch) {
  Launch stored = resolved(launch);
  if (!launch.n) {
    ++run_.counts.captured_launches;
    add_uncaptured(run_, stored);
    return;
  }
  stored.n = *launch.n;
  if (launch.constants) stored.constants = resolved_constants(stored, *launch.constants);
  append_launch(stored);
}

void Assembler::add(run::Allocation allocation) {
  const Id process = look_up(run_.threads, allocation.thread, "thread").process;
  look_up(run_.contexts, allocation.context, "context");
  if (allocation.stream) look_up(run_.streams, *allocation.stream, "stream");
  checked_site(run_, allocation.site);
  const uint64_t highest = std::max(allocation.address, allocation.device_address.value_or(0));
  if (allocation.size > UINT64_MAX - highest) {
    throw Error("the allocation reaches past the last address");
  }
  const Id id = allocation.id;
  append(run_.allocations, id, std::move(allocation), "allocation");
  if (run_.timeline) run_.timeline->steps.push_back({Timeline::Kind::allocation, process, id});
  run_.first_launch_after.push_back(next_launch_[process]);
  run_.first_launch_after_free.push_back(UINT64_MAX);
  spaces_[process].allocate(run_.allocations.back());
  graphs_.allocated(run_.allocations.back(), process);
}

void Assembler::add(const run::Free& free) {
  const Id process = look_up(run_.threads, free.thread, "thread").process;
  if (free.stream) look_up(run_.streams, *free.stream, "stream");
  if (free.allocation) look_up(run_.allocations, *free.allocation, "allocation");
  if (Timeline* timeline = run_.timeline.get()) {
    checked_site(run_, free.site);
    timeline->add(Timeline::Kind::free, process, timeline->frees, free);
  }
  if (!free.allocation || free.result != 0) return;
  const run::Allocation& allocation = run_.allocations[*free.allocation];
  run_.first_launch_after_free[allocation.id] = next_launch_[process];
  spaces_[process].free(allocation);
  graphs_.freed(allocation.id);
}

void Assembler::add(const run::MapChange& change) {
  const Id process = look_up(run_.threads, change.thread, "thread").process;
  if (Timeline* timeline = run_.timeline.get()) {
    timeline->add(Timeline::Kind::map_change, process, timeline->map_changes, change);
  }
}

void Assembler::add(const run::Copy& copy) {
  const Id process = look_up(run_.threads, copy.thread, "thread").process;
  look_up(run_.streams, copy.stream, "stream");
  ++run_.counts.copies;
  add_transfer(run_, copy, next_launch_[process]);
  if (Timeline* timeline = run_.timeline.get()) {
    checked_site(run_, copy.site);
    timeline->add(Timeline::Kind::copy, process, timeline->copies, copy);
  }
}

void Assembler::add(const run::Memset& memset) {
  const Id process = look_up(run_.threads, memset.thread, "thread").process;
  look_up(run_.streams, memset.stream, "stream");
  ++run_.counts.memsets;
  add_transfer(run_, memset, next_launch_[process]);
  if (Timeline* timeline = run_.timeline.get()) {
    checked_site(run_, memset.site);
    timeline->add(Timeline::Kind::memset, process, timeline->memsets, memset);
  }
}

void Assembler::add(const run::Timing& timing) {
  run_.timings.push_back(timing);
}

void Assembler::add(const run::MeasuredBanks& measured) {
  add_measured(run_, measured, constants_);
}

Run Assembler::finish(run::Header header, run::End end) && {
  std::vector<Launch>& launches = run_.launches;
  if (!std::ranges::is_sorted(launches, {}, &Launch::n)) {
    std::ranges::sort(launches, {}, &Launch::n);
  }
  const auto twin = std::ranges::adjacent_find(launches, {}, &Launch::n);
  if (twin != launches.end()) refuse_twins(twin->n);
  if (launches.size() != end.launches) {
    throw Error(fmt::format("\"end\" counts {} launches, but the file has {}", end.launches,
                            launches.size()));
  }
  std::ranges::sort(run_.timings, {}, &run::Timing::launch);
  run_.header = std::move(header);
  run_.end = std::move(end);
  graphs_.finish();
  finish_contents(run_);
  mark_unread_pointers(run_);
  finish_host_memory(run_);
  finish_baseline(run_);
  return std::move(run_);
}

}  // namespace cudatap::run_file
