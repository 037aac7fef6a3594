// The run files of one job, whose ranks were each recorded by a cudatap of their own.
#pragma once

#include <string>
#include <vector>

namespace cudatap::jobs {

// Whether `name` is no file, but a folder or a pattern with %r, %h or %p, as `run -o` takes.
bool is_set(const std::string& name);

// The files that `name` stands for, in the order of the numbers in their names. A set with none
// throws Error.
std::vector<std::string> files_of(const std::string& name);

// Orders ranks and file names so that 2 comes before 10.
struct ByNumber {
  bool operator()(const std::string& first, const std::string& second) const;
};

}  // namespace cudatap::jobs
