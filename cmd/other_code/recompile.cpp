#include "cmd/other_code/recompile.h"

#include <fmt/format.h>

#include <algorithm>

#include "cmd/declarations/mangled.h"
#include "cmd/other_code/build_options.h"
#include "cmd/other_code/compilers.h"
#include "cmd/other_code/namesake.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/elf.h"
#include "common/cubin/find_section.h"
#include "common/cubin/module_code.h"

namespace cudatap::other_code {
namespace {

bool has_variables_of(const ModuleCode& copy, const std::vector<Variable>& in_copy,
                      const ModuleCode& original, const std::vector<Variable>& in_original) {
  return std::ranges::all_of(in_original, [&](const Variable& variable) {
    const auto twin = std::ranges::find(in_copy, variable.name, &Variable::name);
    return twin != in_copy.end() && twin->size == variable.size &&
           std::ranges::equal(copy.initial_bytes(variable.name),
                              original.initial_bytes(variable.name));
  });
}

bool is_same_module(Bytes copy_file, Bytes original_file) {
  const std::unique_ptr<ModuleCode> copy = read_cubin(copy_file);
  const std::unique_ptr<ModuleCode> original = read_cubin(original_file);
  const BuildOptions options = build_options_of(original_file);
  const bool is_same_build = !options.release.empty() && options.unknown.empty() &&
                             options.release == build_options_of(copy_file).release;
  for (const std::string& name : original->kernel_names()) {
    const std::optional<KernelCode> kernel = copy->kernel(name);
    if (!kernel || copy->parameters(name) != original->parameters(name)) return false;
    if (is_same_build && kernel->hash != original->kernel(name)->hash) return false;
  }
  return has_variables_of(*copy, copy->constants(), *original, original->constants()) &&
         has_variables_of(*copy, copy->globals(), *original, original->globals());
}

// A NUL ends each line. Comments and line information are blanked out.
ByteBuffer embedded_text(const CubinElf& elf) {
  const std::optional<uint32_t> section = find_section(elf, ".nv_debug_ptx_txt");
  if (!section) return {};
  const Bytes stored = elf.section(*section).bytes;
  ByteBuffer text(stored.begin(), stored.end());
  std::ranges::replace(text, std::byte{0}, std::byte{'\n'});
  return text;
}

}  // namespace

std::optional<ByteBuffer> ptx_in_cubin(Bytes cubin) {
  const CubinElf elf(cubin);
  ByteBuffer ptx = embedded_text(elf);
  if (ptx.empty()) return std::nullopt;
  require_ptxas();
  try {
    if (is_same_module(compile_ptx(ptx, elf.sm(), build_options_of(cubin).known), cubin))
      return ptx;
  } catch (const SystemError&) {
    throw;
  } catch (const Error&) {
    // The text is there for debuggers, and nothing promises that it compiles.
  }
  return std::nullopt;
}

Code with_ptx(Code code, const std::string& whose) {
  if (!code.ptx) code.ptx = ptx_in_cubin(code.cubin);
  if (code.ptx) return code;
  const bool has_text = !embedded_text(CubinElf(code.cubin)).empty();
  throw Error(fmt::format(
      "{} has no PTX to compile{}. Build with PTX, as -arch=sm_{} does without -rdc, or give its "
      ".cu or .ptx file with --code",
      whose,
      has_text ? ": this ptxas does not make the same kernels of the text in its line tables" : "",
      CubinElf(code.cubin).sm()));
}

Code recompiled(const Code& code, unsigned sm, const std::vector<std::string>& options) {
  const BuildOptions earlier = build_options_of(code.cubin);
  Code fresh{compile_ptx(code.ptx.value(), sm, overridden(earlier.known, options))};
  fresh.ptx = code.ptx;
  const std::optional<std::string> name =
      namesake(code.kernel, read_cubin(fresh.cubin)->kernel_names());
  if (!name) {
    throw Error(fmt::format("the PTX has no kernel {}: give its .cu or .ptx file with --code",
                            printable(declarations::readable_name(code.kernel))));
  }
  fresh.kernel = *name;
  if (!earlier.unknown.empty()) {
    fresh.notes.push_back(printable(
        fmt::format("the cubin was made with {}, which ptxas is not given again unless you name it "
                    "with --compiler-option",
                    fmt::join(earlier.unknown, " "))));
  }
  return fresh;
}

}  // namespace cudatap::other_code
