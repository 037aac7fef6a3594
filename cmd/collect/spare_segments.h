// Prepares segments for the program's processes, so that cudatap's core pays for their pages.
//
// A page that the library touches first costs it a fault and a disk block: about 190 ns a launch on
// ext4. In a file that was written beforehand that falls to about 10 ns where the page cache has
// large folios, and to 80 ns where it has not.
#pragma once

#include "cmd/collect/recording_folder.h"

namespace cudatap {

// Replaces the spares that have been taken. It makes none for a short run, or where space is short.
void supply_spare_segments(const RecordingFolder& folder);

}  // namespace cudatap
