// The launches that a framework makes only in order to capture, and that an eager run lacks.
#pragma once

#include "cmd/diff/side.h"

namespace cudatap::diff {

// Those of `side`. None where `other` uses graphs alike, and so has them too.
Lane capture_setup(const Side& side, const Side& other);

}  // namespace cudatap::diff
