// Tells what a program hands to the driver's load calls, which take a pointer and no length.
#pragma once

#include <functional>
#include <optional>

#include "common/base/bytes.h"

namespace cudatap {

enum class ImageKind { cubin, fatbin, ptx };

struct Image {
  ImageKind kind;
  // A whole cubin; one fat binary container, its wrapper resolved; or PTX without its NUL.
  Bytes bytes;
};

using IsReadable = std::function<bool(const void* address, size_t size)>;

// Finds the kind and the extent of the image at `address`. Asks `readable` before it touches any
// byte, and touches only headers (and PTX text). Empty for anything else.
std::optional<Image> locate_image(const void* address, const IsReadable& readable);

// The same for the content of a file. It follows no pointer, so it takes no wrapper.
std::optional<Image> identify_image(Bytes file);

}  // namespace cudatap
