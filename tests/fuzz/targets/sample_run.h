// A run for the texts that name parts of one.
#pragma once

#include "run_builder.h"
#include "sample_type.h"

namespace cudatap::fuzz {

// One launch of k(S x, y), where y is 16 bytes of unknown type, with the constant `S c`. Each word
// of them points `offset` bytes into one allocation, and that is also the size of the grid.
inline run_file::Run sample_run(uint32_t offset) {
  const run::TypeRef& type = sample_type();
  const auto untyped = std::make_shared<run::Type>(run::Type{.size = 16});
  testing::RunBuilder builder;
  builder.module({{.name = "c", .size = type->size, .declaration = {.type = type}}});
  const std::vector<uint64_t> words((type->size + untyped->size) / sizeof(uint64_t),
                                    builder.allocate(256) + offset);
  const Bytes view = std::as_bytes(std::span(words));
  const ByteBuffer bytes(view.begin(), view.end());
  builder.constants(bytes);
  builder.next.grid[0] = offset;
  builder.launch(builder.typed_kernel({{"x", type}, {"y", untyped}}, ConstantUse::read), bytes);
  return builder.finish();
}

}  // namespace cudatap::fuzz
