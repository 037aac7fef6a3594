#include "cmd/debug_info/device_dwarf.h"

#include "cmd/debug_info/debug_sections.h"
#include "cmd/debug_info/named_types.h"
#include "cmd/debug_info/spelling.h"
#include "cmd/declarations/spelling.h"

namespace cudatap::debug_info {
namespace {

// "ns::Config" from "const ns::Config* const*".
std::string_view innermost_name(std::string_view type) {
  type = declarations::without_qualifiers(type);
  while (type.ends_with('*') || type.ends_with('&')) {
    type = declarations::without_qualifiers(type.substr(0, type.size() - 1));
  }
  return type;
}

std::optional<SourcePlace> place_in(Dwarf_Line* row) {
  SourcePlace place;
  int line = 0;
  const char* path = dwarf_linesrc(row, &place.modified, &place.size);
  if (path == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return std::nullopt;
  place.path = path;
  place.line = static_cast<uint32_t>(line);
  return place;
}

}  // namespace

std::unique_ptr<DeviceDwarf> DeviceDwarf::open(Bytes cubin) {
  CubinElf tables(cubin);
  if (!find_section(tables, ".debug_line") && !find_section(tables, ".debug_info")) return nullptr;
  return std::make_unique<DeviceDwarf>(cubin, std::move(tables));
}

DeviceDwarf::DeviceDwarf(Bytes cubin, CubinElf tables)
    : tables_(std::move(tables)), dwarf_(cubin, tables_) {
  if (find_section(tables_, ".debug_info")) index_entries();
}

void DeviceDwarf::index_entries() {
  for (const Die& unit : units_of(dwarf_.handle())) {
    for (const Die& entry : unit.children()) {
      if (entry.is_declaration()) continue;
      if (entry.tag() == DW_TAG_subprogram) functions_.emplace(entry.linkage_name(), entry);
      if (entry.tag() == DW_TAG_variable) variables_.emplace(entry.linkage_name(), entry);
    }
  }
  // For all kernels at once, so that a type's name does not depend on which is launched first.
  for (const Symbol& symbol : tables_.symbols()) {
    const auto function = symbol.is_kernel() ? functions_.find(symbol.name) : functions_.end();
    if (function != functions_.end()) qualify_parameter_types(function->second, symbol.name);
  }
}

// The DWARF calls ns::Config just "Config", but the kernel's mangled name has the scope.
void DeviceDwarf::qualify_parameter_types(const Die& function, std::string_view name) {
  const std::string signature = respelled(name);
  const std::vector<std::string_view> listed = declarations::listed_parameters(signature);
  const std::vector<Die> parameters = parameters_of(function);
  if (listed.size() != parameters.size()) return;
  for (size_t i = 0; i < listed.size(); ++i) {
    std::optional<Die> type = peeled(parameters[i].type());
    for (int depth = 0; type && is_pointer(type->tag()); check_depth(++depth)) {
      type = peeled(type->type());
    }
    const std::string_view full = innermost_name(listed[i]);
    if (type && is_aggregate(type->tag()) &&
        declarations::last_name(full) == declarations::without_arguments(type->name())) {
      types_.names().set(*type, full);
    }
  }
}

std::optional<FoundKernel> DeviceDwarf::kernel(const std::string& name) {
  const auto function = functions_.find(name);
  if (function == functions_.end()) return std::nullopt;
  FoundKernel found;
  for (const Die& parameter : parameters_of(function->second)) {
    found.parameters.push_back({std::string(parameter.name()), types_.read(parameter.type())});
  }
  return found;
}

run::TypeRef DeviceDwarf::constant(const std::string& name) {
  const auto variable = variables_.find(name);
  return variable == variables_.end() ? nullptr : types_.read(variable->second.type());
}

run::TypeRef DeviceDwarf::type_named(const std::string& name) {
  return type_named_in(units_of(dwarf_.handle()), name, types_);
}

std::optional<SourcePlace> DeviceDwarf::place_of(const std::string& kernel) {
  if (!places_) places_ = read_places();
  const auto found = places_->find(kernel);
  if (found == places_->end()) return std::nullopt;
  return found->second;
}

// A kernel's first row has the line of its name.
DeviceDwarf::Places DeviceDwarf::read_places() const {
  Places places;
  if (!find_section(tables_, ".debug_line")) return places;
  std::unordered_map<uint64_t, std::string_view> starts;
  for (const Symbol& symbol : tables_.symbols()) {
    if (symbol.is_kernel()) starts.emplace(code_address(symbol.section, symbol.value), symbol.name);
  }
  Dwarf_Off next = 0;
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* rows = nullptr;
  size_t count = 0;
  int status = 0;
  while ((status = dwarf_next_lines(dwarf_.handle(), next, &next, &unit, nullptr, nullptr, &rows,
                                    &count)) == 0) {
    for (size_t i = 0; i < count; ++i) {
      Dwarf_Line* row = dwarf_onesrcline(rows, i);
      Dwarf_Addr address = 0;
      const auto start = dwarf_lineaddr(row, &address) == 0 ? starts.find(address) : starts.end();
      if (start == starts.end()) continue;
      if (const std::optional<SourcePlace> place = place_in(row)) {
        places.emplace(start->second, *place);
      }
    }
  }
  if (status < 0) libdw_failed();
  return places;
}

}  // namespace cudatap::debug_info
