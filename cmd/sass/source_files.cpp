#include "cmd/sass/source_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "cmd/debug_info/die.h"
#include "cmd/debug_info/source_file.h"
#include "cmd/sass/text.h"

namespace cudatap::sass {
namespace {

using debug_info::SourcePlace;

constexpr auto kSourceSuffixes = std::to_array<std::string_view>(
    {".cu",  ".cuh", ".c",   ".cc",  ".cpp", ".cxx", ".c++", ".h",   ".hh",  ".hpp", ".hxx",
     ".h++", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".def", ".hip", ".ptx", ".py",  ".jl",
     ".rs",  ".cuf", ".CUF", ".f",   ".F",   ".f90", ".F90", ".C",   ".H"});

// The cubin may be a stranger's, and the listing may be published, so a path alone proves nothing.
// Whoever knows a file's time stamp has had that file.
bool may_quote(const SourcePlace& place, const std::string& binary_path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const fs::path real = fs::canonical(place.path, absent);
  const bool is_standard_header =
      !real.has_extension() && real.string().find("/include/") != std::string::npos;
  if (!is_standard_header && std::ranges::count(kSourceSuffixes, real.extension().string()) == 0) {
    return false;
  }
  if (place.modified != 0) return true;
  const fs::path home = fs::canonical(binary_path, absent).parent_path();
  return !absent && std::ranges::mismatch(home, real).in1 == home.end();
}

// nvdisasm and libdw differ in how they join a folder that ends with a slash to a file's name.
std::string with_single_slashes(std::string path) {
  const auto are_slashes = [](char a, char b) { return a == '/' && b == '/'; };
  path.erase(std::unique(path.begin(), path.end(), are_slashes), path.end());
  return path;
}

// By path. After a device link each object has a line table, so a file may be there several times.
std::multimap<std::string, SourcePlace> files_in_line_tables(Bytes cubin) {
  std::multimap<std::string, SourcePlace> found;
  std::string copy(as_text(cubin));
  // libdw would open the file that such a section names. No compiler for GPUs writes one.
  for (const char* section : {"gnu_debugaltlink", "debug_sup"}) {
    if (copy.find(section + std::string(1, '\0')) != std::string::npos) return found;
  }
  debug_info::start_libelf();
  const debug_info::ElfHandle elf(elf_memory(copy.data(), copy.size()));
  if (!elf) return found;
  const debug_info::DwarfHandle dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr));
  Dwarf_Off next = 0;
  Dwarf_CU* unit = nullptr;
  Dwarf_Files* files = nullptr;
  size_t count = 0;
  while (dwarf_next_lines(dwarf.get(), next, &next, &unit, &files, &count, nullptr, nullptr) == 0) {
    for (size_t index = 0; index < count; ++index) {
      SourcePlace file;
      if (const char* path = dwarf_filesrc(files, index, &file.modified, &file.size)) {
        file.path = with_single_slashes(path);
        found.emplace(file.path, file);
      }
    }
  }
  return found;
}

debug_info::SourceText text_at(const std::string& path,
                               const std::multimap<std::string, SourcePlace>& files,
                               const std::string& binary_path) {
  const auto [first, last] = files.equal_range(with_single_slashes(path));
  if (first == last) return {};
  if (!std::all_of(first, last, [&file = *first](const auto& other) { return other == file; })) {
    return {.has_changed = true};
  }
  if (!may_quote(first->second, binary_path)) return {};
  return debug_info::read_source(first->second, binary_path);
}

}  // namespace

SourceFiles::SourceFiles(Bytes cubin, const std::string& binary_path,
                         const std::vector<Function>& functions) {
  std::map<std::string, std::set<uint32_t>> wanted;
  for (const Function& function : functions) {
    for (const Instruction& instruction : function.instructions) {
      for (const SourceLine& place : instruction.source) wanted[place.file].insert(place.line);
    }
  }
  if (wanted.empty()) return;
  const std::multimap<std::string, SourcePlace> files = files_in_line_tables(cubin);
  for (const auto& [path, lines] : wanted) {
    const debug_info::SourceText source = text_at(path, files, binary_path);
    if (!source.text) {
      (source.has_changed ? changed_ : missing_).push_back(path);
      continue;
    }
    std::string_view rest = *source.text;
    for (uint32_t number = 1; !rest.empty(); ++number) {
      const std::string_view text = take_until(rest, "\n");
      if (lines.contains(number)) texts_.emplace(std::pair(path, number), trimmed(text));
    }
  }
}

std::optional<std::string_view> SourceFiles::text_of(const SourceLine& place) const {
  const auto found = texts_.find({place.file, place.line});
  if (found == texts_.end()) return std::nullopt;
  return found->second;
}

}  // namespace cudatap::sass
