#include "cmd/collect/folder_checks.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "common/base/error.h"
#include "common/format/control.h"
#include "common/format/crashes.h"

namespace cudatap {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_entry(const fs::path& entry, const std::string& what) {
  throw Error(entry.string() + ' ' + what + ", which no recording has: remove it, or record anew");
}

void check_plain_entry(const fs::path& entry) {
  // The program may still be running, and have renamed it since.
  std::error_code gone;
  const fs::file_status status = fs::symlink_status(entry, gone);
  if (fs::is_symlink(status)) refuse_entry(entry, "is a symbolic link");
  if (!gone && !fs::is_regular_file(status) && !fs::is_socket(status)) {
    refuse_entry(entry, "is not a regular file");
  }
}

// The rings are written to, and `collect --remove` removes their folder.
void check_ring_link(const fs::path& link) {
  const fs::path target = fs::read_symlink(link);
  const bool has_its_name =
      target.filename().string().starts_with(kRingFolderPrefix) &&
      std::ranges::count(kRingFolderParents, target.parent_path().string() + '/') != 0;
  struct stat own {};
  struct stat there {};
  const bool is_there = lstat(link.c_str(), &own) == 0 && lstat(target.c_str(), &there) == 0;
  if (!has_its_name || (is_there && (!S_ISDIR(there.st_mode) || there.st_uid != own.st_uid))) {
    refuse_entry(link, "leads to " + target.string());
  }
}

}  // namespace

void check_recording_entries(const std::string& folder) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if ('/' + entry.path().filename().string() != kRingFolder) {
      check_plain_entry(entry);
    } else if (entry.is_symlink()) {
      check_ring_link(entry);
    } else {
      // A copy that followed the link. Only a running program uses the FIFOs of dumps.
      for (const fs::directory_entry& ring : fs::directory_iterator(entry, unreadable)) {
        const fs::path suffix = ring.path().extension();
        if (suffix != ".dump" && suffix != crashes::kTriggerSuffix) check_plain_entry(ring);
      }
    }
  }
}

}  // namespace cudatap
