// RUN.d, the folder beside a run file that holds the cubins which were launched, and the memory
// from faults and captures.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace cudatap {

// Whether it is a name that cudatap gives there. Any other file is the user's.
bool is_named_by_hash(std::string_view name);

// Puts the cubins with these hashes from `recording` beside `output`, in at most `spare_size`
// bytes. Returns how many did not fit or could not be written.
size_t keep_cubins(const std::set<std::string>& hashes, const std::string& recording,
                   const std::string& output, uint64_t spare_size);

// False if there is no room.
bool keep_file(const std::string& path, const std::string& name, const std::string& output);

// Removes those of the run that `output` held before: all but these cubins, and files of these
// names.
void remove_other_files(const std::set<std::string>& cubins, const std::set<std::string>& names,
                        const std::string& output);

}  // namespace cudatap
