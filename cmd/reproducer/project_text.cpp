#include "cmd/reproducer/project_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/declarations/mangled.h"
#include "cmd/replay_plan/address_ranges.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "common/base/checked_reader.h"
#include "common/base/printable.h"

namespace cudatap::reproducer {
namespace {

constexpr std::string_view kMainTemplate =
#include "embedded/main.cpp.inc"
    ;
constexpr std::string_view kCmakeSource =
#include "embedded/CMakeLists.txt.inc"
    ;

// Between these the template has a launch that only lets it compile.
constexpr size_t kLaunchStart = kMainTemplate.find("// The launch\n");
constexpr size_t kLaunchEnd = kMainTemplate.find("// Running it\n");
static_assert(kLaunchStart < kLaunchEnd && kLaunchEnd != std::string_view::npos);

// It is as safe in a comment. Two question marks could start a trigraph.
std::string cpp_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool is_plain =
        letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal +=
        is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<uint8_t>(letter));
  }
  return literal + '"';
}

std::string cpp_size(const run::Dimensions& size) {
  return fmt::format("{{{}, {}, {}}}", size[0], size[1], size[2]);
}

template <class Items, class Spell>
std::string cpp_table(std::string_view type, std::string_view name, const Items& items,
                      const Spell& spell) {
  std::string rows;
  for (const auto& item : items) rows += fmt::format("\n    {},", spell(item));
  return fmt::format("const std::vector<{}> {} = {{{}{}}};\n", type, name, rows,
                     rows.empty() ? "" : "\n");
}

std::string cpp_arguments(const replay::Plan& plan, const Background& background) {
  constexpr size_t kBytesInLine = 16;
  size_t index = 0;
  return cpp_table(
      "std::vector<uint8_t>", "kArguments", plan.layout, [&](const run::Parameter& parameter) {
        const Bytes bytes = CheckedReader(plan.params, "the launch's arguments")
                                .slice(parameter.offset, parameter.size);
        std::string text = fmt::format("// Argument {}", index);
        if (index < background.argument_names.size() && !background.argument_names[index].empty()) {
          text += ", " + cpp_literal(background.argument_names[index]);
        }
        ++index;
        text += "\n    {";
        for (size_t i = 0; i < bytes.size(); ++i) {
          if (i != 0) text += i % kBytesInLine == 0 ? ",\n     " : ", ";
          text += fmt::format("{:#04x}", std::to_integer<int>(bytes[i]));
        }
        return text + '}';
      });
}

// Empty if the recording has a fault or the outputs.
std::string why_no_outcome(const run::SavedLaunch& saved) {
  if (!saved.result) return "the recording did not see the launch end";
  return saved.result == 0 ? printable(saved.no_outputs) : "";
}

std::string cpp_launch(const replay::Plan& plan, const Background& background) {
  const run::SavedLaunch& saved = *plan.saved;
  std::string text = fmt::format(
      "const char* const kKernel = {};\n"
      "const int kArchitecture = {};\n"
      "const Size kGrid = {};\n"
      "const Size kBlock = {};\n"
      "const Size kCluster = {};  // 0 for none\n"
      "const unsigned kSharedBytes = {};\n"
      "const bool kIsCooperative = {};\n"
      "const size_t kStackBytes = {}U;\n"
      "const size_t kHeapBytes = {}U;\n",
      cpp_literal(plan.kernel), plan.sm, cpp_size(plan.grid), cpp_size(plan.block),
      cpp_size(plan.cluster.value_or(run::Dimensions())), plan.shared, plan.is_cooperative,
      saved.stack_size, saved.heap_size);
  text += cpp_table("FunctionAttribute", "kFunctionAttributes", saved.function_attributes,
                    [](const run::FunctionAttribute& each) {
                      return fmt::format("{{{}, {}}}", each.id, each.value);
                    });
  text += '\n' + cpp_arguments(plan, background);
  uint64_t offset = 0;
  return text + cpp_table("Constant", "kConstants", plan.constants,
                          [&](const replay::VariableValue& each) {
                            offset += each.bytes.size();
                            return fmt::format("{{{}, {}, {}}}", cpp_literal(each.name),
                                               each.bytes.size(), offset - each.bytes.size());
                          });
}

