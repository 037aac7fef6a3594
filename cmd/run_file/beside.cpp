#include "cmd/run_file/beside.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/hash.h"

namespace cudatap::run_file {

std::string folder_beside_run(const std::string& path) {
  if (path == "-" || !version_of(path)) {
    throw Error(
        "the cubins and the memory of a run are in the folder RUN.d, so give the run's file, not a "
        "pipe");
  }
  std::error_code absent;
  const bool is_link = std::filesystem::is_symlink(path, absent);
  return (is_link && !std::filesystem::is_directory(path + ".d", absent)
              ? std::filesystem::weakly_canonical(path, absent).string()
              : path) +
         ".d";
}

ByteBuffer read_kept_cubin(const Run& run, const std::string& path, const run::Module& module) {
  if (module.cubin.empty()) {
    throw Error(fmt::format(
        "{} has no cubin for this kernel{}. Record it again with --cupti on", run.path,
        module.source == CodeSource::ptx ? ", which the driver compiled from PTX" : ""));
  }
  const std::optional<Hash> hash = Hash::from_hex(module.cubin);
  if (!hash)
    throw Error(run.path + " is damaged: the hash of a cubin is not 32 hexadecimal digits");
  const std::string name = '/' + module.cubin + ".cubin";
  const std::string place = folder_beside_run(path) + name;
  if (!version_of(place)) {
    throw Error(fmt::format(
        "the kernel's cubin, {0}.d{1}, is missing. Keep the folder {0}.d with the run; `cudatap "
        "run` leaves out the cubins that do not fit in --max-size",
        run.path, name));
  }
  const Mapping file(place);
  if (hash_of(file.bytes()) != *hash) {
    throw Error(run.path + ".d" + name +
                " is damaged: its content does not have the hash in its name. Copy it anew, or "
                "record the run again");
  }
  return {file.bytes().begin(), file.bytes().end()};
}

}  // namespace cudatap::run_file
