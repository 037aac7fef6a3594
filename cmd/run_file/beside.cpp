#include "cmd/run_file/beside.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cmd/input/forms.h"
#include "cmd/input/kept_file.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/printable.h"

namespace cudatap::run_file {
namespace {

namespace fs = std::filesystem;

// The largest cubin of cuBLASLt has 17 MB.
constexpr uint64_t kLargestKeptCubin = uint64_t{1} << 30;

bool lies_beside(const std::string& folder, const std::string& run_file) {
  std::error_code absent;
  const fs::path home = fs::canonical(fs::absolute(run_file, absent).parent_path(), absent);
  const fs::path real = fs::canonical(folder, absent);
  return std::ranges::mismatch(home, real).in1 == home.end();
}

}  // namespace

std::string folder_beside_run(const std::string& path) {
  if (path == "-" || !version_of(path)) {
    throw Error(
        "the cubins and the memory of a run are in the folder RUN.d, so give the run's file, not a "
        "pipe");
  }
  std::error_code absent;
  const std::string real = fs::weakly_canonical(path, absent);
  for (const std::string& name :
       {path, input::name_before_compression(path), real, input::name_before_compression(real)}) {
    std::string folder = name + ".d";
    if (!fs::is_directory(folder, absent)) continue;
    if (lies_beside(folder, path) || lies_beside(folder, real)) return folder;
    throw Error(printable(folder) +
                " is a symbolic link that leads out of the run's folder, which cudatap does not "
                "follow. If you trust it, move the run to where it leads");
  }
  return input::name_before_compression(fs::is_symlink(path, absent) ? real : path) + ".d";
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
  const std::string folder = folder_beside_run(path);
  const std::string place = folder + '/' + hash->hex() + ".cubin";
  const std::optional<File> kept = input::open_kept(place);
  if (!kept) {
    throw Error(fmt::format(
        "the kernel's cubin, {}, is missing. Keep the folder {} with the run; `cudatap run` leaves "
        "out the cubins that do not fit in --max-size",
        printable(place), printable(folder)));
  }
  if (kept->size() > kLargestKeptCubin) {
    throw Error(printable(place) + " is past a limit: a cubin has at most 1 GiB");
  }
  const Mapping file = input::map_whole(*kept);
  if (hash_of(file.bytes()) != *hash) {
    throw Error(printable(place) +
                " is damaged: its content does not have the hash in its name. Copy it anew, or "
                "record the run again");
  }
  return {file.bytes().begin(), file.bytes().end()};
}

}  // namespace cudatap::run_file