std::string cpp_memory(const run::SavedLaunch& saved, const MemoryFiles& memory,
                       bool is_as_recorded) {
  const auto range = [](const replay::Range& each) {
    return fmt::format("{{{:#x}, {:#x}}}", each.address, each.size);
  };
  // Only the same code on the same input is sure not to leave a write out.
  const auto content = [is_as_recorded](const FilePart& each) {
    return fmt::format("{{{:#x}, {:#x}, {:#x}, {}, {}}}", each.address, each.size, each.before,
                       each.after ? fmt::format("{:#x}", *each.after) : "kUnchanged",
                       each.is_beside && is_as_recorded);
  };
  const std::vector<replay::Range> pages = replay::pages_of(saved.pieces);
  return "// The driver reserves a given address only in units of 32 MB, and maps pages of 2 "
         "MB.\n" +
         cpp_table("Range", "kReserved", replay::rounded_out(pages, replay::kReservationUnit),
                   range) +
         cpp_table("Range", "kMapped", pages, range) +
         cpp_table("Content", "kMemory", memory, content) +
         fmt::format(
             "\nconst int kRecordedResult = {};  // A CUresult, or -1 if there is none\n"
             "const char* const kWhyNoOutcome = {};\n",
             saved.result.value_or(-1), cpp_literal(why_no_outcome(saved)));
}

// Markdown takes an indented line as it is.
std::string readme_line(std::string_view label, std::string_view text) {
  return fmt::format("    {:<10}{}\n", label, printable(text));
}

std::string readme_facts(const replay::Plan& plan, const Background& background) {
  const run::SavedLaunch& saved = *plan.saved;
  std::string shape = fmt::format(
      "grid {}, block {}, {} of dynamic shared memory", types::format_dimensions(plan.grid),
      types::format_dimensions(plan.block), count_of(plan.shared, "byte"));
  if (plan.cluster) shape += ", cluster " + types::format_dimensions(*plan.cluster);
  if (plan.is_cooperative) shape += ", cooperative";
  std::string text = readme_line("kernel", declarations::readable_name(plan.kernel)) +
                     readme_line("launch", shape);
  if (!background.device_name.empty()) text += readme_line("GPU", background.device_name);
  const std::string missing = why_no_outcome(saved);
  text += readme_line("recorded", !missing.empty() ? "no outcome: " + missing
                                  : saved.result == 0
                                      ? "it ran to its end"
                                      : "it failed with " + types::format_result(saved.result));
  for (const std::string& change : background.changes) text += readme_line("changed", change);
  for (const std::string& doubt : background.doubts) text += readme_line("beware", doubt);
  if (!background.changes.empty()) {
    text +=
        "\nThe recording was made without these changes, so they may make the outcome differ.\n";
  }
  return text;
}

}  // namespace

std::string main_source(const replay::Plan& plan, const MemoryFiles& memory,
                        const Background& background) {
  return fmt::format("{}// The launch\n\n{}\n{}\n{}", kMainTemplate.substr(0, kLaunchStart),
                     cpp_launch(plan, background),
                     cpp_memory(*plan.saved, memory, background.changes.empty()),
                     kMainTemplate.substr(kLaunchEnd));
}

std::string_view cmake_source() {
  return kCmakeSource;
}

std::string readme_text(const replay::Plan& plan, const MemoryFiles& memory,
                        const Background& background) {
  std::string files;
  if (background.ptx)
    files += "| `kernel.ptx` | The module's PTX, to read. The program does not load it |\n";
  if (!plan.constants.empty())
    files += "| `constants.bin` | The values of the `__constant__` variables |\n";
  if (!memory.empty()) files += "| `before.bin` | The GPU's memory before the launch |\n";
  if (std::ranges::any_of(memory, [](const FilePart& part) { return part.after.has_value(); })) {
    files += "| `after.bin` | The parts of that memory that the recorded launch changed |\n";
  }
  return fmt::format(R"(# One kernel launch

This program runs launch {} of a recorded CUDA program again, alone and on the same data, and says whether
the outcome is the recorded one. `cudatap replay --export` wrote it.

{}
## Build and run

It needs x86-64 Linux, a CUDA toolkit, a C++17 compiler and a GPU that runs code for sm_{}. In this folder, use one of:

```sh
cmake -S . -B build && cmake --build build && build/reproduce
nvcc -std=c++17 -cudart none main.cpp -lcuda -o reproduce && ./reproduce
g++ -std=c++17 main.cpp -I/usr/local/cuda/include -L/usr/local/cuda/lib64/stubs -lcuda -o reproduce && ./reproduce
```

It exits with 0 if the memory afterwards, or the fault, is the recorded one, with 1 if not, and with 2 if it cannot
tell. It takes the first GPU; `CUDA_VISIBLE_DEVICES` chooses another. The memory must be at its recorded addresses,
so the program may start itself again to get them.

## Files

| File | Content |
|---|---|
| `main.cpp` | The launch and its arguments, and the code that runs it |
| `kernel.cubin` | The machine code. It has the recorded addresses of its `__device__` variables written in |
{}
The data is the recorded program's own, with whatever lay beside it. Mind that before you pass it on.
)",
                     background.launch, readme_facts(plan, background), plan.sm, files);
}

}  // namespace cudatap::reproducer
