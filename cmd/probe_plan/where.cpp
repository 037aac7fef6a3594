#include "cmd/probe_plan/where.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cmd/declarations/spelling.h"
#include "cmd/probe_plan/operand_items.h"
#include "cmd/probe_plan/where_lines.h"
#include "cmd/sass/text.h"
#include "cmd/source_lines/routine_lines.h"
#include "cmd/wording/nearest_names.h"

namespace cudatap::probe_plan {
namespace {

constexpr uint32_t kInstructionSize = sizeof(Instruction);

// The instructions of a function that can run.
struct FunctionCode {
  uint32_t routine = 0;
  uint32_t first = 0;
  uint32_t end = 0;
  const std::string* mangled = nullptr;
};

// The kernel's own comes first.
std::vector<FunctionCode> functions_of(const decoding::Kernel& kernel) {
  std::vector<FunctionCode> functions;
  for (uint32_t index = 0; index < kernel.routines.size(); ++index) {
    const decoding::Routine& routine = kernel.routines[index];
    for (const auto& [name, begin, end] : routine.functions) {
      const uint32_t last =
          std::min(end / kInstructionSize, static_cast<uint32_t>(routine.reachable));
      if (begin / kInstructionSize < last) {
        functions.push_back({index, begin / kInstructionSize, last, &name});
      }
    }
  }
  return functions;
}

// "ns::mix<float>" from "float ns::mix<float>(int)".
std::string plain_name_of(const FunctionCode& function) {
  const std::string readable = sass::Function{.name = *function.mangled}.readable_name();
  const std::string_view name =
      std::string_view(readable).substr(0, declarations::parameter_list_start(readable));
  const std::vector<std::string_view> words = declarations::split_outermost(name, " ");
  return std::string(words.empty() ? name : words.back());
}

bool is_named(const FunctionCode& function, const std::string& wanted) {
  if (*function.mangled == wanted || function.mangled->ends_with('$' + wanted)) return true;
  const std::string plain = "::" + plain_name_of(function);
  return plain.ends_with("::" + wanted) ||
         std::string_view(declarations::without_arguments(plain)).ends_with("::" + wanted);
}

// A stem, with any of the instruction's suffixes in any order.
bool has_opcode(const decoding::Decoded& instruction, std::string_view wanted) {
  if (sass::take_until(wanted, ".") != instruction.stem) return false;
  while (!wanted.empty()) {
    const std::string suffix = fmt::format(".{}.", sass::take_until(wanted, "."));
    if ((instruction.opcode + '.').find(suffix) == std::string::npos) return false;
  }
  return true;
}

bool is_among_places(const Where& where, const FunctionCode& function, uint32_t index,
                     const decoding::Decoded& instruction) {
  switch (where.kind) {
    case Where::Kind::offsets:
      return instruction.listed.offset >= where.first && instruction.listed.offset <= where.last;
    case Where::Kind::opcodes:
      return std::ranges::any_of(where.opcodes, [&](const std::string& wanted) {
        return has_opcode(instruction, wanted);
      });
    case Where::Kind::entry:
      return index == function.first;
    case Where::Kind::exit:
      return instruction.stem == "EXIT" || (instruction.stem == "RET" && !where.name.empty());
    default:
      return true;
  }
}

// With -G, a device function's parameters have their places only behind its prologue.
void skip_prologues(std::vector<Place>& places, const decoding::Kernel& kernel, Bytes cubin) {
  const std::vector<source_lines::RoutineLines> lines = source_lines::lines_of(kernel, cubin);
  for (Place& place : places) {
    if (place.instruction != 0) continue;
    place.instruction = first_of_body(kernel.routines[place.routine], lines[place.routine]);
  }
}

// Those near `wanted`, or else the first of them all.
std::string offered(const std::string& wanted, const std::vector<std::string>& names) {
  constexpr size_t kMostListed = 40;
  const std::vector<std::string> nearest = nearest_names(wanted, names);
  if (!nearest.empty()) return fmt::format("The nearest: {}", fmt::join(nearest, ", "));
  return fmt::format("It has {}{}",
                     fmt::join(std::span(names).first(std::min(names.size(), kMostListed)), ", "),
                     names.size() > kMostListed ? " and others" : "");
}

std::string why_no_function(const Where& where, const std::vector<FunctionCode>& functions) {
  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const FunctionCode& function : functions) names.push_back(plain_name_of(function));
  return fmt::format(
      "the kernel has no function {} (one that was inlined is found by its lines, as in "
      "file.cu:42). {}",
      where.name, offered(where.name, names));
}

std::string why_no_offset(const Where& where, const std::vector<FunctionCode>& functions) {
  const uint32_t first = functions.front().first * kInstructionSize;
  const uint32_t last = (functions.back().end - 1) * kInstructionSize;
  if (where.last < first || where.first > last) {
    return fmt::format("the code of {} is from {:#x} to {:#x}",
                       where.name.empty() ? "the kernel" : where.name, first, last);
  }
  const uint32_t below = where.first - where.first % kInstructionSize;
  return fmt::format("no instruction starts there. The nearest start at {:#x} and {:#x}", below,
                     below + kInstructionSize);
}

std::string why_no_opcode(const Where& where, const decoding::Kernel& kernel,
                          const std::vector<FunctionCode>& functions) {
  const std::string& wanted = where.opcodes.front();
  std::set<std::string> stems;
  std::set<std::string> of_that_stem;
  for (const FunctionCode& function : functions) {
    for (uint32_t index = function.first; index < function.end; ++index) {
      const decoding::Decoded& instruction = kernel.routines[function.routine].instructions[index];
      stems.insert(instruction.stem);
      if (wanted.starts_with(instruction.stem + '.')) of_that_stem.insert(instruction.opcode);
    }
  }
  const std::set<std::string>& known = of_that_stem.empty() ? stems : of_that_stem;
  return fmt::format("{} has no {}. {}", where.name.empty() ? "the kernel" : where.name,
                     fmt::join(where.opcodes, " or "),
                     offered(wanted, {known.begin(), known.end()}));
}

}  // namespace

