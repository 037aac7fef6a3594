// Text in UTF-16, as PowerShell redirects it, or in UTF-32, as UTF-8.
#pragma once

#include "cmd/input/source.h"

namespace cudatap::input {

// It drops a byte-order mark, also that of UTF-8.
std::unique_ptr<Source> in_utf8(std::unique_ptr<Lookahead> text);

}  // namespace cudatap::input
