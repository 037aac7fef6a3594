#include "cmd/tools/toolkit.h"

#include <fmt/core.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>

#include "cmd/tools/tool.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/base/take_until.h"
#include "common/base/trimmed.h"

namespace cudatap::tools {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Empty unless it is a program.
std::string real_program(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      access(path.c_str(), X_OK) != 0) {
    return "";
  }
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(path.c_str(), nullptr),
                                                         std::free);
  return real ? real.get() : path;
}

std::vector<std::string> folders_on_path() {
  std::vector<std::string> folders;
  const std::string path = variable("PATH");
  for (std::string_view rest = path; !rest.empty();) {
    if (const auto folder = take_until(rest, ":"); !folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!variable(name).empty()) folders.push_back(variable(name) + "/bin");
  }
  for (const std::string& folder : folders_on_path()) {
    const std::string nvcc = real_program(folder + "/nvcc");
    if (!nvcc.empty()) folders.push_back(nvcc.substr(0, nvcc.rfind('/')));
  }
  folders.emplace_back("/usr/local/cuda/bin");
  glob_t versioned{};
  if (glob("/usr/local/cuda-*/bin", 0, nullptr, &versioned) == 0) {
    for (size_t i = versioned.gl_pathc; i-- > 0;) folders.emplace_back(versioned.gl_pathv[i]);
  }
  globfree(&versioned);
  return folders;
}

}  // namespace

std::vector<std::string> toolkit_programs(const std::string& name, const char* setting) {
  if (const std::string named = variable(setting); !named.empty()) {
    if (!real_program(named).empty()) return {named};
    throw Error(fmt::format("{} is {}, which is not a program: give the path of {}, or unset it",
                            setting, printable(named), name));
  }
  std::vector<std::string> programs;
  std::set<std::string> seen{""};
  for (const std::vector<std::string>& folders : {folders_on_path(), toolkit_folders()}) {
    for (const std::string& folder : folders) {
      std::string path = fmt::format("{}/{}", folder, name);
      if (seen.insert(real_program(path)).second) programs.push_back(std::move(path));
    }
  }
  return programs;
}

std::string quoted_messages(std::string messages, std::string_view input) {
  for (size_t at = 0; (at = messages.find(kToolInput, at)) != std::string::npos;
       at += input.size()) {
    messages.replace(at, std::strlen(kToolInput), input);
  }
  std::string quoted;
  for (std::string_view rest = messages; !rest.empty();) {
    const std::string_view line = trimmed(take_until(rest, "\n"));
    if (!line.empty()) quoted += "\n    " + printable(line);
  }
  return quoted;
}

}  // namespace cudatap::tools
