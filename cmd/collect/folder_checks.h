// A folder of segments may have come from anywhere, and must not lead cudatap out of itself.
#pragma once

#include <string>

namespace cudatap {

inline constexpr const char* kRingFolderPrefix = "cudatap-ring-";
// The driver pins tmpfs pages, and refuses those of a file on disk. So the second is a last resort.
inline constexpr const char* kRingFolderParents[] = {"/dev/shm/", "/tmp/"};

// Throws Error, naming the first entry that a recording cannot have made.
void check_recording_entries(const std::string& folder);

}  // namespace cudatap
