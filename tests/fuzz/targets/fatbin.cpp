// An image as a program or a file gives it, and the entries of a fat binary.
#include "common/cubin/fatbin.h"

#include "common/cubin/image.h"
#include "targets.h"

namespace cudatap::fuzz {
namespace {

void locate_as_the_library_does(Bytes input) {
  const auto located = locate_image(input.data(), [input](const void* address, size_t size) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(input.data());
    return offset <= input.size() && size <= input.size() - offset;
  });
  require(!located || lies_in(input, located->bytes), "an image lies in readable memory");
}

}  // namespace

bool fuzz_fatbin(Bytes input) {
  locate_as_the_library_does(input);
  const std::optional<Image> image = identify_image(input);
  require(!image || lies_in(input, image->bytes), "an image lies in its file");

  std::vector<FatbinEntry> entries;
  if (!succeeds([&] { entries = fatbin_entries(input); })) return false;
  require(image && image->kind == ImageKind::fatbin, "what has entries is a fat binary");
  bool unpacked = true;
  for (const FatbinEntry& entry : entries) {
    require(lies_in(image->bytes, entry.payload) && lies_in(image->bytes, as_bytes(entry.options)),
            "an entry lies in its container");
    unpacked &= succeeds([&] {
      require(unpack(entry).size() <= entry.unpacked_size, "an entry keeps to its size");
    });
  }
  for (const auto kind : {FatbinEntry::Kind::cubin, FatbinEntry::Kind::ptx}) {
    for (const FatbinEntry& entry : best_entries(entries, kind, 90)) {
      require(entry.kind == kind && entry.sm <= 90, "the best entries can run");
    }
  }
  return unpacked;
}

}  // namespace cudatap::fuzz
