#include "cmd/types/variable.h"

namespace cudatap::types {

using run_file::kAddressSize;

Variable::Variable(const run::Declaration& declaration, uint32_t offset_in_bytes,
                   uint32_t size_in_bytes, std::span<const uint32_t> initialised_addresses)
    : name(declaration.name),
      offset(offset_in_bytes),
      size(size_in_bytes),
      type(declaration.type ? declaration.type : std::make_shared<Type>(Type{.size = size})),
      type_source(declaration.type ? declaration.type_source : run::Source::none),
      name_source(declaration.name_source) {
  if (is_typed()) {
    data_bits_ = run::data_bits_of(*type);
    classify_scalars(*type, 0);
    for (uint32_t at = 0; at < size; ++at) {
      const uint32_t into_word = (offset + at) % kAddressSize;
      if (data_bits_[at] != 0xff && into_word <= at) classify(at - into_word, WordKind::no_address);
    }
    if (std::ranges::count(data_bits_, 0xff) == size) data_bits_ = std::vector<uint8_t>();
  }
  for (const uint32_t at : initialised_addresses) classify(at, WordKind::initialised_address);
  for (uint32_t at = 0; !words_.empty() && at < size; ++at) {
    if (holds_address_at(at)) address_offsets_.push_back(at);
  }
}

// Nothing tells which member of a union is in use, so its words stay unknown.
void Variable::classify_scalars(const Type& part, uint32_t at) {
  if (part.kind == TypeKind::pointer) classify(at, WordKind::pointer);
  if (part.kind == TypeKind::float64) classify(at, WordKind::no_address);
  if (part.kind == TypeKind::structure) {
    for (const run::Member& member : part.members) {
      classify_scalars(*member.type, at + member.offset);
    }
  } else if (part.kind == TypeKind::array && part.element->size >= kAddressSize) {
    for (uint32_t done = 0; done < part.size; done += part.element->size) {
      classify_scalars(*part.element, at + done);
    }
  }
}

void Variable::classify(uint32_t at, WordKind kind) {
  if ((offset + at) % kAddressSize != 0 || uint64_t{at} + kAddressSize > size) return;
  words_.resize(size / kAddressSize);
  words_[at / kAddressSize] = kind;
}

std::span<const run_file::Pointer> Variable::words_in_allocations(
    const run_file::Bank& bank) const {
  if (size < kAddressSize) return {};
  const auto first_from = [&](uint32_t at) {
    return std::partition_point(bank.pointers.begin(), bank.pointers.end(),
                                [at](const run_file::Pointer& pointer) { return pointer.at < at; });
  };
  return {first_from(offset), first_from(offset + size - kAddressSize + 1)};
}

}  // namespace cudatap::types
