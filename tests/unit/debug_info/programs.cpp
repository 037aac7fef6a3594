#include "programs.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "common/base/checked_reader.h"
#include "common/base/mangled_name.h"
#include "common/cubin/fatbin.h"
#include "common/cubin/module_code.h"

namespace cudatap::debug_info {
namespace {

constexpr uint64_t kWrapperSize = 24;

}  // namespace

std::string fixture_path(const std::string& name) {
  return CUDATAP_FIXTURES "/" + name;
}

ByteBuffer bytes_in(const std::string& fixture) {
  const Mapping file(fixture_path(fixture));
  return {file.bytes().begin(), file.bytes().end()};
}

HostSection section_of(const std::string& fixture, const std::string& name) {
  const HostElf elf(fixture_path(fixture));
  const auto found = std::ranges::find(elf.sections(), name, &HostSection::name);
  if (found == elf.sections().end()) throw std::runtime_error(fixture + " has no " + name);
  return *found;
}

Image image_in(const std::string& fixture, const std::string& mark) {
  const Mapping mapping(fixture_path(fixture));
  const CheckedReader file(mapping.bytes(), "the fixture");
  const HostSection wrappers = section_of(fixture, ".nvFatBinSegment");
  const HostSection containers = section_of(fixture, ".nv_fatbin");
  for (uint64_t at = wrappers.offset; at < wrappers.offset + wrappers.size; at += kWrapperSize) {
    // GNU ld leaves the address in the pointer, though it is relocated at load.
    const uint64_t start = file.at<uint64_t>(at + 8) - containers.address + containers.offset;
    const Bytes container = file.slice(start, 16 + file.at<uint64_t>(start + 8));
    for (const FatbinEntry& entry : fatbin_entries(container)) {
      if (entry.kind != FatbinEntry::Kind::cubin) continue;
      Image image{HostImage{fixture_path(fixture), at}, unpack(entry)};
      for (const std::string& name : read_cubin(image.cubin)->kernel_names()) {
        if (name.find(mark) != std::string::npos) return image;
      }
    }
  }
  throw std::runtime_error(fixture + " has no kernel " + mark);
}

Records::Records(Bytes cubin) {
  const std::unique_ptr<ModuleCode> code = read_cubin(cubin);
  for (const Variable& variable : code->constants()) {
    module.constants.push_back(
        {.name = variable.name, .size = static_cast<uint32_t>(variable.size)});
  }
  for (const std::string& name : code->kernel_names()) {
    std::vector<run::Parameter> params;
    for (const ParameterSlot& slot :
         code->parameters(name).value_or(std::vector<ParameterSlot>())) {
      params.push_back({slot.offset, slot.size});
    }
    kernels.push_back({.name = name, .params = params});
  }
}

void Records::declare(Declarer& declarer) {
  declarer.declare(module);
  for (run::Kernel& one : kernels) declarer.declare(one);
}

const run::Kernel& Records::kernel(const std::string& part) const {
  const auto matches = [&](const run::Kernel& one) {
    return demangle(one.name).find(part) != std::string::npos;
  };
  if (std::ranges::count_if(kernels, matches) != 1) throw std::runtime_error("not one " + part);
  return *std::ranges::find_if(kernels, matches);
}

const run::Declaration& Records::constant(const std::string& readable) const {
  for (const run::ConstantSymbol& symbol : module.constants) {
    if (demangle(symbol.name) == readable) return symbol.declaration;
  }
  throw std::runtime_error("no constant " + readable);
}

std::vector<std::string> Records::remarks() const {
  std::set<std::string> all(module.remarks.begin(), module.remarks.end());
  for (const run::Kernel& one : kernels) all.insert(one.remarks.begin(), one.remarks.end());
  return {all.begin(), all.end()};
}

Records declared(const Image& image, Given given, const std::string& debug_folder) {
  HostFiles files(debug_folder);
  Declarer declarer(given == Given::host ? Bytes() : Bytes(image.cubin),
                    given == Given::device ? std::nullopt : image.host, files);
  Records records(image.cubin);
  records.declare(declarer);
  return records;
}

const Records& declared(const std::string& fixture, const std::string& mark, Given given) {
  static std::map<std::tuple<std::string, std::string, Given>, Records> known;
  const std::tuple key{fixture, mark, given};
  if (!known.contains(key)) known.emplace(key, declared(image_in(fixture, mark), given));
  return known.at(key);
}

std::string signature(const run::Kernel& kernel) {
  std::string text;
  for (const run::Declaration& parameter : kernel.declarations) {
    text += (text.empty() ? "" : ", ") + (parameter.type ? parameter.type->name : "?") + " " +
            (parameter.name.empty() ? "?" : parameter.name);
  }
  return text;
}

std::string layout(const run::Type& type) {
  if (type.kind == run::TypeKind::opaque) return "?" + std::to_string(type.size);
  if (type.kind != run::TypeKind::structure && type.kind != run::TypeKind::overlay)
    return type.name;
  std::string text;
  for (const run::Member& member : type.members) {
    text += (text.empty() ? "" : "; ") + std::to_string(member.offset);
    if (member.bit_size != 0) {
      text += "." + std::to_string(member.bit_offset) + ":" + std::to_string(member.bit_size);
    }
    text += " " + (member.is_base ? member.type->name : "") + layout(*member.type) +
            (member.name.empty() ? "" : " " + member.name);
  }
  return "{" + text + "}";
}

}  // namespace cudatap::debug_info
