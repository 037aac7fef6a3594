// Ends a process and all that it has started.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

namespace cudatap {

// `strays` lists further processes, whose parents may have gone. It waits for none to end.
void kill_tree(pid_t root, const std::function<std::vector<pid_t>()>& strays);
// Leaves `root` itself, so that it can clean up.
void kill_descendants(pid_t root);

}  // namespace cudatap
