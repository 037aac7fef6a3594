#include "cmd/other_code/compilers.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/chosen_kernel/architecture.h"
#include "cmd/other_code/build_options.h"
#include "cmd/tools/tool.h"
#include "cmd/tools/toolkit.h"
#include "common/base/file.h"
#include "common/base/printable.h"
#include "common/base/scratch_folder.h"
#include "common/cubin/ptx_tokens.h"

namespace cudatap::other_code {
namespace {

std::vector<std::string> find_compilers(const std::string& name, const char* setting) {
  std::vector<std::string> programs = tools::toolkit_programs(name, setting);
  if (programs.empty()) {
    throw Error(fmt::format(
        "this needs {}, which is neither on PATH nor in a CUDA toolkit. It is in the package "
        "cuda-nvcc of the toolkit and of conda-forge. Put it on PATH, or set {} to its path",
        name, setting));
  }
  return programs;
}

std::vector<std::string> find_ptxas() {
  return find_compilers("ptxas", "CUDATAP_PTXAS");
}

// Empty if it failed, and `failures` then has a paragraph more.
ByteBuffer run_compiler(const std::string& program, std::vector<std::string> words, Bytes input,
                        std::string& failures) {
  const ScratchFolder folder;
  const std::string output = folder.path() + "/code.cubin";
  words.insert(words.begin(), program);
  words.insert(words.end(), {"-o", output});
  tools::ToolResult result = tools::run_tool(words, input);
  if (result.failure.empty()) {
    const std::string cubin = version_of(output) ? read_file(output) : "";
    if (!cubin.empty()) return {as_bytes(cubin).begin(), as_bytes(cubin).end()};
    result.failure = "wrote no cubin";
  }
  failures += fmt::format("\n  {} {}{}", printable(program), result.failure,
                          tools::quoted_messages(result.messages, "the PTX"));
  return {};
}

// ptxas refuses to optimise PTX that has `.target sm_90, debug`.
std::string without_debug_target(std::string_view ptx) {
  std::string text(ptx);
  PtxTokens tokens(ptx);
  std::string_view word = tokens.next();
  while (!word.empty() && word != ".target") word = tokens.next();
  for (tokens.next(); tokens.peek() == ",";) {
    const std::string_view comma = tokens.next();
    word = tokens.next();
    if (word != "debug") continue;
    text[comma.data() - ptx.data()] = ' ';
    text.replace(word.data() - ptx.data(), word.size(), word.size(), ' ');
  }
  return text;
}

bool has_nvcc_option(const std::vector<std::string>& options,
                     std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(options, [&](std::string_view option) {
    return std::ranges::count(names, option.substr(0, option.find('='))) != 0;
  });
}

}  // namespace

ByteBuffer compile_ptx(Bytes ptx, unsigned sm, std::vector<std::string> options) {
  const FatbinEntry entry = entry_of_ptx(ptx);
  if (best_entries({entry}, FatbinEntry::Kind::ptx, sm).empty()) {
    throw Error(fmt::format("the PTX is for {}, and cannot be compiled for a GPU of {}",
                            architecture_name(entry.sm, entry.target), architecture_name(sm)));
  }
  std::string text(as_text(ptx).substr(0, as_text(ptx).find('\0')));
  if (sets_level(options)) text = without_debug_target(text);
  if (!asks_for_lines(options)) options.emplace_back("-lineinfo");
  std::ranges::replace(options, std::string("-G"), std::string("-g"));
  options.insert(options.begin(), "-arch=" + architecture_name(sm, entry.target));
  options.emplace_back(tools::kToolInput);
  // The first may be older than the PTX.
  std::string failures;
  for (const std::string& program : find_ptxas()) {
    ByteBuffer cubin = run_compiler(program, options, as_bytes(text), failures);
    if (!cubin.empty()) return cubin;
  }
  throw Error(fmt::format("cannot compile the PTX for {}:{}", architecture_name(sm, entry.target),
                          failures));
}

ByteBuffer compile_source(const std::string& path, const std::string& architecture,
                          const std::vector<std::string>& options) {
  std::vector<std::string> words{"-cubin"};
  if (!has_nvcc_option(options, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) {
    words.push_back("-arch=" + architecture);
  }
  if (!asks_for_debug_code(options, true)) words.emplace_back("-lineinfo");
  words.insert(words.end(), options.begin(), options.end());
  words.push_back(path.starts_with('-') ? "./" + path : path);
  std::string failures;
  ByteBuffer cubin =
      run_compiler(find_compilers("nvcc", "CUDATAP_NVCC").front(), words, {}, failures);
  if (cubin.empty()) {
    throw Error(fmt::format(
        "cannot compile {}:{}\nIf its build has flags such as -I or -D, give each as in "
        "--compiler-option=-Iinclude",
        printable(path), failures));
  }
  return cubin;
}

void require_ptxas() {
  find_ptxas();
}

}  // namespace cudatap::other_code
