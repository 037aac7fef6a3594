#include "cmd/render/sass/sass_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/render/banks/bank_text.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

constexpr size_t kCodeIndent = 2;
// The few that are longer push their remark to the right.
constexpr size_t kInstructionWidth = 52;
constexpr size_t kFunctionNameWidth = 200;
constexpr size_t kSourceTextWidth = 120;

void add_files_note(const std::vector<std::string>& paths, std::string_view cause, Page& page) {
  if (paths.empty()) return;
  const std::string more =
      paths.size() == 1 ? "" : " and " + count_of(paths.size() - 1, "more file");
  page.line(fmt::format("note: no source text for {}{}: {}", paths.front(), more, cause),
            Ink::yellow);
}

std::string place_in_words(const sass::SourceLine& place) {
  return fmt::format("{}:{}", place.file.substr(place.file.rfind('/') + 1), place.line);
}

void add_source_line(const std::vector<sass::SourceLine>& places, const sass::SourceFiles& sources,
                     Page& page) {
  std::string text = "  // " + place_in_words(places.front());
  for (size_t i = 1; i < places.size(); ++i) {
    text += (i == 1 ? ", inlined at " : ", at ") + place_in_words(places[i]);
  }
  std::string source(sources.text_of(places.front()).value_or(""));
  std::ranges::replace(source, '\t', ' ');
  if (!source.empty()) text += ": " + clipped(source, kSourceTextWidth);
  page.line(text, Ink::faint);
}

}  // namespace

std::string sass_margin(const sass::Instruction& instruction, const banks::BankMap& map) {
  std::string margin;
  for (const sass::ConstantRead& read : instruction.reads) {
    margin += (margin.empty() ? "// " : "; ") + brief(map.explain(read.resolved()));
    if (read.index_value) {
      margin += fmt::format(" [{} = {:#x}, derived]", read.operand.index,
                            static_cast<int32_t>(*read.index_value));
    }
  }
  return margin;
}

void add_sass_heading(const banks::BankMap& map, const std::string& cubin_place,
                      const sass::SourceFiles& sources, Page& page) {
  add_bank_heading(map, map.remarks(), page);
  add_sass_origins(map, cubin_place, sources, page);
}

void add_sass_origins(const banks::BankMap& map, const std::string& cubin_place,
                      const sass::SourceFiles& sources, Page& page) {
  add_files_note(sources.changed(), "the size or time stamp is not what was compiled", page);
  add_files_note(sources.missing(), "not found here, not readable, or not known to be source",
                 page);
  page.line("code: " + cubin_place);
  const std::string types = types::sources_of(map.subject().typed, map.subject().kernel.id);
  if (!types.empty()) page.line("types: " + types);
}

void add_sass_function(const sass::Function& function, const sass::SourceFiles& sources,
                       const banks::BankMap* map, Page& page) {
  page.line();
  page.line(clipped(function.readable_name(), kFunctionNameWidth) + ":", Ink::bold);
  const std::vector<size_t> widths = {0, kInstructionWidth};
  const std::vector<sass::SourceLine>* shown = nullptr;
  for (const sass::Instruction& instruction : function.instructions) {
    for (const std::string& label : instruction.labels) page.line(label + ":");
    if (!instruction.source.empty() && (shown == nullptr || *shown != instruction.source)) {
      add_source_line(instruction.source, sources, page);
      shown = &instruction.source;
    }
    page.row({{fmt::format("{:04x}", instruction.offset), Ink::faint},
              {instruction.text},
              {map != nullptr ? sass_margin(instruction, *map) : "", Ink::green}},
             widths, kCodeIndent);
  }
}

}  // namespace cudatap::render
