// The options that ptxas had, as a cubin or a fat binary notes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap::other_code {

// They come from a file that anyone may have written, so only those are taken that are known to
// name no file and no program, and their values are checked.
struct BuildOptions {
  // Those that shape the code, fit to be given to ptxas: "--maxrregcount=32".
  std::vector<std::string> known;
  // Those that may do so, and are not taken.
  std::vector<std::string> unknown;
  // "Cuda compilation tools, release 13.0, V13.0.88". Empty if it is not noted.
  std::string release;
};

BuildOptions parse_build_options(std::string_view line);

// Cubins from before CUDA 13 may note nothing.
BuildOptions build_options_of(Bytes cubin);

// `earlier` without what `wanted` overrides, and then `wanted`. A level of optimisation overrides
// the options of a debug build too.
std::vector<std::string> overridden(std::vector<std::string> earlier,
                                    const std::vector<std::string>& wanted);

// Whether they set a level of optimisation, and do not ask for a debug build.
bool sets_level(const std::vector<std::string>& options);

// With -G, or the -g of ptxas unless they are for nvcc, where that is about the host.
bool asks_for_debug_code(const std::vector<std::string>& options, bool is_for_nvcc);

// Whether they ask for line tables, alone or with a debug build.
bool asks_for_lines(const std::vector<std::string>& options);

}  // namespace cudatap::other_code
