#include "cmd/reproducer/reproducer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "cmd/reproducer/memory_files.h"
#include "cmd/reproducer/project_text.h"
#include "common/base/file.h"
#include "common/base/printable.h"
#include "common/base/scratch_folder.h"

namespace cudatap::reproducer {
namespace {

void write_project_files(const replay::Plan& plan, const std::string& folder,
                         const Background& background) {
  const auto write = [&](const char* name, Bytes content) {
    File(folder + '/' + name, O_WRONLY | O_CREAT | O_EXCL).write_at(0, content);
  };
  const MemoryFiles memory = write_memory_files(plan, folder);
  ByteBuffer constants;
  for (const replay::VariableValue& constant : plan.constants) {
    constants.insert(constants.end(), constant.bytes.begin(), constant.bytes.end());
  }
  if (!plan.constants.empty()) write("constants.bin", constants);
  write("kernel.cubin", plan.cubin);
  if (background.ptx) write("kernel.ptx", *background.ptx);
  write("main.cpp", as_bytes(main_source(plan, memory, background)));
  write("CMakeLists.txt", as_bytes(cmake_source()));
  write("README.md", as_bytes(readme_text(plan, memory, background)));
}

// The files appear only when all are whole. They are not moved as one folder, since the one that is
// there may be a mount point or someone's current folder.
uint64_t fill_folder(const replay::Plan& plan, const std::string& folder,
                     const Background& background) {
  const std::string failure = "cannot write in " + printable(folder);
  const ScratchFolder partial(folder + "/partial-", failure);
  write_project_files(plan, partial.path(), background);
  const std::vector<std::filesystem::path> files(
      std::filesystem::directory_iterator(partial.path()), {});
  uint64_t size = 0;
  for (const std::filesystem::path& file : files) {
    size += version_of(file).value_or(FileVersion()).size;
    if (rename(file.c_str(), (folder / file.filename()).c_str()) == 0) continue;
    const int code = errno;
    for (size_t i = 0; files[i] != file; ++i) remove((folder / files[i].filename()).c_str());
    throw SystemError(failure, code);
  }
  return size;
}

}  // namespace

void check_folder(const std::string& folder) {
  std::error_code failure;
  if (folder.empty()) throw Error("--export needs the name of a folder");
  if (!std::filesystem::exists(std::filesystem::symlink_status(folder, failure))) return;
  if (!std::filesystem::is_directory(folder, failure) ||
      !std::filesystem::is_empty(folder, failure)) {
    throw Error(printable(folder) +
                " is there already, and is not an empty folder: give a new name");
  }
}

uint64_t write_project(const replay::Plan& plan, const std::string& folder,
                       const Background& background) {
  check_folder(folder);
  const bool is_new = mkdir(folder.c_str(), S_IRWXU) == 0;
  if (!is_new && errno != EEXIST) throw SystemError("cannot create " + printable(folder));
  try {
    return fill_folder(plan, folder, background);
  } catch (...) {
    if (is_new) remove(folder.c_str());
    throw;
  }
}

}  // namespace cudatap::reproducer