void check_where(const std::string& text) {
  parse_where(text);
}

Places places_of(const std::string& text, const decoding::Kernel& kernel, Bytes cubin) {
  const Where where = parse_where(text);
  if (where.kind == Where::Kind::lines) return places_of_lines(where, kernel, cubin);

  const std::vector<FunctionCode> all = functions_of(kernel);
  std::vector<FunctionCode> functions;
  std::ranges::copy_if(all, std::back_inserter(functions), [&](const FunctionCode& function) {
    if (!where.name.empty()) return is_named(function, where.name);
    if (where.kind == Where::Kind::entry) return &function == &all.front();
    return where.kind != Where::Kind::offsets || function.routine == 0;
  });
  if (functions.empty()) return {.problem = why_no_function(where, all)};

  Places found;
  for (const FunctionCode& function : functions) {
    for (uint32_t index = function.first; index < function.end; ++index) {
      const decoding::Decoded& instruction = kernel.routines[function.routine].instructions[index];
      if (!is_among_places(where, function, index, instruction)) continue;
      // Whether a branch is taken is just what a probe of it is to show.
      const bool must_run = where.kind == Where::Kind::exit ||
                            (where.kind == Where::Kind::opcodes && instruction.stem != "BRA");
      found.places.push_back(
          {function.routine, index, true, must_run ? guard_value(instruction) : nullptr});
    }
  }
  if (where.kind == Where::Kind::entry && !where.name.empty()) {
    skip_prologues(found.places, kernel, cubin);
  }
  if (!found.places.empty()) return found;
  if (where.kind == Where::Kind::offsets) return {.problem = why_no_offset(where, functions)};
  if (where.kind == Where::Kind::opcodes)
    return {.problem = why_no_opcode(where, kernel, functions)};
  return {.problem = "that code has no way out: it loops for ever, or ends in a trap. Try op:BRA"};
}

}  // namespace cudatap::probe_plan
