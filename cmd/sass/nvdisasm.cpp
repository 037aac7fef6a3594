#include "cmd/sass/nvdisasm.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cmd/sass/text.h"
#include "cmd/tools/tool.h"
#include "cmd/tools/toolkit.h"
#include "common/base/checked_reader.h"
#include "common/base/printable.h"

namespace cudatap::sass {
namespace {

constexpr const char* kHowToGet =
    "It is the package cuda-nvdisasm of the CUDA toolkit and of conda-forge. Put it on PATH, or "
    "set CUDATAP_NVDISASM to its path. `cudatap bank` works without it";

// Major and minor.
using Release = std::pair<uint32_t, uint32_t>;

constexpr unsigned kOldestSmOfCuda13 = 75;
// Earlier ones misread the header of such a cubin, and some still exit with 0.
constexpr Release kFirstWithAbi8{12, 8};
constexpr std::array<std::pair<unsigned, Release>, 11> kFirstWithSm{{
    {80, {11, 0}},
    {86, {11, 1}},
    {87, {11, 4}},
    {88, {13, 0}},
    {89, {11, 8}},
    {90, {11, 8}},
    {100, {12, 8}},
    {103, {12, 9}},
    {110, {13, 0}},
    {120, {12, 8}},
    {121, {12, 9}},
}};

std::vector<std::string> find_disassemblers() {
  std::vector<std::string> programs = tools::toolkit_programs("nvdisasm", "CUDATAP_NVDISASM");
  if (programs.empty()) {
    throw Error(fmt::format(
        "this needs nvdisasm, which is neither on PATH nor in a CUDA toolkit. {}", kHowToGet));
  }
  return programs;
}

// From "Cuda compilation tools, release 12.4, V12.4.127".
std::optional<Release> release_of(const std::string& program) {
  const tools::ToolResult result = tools::run_tool({program, "--version"}, {});
  std::string_view rest = result.output;
  take_until(rest, "release ");
  const std::optional<uint32_t> major = number_in(take_until(rest, "."), 10);
  const std::optional<uint32_t> minor = number_in(take_until(rest, ","), 10);
  return major && minor ? std::optional(Release(*major, *minor)) : std::nullopt;
}

bool has_abi_8(Bytes cubin) {
  return CheckedReader(cubin, "the cubin").at<uint8_t>(EI_ABIVERSION) >= 8;
}

Release first_release_for(const CodeRequest& request) {
  Release first = has_abi_8(request.cubin) ? kFirstWithAbi8 : Release();
  for (const auto& [sm, release] : kFirstWithSm) {
    if (sm == request.sm) first = std::max(first, release);
  }
  return first;
}

std::vector<std::string> command_for(const std::string& program, const CodeRequest& request) {
  std::string functions;
  for (const uint32_t symbol : request.functions) {
    functions += fmt::format("{}{}", functions.empty() ? "" : ",", symbol);
  }
  return {program,          "--print-code",          "--print-line-info-inline",
          "--no-vliw",      "--cuda-function-index", functions,
          tools::kToolInput};
}

// Empty if one of these releases should have taken it.
std::string which_is_needed(const CodeRequest& request,
                            const std::vector<std::optional<Release>>& tried) {
  const Release first = first_release_for(request);
  if (request.sm < kOldestSmOfCuda13 &&
      std::ranges::all_of(tried, [](auto release) { return !release || release->first >= 13; })) {
    return fmt::format("sm_{} needs the nvdisasm of CUDA 12.9 or earlier", request.sm);
  }
  if (std::ranges::all_of(tried, [first](auto release) { return release && *release < first; })) {
    return fmt::format("The cubin is newer: it needs the nvdisasm of CUDA {}.{} or later",
                       first.first, first.second);
  }
  if (request.sm > kFirstWithSm.back().first) {
    return fmt::format("sm_{} may need a newer nvdisasm", request.sm);
  }
  return "";
}

}  // namespace

void require_nvdisasm() {
  find_disassemblers();
}

std::vector<Function> run_nvdisasm(const CodeRequest& request) {
  std::string message = fmt::format("cannot disassemble this kernel for sm_{}:", request.sm);
  std::vector<std::optional<Release>> tried;
  for (const std::string& program : find_disassemblers()) {
    const std::optional<Release> release = tried.emplace_back(release_of(program));
    message += "\n  " + printable(program);
    if (release) message += fmt::format(" (CUDA {}.{})", release->first, release->second);
    if (release && *release < first_release_for(request)) {
      message += " is too old";
      continue;
    }
    tools::ToolResult result = tools::run_tool(command_for(program, request), request.cubin);
    if (result.failure.empty()) {
      std::vector<Function> functions = parse_listing(result.output, request.sm);
      if (std::ranges::count(functions, request.kernel, &Function::name) > 0) return functions;
      result.failure = "printed no code for the kernel";
    }
    message +=
        fmt::format(" {}{}", result.failure, tools::quoted_messages(result.messages, "the cubin"));
  }
  const std::string needed = which_is_needed(request, tried);
  if (!needed.empty()) throw Error(fmt::format("{}\n{}. {}", message, needed, kHowToGet));
  throw Error(message +
              "\nThe cubin may be damaged, or from a newer toolkit. `cudatap bank` works without "
              "nvdisasm");
}

}  // namespace cudatap::sass
