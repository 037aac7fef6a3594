#include "cmd/doctor/tool_checks.h"

#include <fmt/core.h>

#include <functional>

#include "cmd/sass/toolkit.h"

namespace cudatap::doctor {
namespace {

struct Tool {
  const char* name;
  // The variable that names it, or "".
  const char* setting;
  const char* package;
  const char* cost;
  // Its feature goes on to the next one where one fails.
  bool tries_each;
};

constexpr Tool kPtxas{"ptxas", "CUDATAP_PTXAS", "cuda-nvcc",
                      "no replay --sweep, and no replay of PTX or on another architecture", true};
constexpr Tool kNvcc{"nvcc", "CUDATAP_NVCC", "cuda-nvcc", "no replay --code FILE.cu", false};
constexpr Tool kNvdisasm{
    "nvdisasm", "CUDATAP_NVDISASM", "cuda-nvdisasm",
    "no sass, probe, --nan, --read-banks or bisect; --crash gets no instruction or address", true};
constexpr Tool kCudaGdb{
    "cuda-gdb", "", "cuda-gdb",
    "nothing opens the stops of probe --break, or core dumps; check reads those "
    "of --crash itself",
    false};

// From "Cuda compilation tools, release 12.4, V12.4.127", or "NVIDIA (R) cuda-gdb 13.0".
std::string release_in(std::string_view text) {
  for (const std::string_view mark : {"release ", "cuda-gdb "}) {
    const size_t at = text.find(mark);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = text.substr(at + mark.size());
    return std::string(rest.substr(0, rest.find_first_not_of("0123456789.")));
  }
  return "";
}

// Puts a program to work, and gives the failure if there is one.
using ToolTask = std::function<std::string(const std::string& program)>;

std::vector<std::string> programs_of(const Tool& tool) {
  std::vector<std::string> programs = sass::toolkit_programs(tool.name, tool.setting);
  if (programs.empty()) throw Error("it is neither on PATH nor in a CUDA toolkit");
  if (!tool.tries_each) programs.resize(1);
  return programs;
}

// With no `task` it is at best found. `done` says what the task has shown.
Check check_tool(Trials& trials, const Tool& tool, const ToolTask& task, const std::string& done) {
  Check check{.name = tool.name};
  std::string remedy = fmt::format(
      "install the package {} of the CUDA toolkit or of conda-forge. Put it on PATH", tool.package);
  if (*tool.setting != '\0') remedy += fmt::format(", or set {} to its path", tool.setting);
  std::vector<std::string> programs;
  try {
    programs = programs_of(tool);
  } catch (const Error& absence) {
    return check.becomes(Status::missing, absence.what()).costs(tool.cost, remedy);
  }
  std::string failures;
  for (const std::string& program : programs) {
    const Attempt start = trials.run({program, "--version"});
    check.path = program;
    check.version = start.failure.empty() ? release_in(start.printed) : "";
    const std::string known = program + (check.version.empty() ? "" : ", CUDA " + check.version);
    const std::string failure = task && !start.timed_out ? task(program) : start.failure;
    if (failure.empty()) {
      return check.becomes(task ? Status::ok : Status::found, fmt::format("{}: {}", known, done));
    }
    failures += fmt::format("{}{}: {}", failures.empty() ? "" : "\n", known, failure);
  }
  return check.becomes(Status::failed, failures).costs(tool.cost, remedy);
}

std::string compiled_for(const std::set<unsigned>& sms) {
  std::string names;
  for (const unsigned sm : sms) names += fmt::format("{}sm_{}", names.empty() ? "" : ", ", sm);
  return "it compiled a kernel for " + names;
}

}  // namespace

Check check_ptxas(Trials& trials, const std::set<unsigned>& sms, std::vector<std::string>& cubins) {
  const ToolTask compile = [&](const std::string& program) {
    cubins.clear();
    for (const unsigned sm : sms) {
      const std::string cubin = trials.new_path(".cubin");
      const Attempt attempt = trials.step({"ptxas", program, std::to_string(sm), cubin});
      if (!attempt.failure.empty()) return attempt.failure;
      cubins.push_back(cubin);
    }
    return std::string();
  };
  return check_tool(trials, kPtxas, compile, compiled_for(sms));
}

Check check_nvcc(Trials& trials, const std::set<unsigned>& sms) {
  const ToolTask compile = [&](const std::string& program) {
    for (const unsigned sm : sms) {
      const Attempt attempt =
          trials.step({"nvcc", program, std::to_string(sm), trials.new_path(".cu")});
      if (!attempt.failure.empty()) return attempt.failure;
    }
    return std::string();
  };
  return check_tool(trials, kNvcc, compile, compiled_for(sms));
}

Check check_nvdisasm(Trials& trials, const std::vector<std::string>& cubins) {
  if (cubins.empty()) {
    return check_tool(trials, kNvdisasm, {}, "it starts; there was no cubin to try it on");
  }
  const ToolTask list = [&](const std::string& program) {
    for (const std::string& cubin : cubins) {
      const Attempt attempt = trials.step({"nvdisasm", program, cubin});
      if (!attempt.failure.empty()) return attempt.failure;
    }
    return std::string();
  };
  return check_tool(trials, kNvdisasm, list, "it listed a kernel");
}

Check check_cuda_gdb(Trials& trials) {
  return check_tool(trials, kCudaGdb, {}, "it starts");
}

}  // namespace cudatap::doctor
