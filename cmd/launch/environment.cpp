#include "cmd/launch/environment.h"

#include <fcntl.h>
#include <sys/personality.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/format/control.h"

namespace cudatap {
namespace {

namespace fs = std::filesystem;

std::string loadable_library(const std::string& scratch_folder) {
  std::string library = installed_library();
  // The loader splits LD_PRELOAD at spaces and colons, expands $ORIGIN, and has no quoting.
  if (library.find_first_of(" :$") == std::string::npos) return library;
  std::string link = scratch_folder + "/libcudatap.so";
  if (symlink(library.c_str(), link.c_str()) != 0) throw SystemError("cannot create " + link);
  return link;
}

void append_to_variable(const char* name, const std::string& value) {
  const char* earlier = std::getenv(name);
  set_variable(name, earlier != nullptr && *earlier != '\0' ? earlier + (':' + value) : value);
}

// The first line, or nothing where the system does not have the file.
std::string kernel_setting(const char* path) {
  if (access(path, R_OK) != 0) return "";
  const std::string text = read_file(path);
  return text.substr(0, text.find('\n'));
}

}  // namespace

std::string installed_library() {
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  std::string library = (bin / CUDATAP_LIBRARY_FROM_BIN).lexically_normal().string();
  if (access(library.c_str(), R_OK) != 0) {
    throw SystemError("cudatap is not completely installed: cannot read " + library);
  }
  return library;
}

void set_variable(const char* name, const std::string& value) {
  if (setenv(name, value.c_str(), 1) != 0) throw SystemError(std::string("cannot set ") + name);
}

SavedVariables::SavedVariables() {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries_.push_back(*entry);
  }
}

SavedVariables::~SavedVariables() {
  clearenv();
  for (char* entry : entries_) putenv(entry);
}

void export_recording(const std::string& recording, const std::string& scratch_folder) {
  const std::string library = loadable_library(scratch_folder);
  // After the user's own, which may include a sanitizer that has to come first.
  append_to_variable("LD_PRELOAD", library);
  if (!names_another_tool(std::getenv(kNvtxVariable))) set_variable(kNvtxVariable, library);
  // A program built with ASan refuses to start behind a preloaded library. This one is harmless
  // there, as it replaces nothing that ASan intercepts.
  append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
  set_variable(kRecordingVariable, recording);
  set_variable(kBootIdVariable, kernel_setting(kBootIdPath));
}

bool settle_address_randomisation(bool keep) {
  constexpr unsigned long kQuery = 0xffffffff;
  // It takes effect at the next exec. Docker's default profile refuses it.
  if (!keep) personality(personality(kQuery) | ADDR_NO_RANDOMIZE);
  const int persona = personality(kQuery);
  return (persona == -1 || (persona & ADDR_NO_RANDOMIZE) == 0) &&
         kernel_setting("/proc/sys/kernel/randomize_va_space") != "0";
}

void guard_standard_descriptors() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

}  // namespace cudatap
