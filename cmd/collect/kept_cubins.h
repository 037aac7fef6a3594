// RUN.d, the folder beside a run file that holds the cubins which were launched.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace cudatap {

// Puts the cubins with these hashes from `recording` beside `output`, in at most `spare_size`
// bytes. Returns how many did not fit or could not be written.
size_t keep_cubins(const std::set<std::string>& hashes, const std::string& recording,
                   const std::string& output, uint64_t spare_size);

// Removes those of the run that `output` held before.
void remove_other_cubins(const std::set<std::string>& hashes, const std::string& output);

}  // namespace cudatap
