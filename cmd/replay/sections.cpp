#include "cmd/replay/sections.h"

#include <fmt/core.h>

#include <set>

#include "cmd/declarations/mangled.h"
#include "cmd/fault_memory/elements.h"
#include "cmd/fault_memory/target.h"
#include "cmd/run_file/address_space.h"
#include "cmd/types/field.h"
#include "common/base/printable.h"

namespace cudatap::replay {
namespace {

// What is known to start at an address.
struct Start {
  std::string name;
  run::TypeRef type;
  size_t rank = SIZE_MAX;
};

using Starts = std::map<uint64_t, Start>;

void add_pointers(const types::Value& value,
                  const std::function<std::string(const std::string&)>& name_of, Starts& starts) {
  value.variable.for_each_pointer(*value.bank, [&](const run_file::Pointer& pointer) {
    if (pointer.unread != 0) return;
    const types::Field field =
        types::field_with_bit(value, uint64_t{pointer.at - value.variable.offset} * 8);
    const auto elements = fault_memory::elements_of(fault_memory::pointee_of(field.type));
    starts.emplace(value.bank->word_at(pointer.at),
                   Start{name_of(value.variable.size > run_file::kAddressSize ? field.path : ""),
                         elements ? elements->scalar : nullptr, starts.size()});
  });
}

Starts starts_in(const Subject& subject) {
  const run_file::Run& run = subject.typed.run();
  const run_file::Launch& launch = subject.launch;
  Starts starts;
  const run_file::Bank params = launch.params();
  const std::vector<types::Variable>& arguments = subject.typed.arguments(launch.kernel);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = arguments[i].name;
    add_pointers(
        {run, arguments[i], &params},
        [&](const std::string& path) {
          return name.empty() ? fmt::format("argument {}{}", i, path)
                              : fmt::format("argument {} ({}{})", i, name, path);
        },
        starts);
  }
  if (launch.constants != run_file::kNoId) {
    for (const types::Variable& constant :
         subject.typed.constants(run.kernels[launch.kernel].module)) {
      add_pointers(
          {run, constant, &run.constant_banks[launch.constants]},
          [&](const std::string& path) { return "constant " + constant.name + path; }, starts);
    }
  }
  for (const run::SavedVariable& variable : subject.saved.variables) {
    starts.emplace(variable.address, Start{"variable " + declarations::readable_name(variable.name),
                                           nullptr, starts.size()});
  }
  return starts;
}

// The bytes that do not fill an element become a section of their own.
void append_section(Section section, std::vector<Section>& sections) {
  const uint32_t wanted = section.type ? section.type->size : types::kWordSize;
  const bool fits = std::has_single_bit(wanted) && wanted <= sizeof(uint64_t) &&
                    section.address % wanted == 0 && section.size >= wanted;
  if (!fits) section.type = nullptr;
  section.element_size = fits ? wanted : 1;
  Section rest = section;
  section.size -= section.size % section.element_size;
  sections.push_back(section);
  if (section.size == rest.size) return;
  rest.address += section.size;
  rest.size -= section.size;
  rest.name = "the end of " + rest.name;
  rest.type = nullptr;
  rest.element_size = 1;
  sections.push_back(std::move(rest));
}

}  // namespace

std::vector<Section> sections_of(const Subject& subject, const run::TypeRef& fallback) {
  const run::SavedLaunch& saved = subject.saved;
  const Starts starts = starts_in(subject);
  const run_file::AddressSpace space = run_file::space_at(subject.typed.run(), subject.launch);
  const auto buffer_around = [&saved](uint64_t address) {
    const auto found =
        std::ranges::upper_bound(saved.buffers, address, {}, &run::ReachedBuffer::end);
    return found != saved.buffers.end() && found->address <= address ? &*found : nullptr;
  };
  std::set<uint64_t> cuts;
  for (const auto& [address, start] : starts) cuts.insert(address);
  for (const run::ReachedBuffer& buffer : saved.buffers)
    cuts.insert({buffer.address, buffer.end()});
  for (const run_file::AddressSpace::Span& span : space.spans()) {
    if (buffer_around(span.start) == nullptr) cuts.insert(span.start);
  }

  std::vector<Section> sections;
  for (auto piece = saved.pieces.begin(); piece != saved.pieces.end();) {
    uint64_t at = piece->address;
    uint64_t end = at;
    for (; piece != saved.pieces.end() && piece->address == end; ++piece) end = piece->end();
    while (at < end) {
      const auto cut = cuts.upper_bound(at);
      Section section{at, std::min(end, cut != cuts.end() ? *cut : end) - at};
      section.is_reached = buffer_around(at) != nullptr;
      if (const auto owner = space.resolve(at, 0)) section.allocation = owner->allocation;
      if (const auto start = starts.find(at); start != starts.end()) {
        section.name = printable(start->second.name);
        section.type = start->second.type;
        section.rank = start->second.rank;
      } else {
        section.name = fmt::format(
            "{} at {:#x}", section.is_reached ? "the memory" : "memory that it has no pointer to,",
            at);
      }
      if (!section.type) section.type = fallback;
      at = section.end();
      append_section(std::move(section), sections);
    }
  }
  return sections;
}

}  // namespace cudatap::replay
