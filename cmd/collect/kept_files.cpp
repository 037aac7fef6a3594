#include "cmd/collect/kept_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "cmd/blobs/blobs.h"
#include "cmd/records/faults.h"
#include "common/format/control.h"

namespace cudatap {
namespace {

namespace fs = std::filesystem;

fs::path folder_beside(const std::string& output) {
  return output + ".d";
}

bool link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code failure;
  // One that is there from an earlier run may have been damaged since.
  if (fs::exists(from, failure)) fs::remove(to, failure);
  if (fs::exists(to, failure) || link(from.c_str(), to.c_str()) == 0) return true;
  if (fs::copy_file(from, to, failure)) return true;
  fs::remove(to, failure);
  return false;
}

}  // namespace

bool is_named_by_hash(std::string_view name) {
  constexpr size_t kDigits = 32;
  if (name.find_first_not_of("0123456789abcdef") != kDigits) return false;
  const std::string_view suffix = name.substr(kDigits);
  return suffix == kCubinSuffix || suffix == run::kCoreFileSuffix ||
         suffix == run::kMemoryFileSuffix || suffix == blobs::kSuffix;
}

size_t keep_cubins(const std::set<std::string>& hashes, const std::string& recording,
                   const std::string& output, uint64_t spare_size) {
  const fs::path folder = folder_beside(output);
  mkdir(folder.c_str(), S_IRWXU);
  size_t left_out = 0;
  for (const std::string& hash : hashes) {
    const std::string name = hash + kCubinSuffix;
    const fs::path source = fs::path(recording) / name;
    std::error_code failure;
    const uint64_t size = fs::file_size(source, failure);
    if (!failure && size <= spare_size && link_or_copy(source, folder / name)) {
      spare_size -= size;
    } else {
      ++left_out;
    }
  }
  return left_out;
}

bool keep_file(const std::string& path, const std::string& name, const std::string& output) {
  mkdir(folder_beside(output).c_str(), S_IRWXU);
  return link_or_copy(path, folder_beside(output) / name);
}

void remove_other_files(const std::set<std::string>& cubins, const std::set<std::string>& names,
                        const std::string& output) {
  const fs::path folder = folder_beside(output);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (is_named_by_hash(name) && !cubins.contains(entry.path().stem().string()) &&
        !names.contains(name)) {
      fs::remove(entry.path(), ignored);
    }
  }
  // Fails unless it is empty.
  rmdir(folder.c_str());
}

}  // namespace cudatap
