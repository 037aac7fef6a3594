// The exit code of `--exit-125`.
#pragma once

namespace cudatap {

// What `git bisect run` takes for a commit that cannot be tested.
inline constexpr int kSkipCommit = 125;

}  // namespace cudatap
