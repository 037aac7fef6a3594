// An argument or a `__constant__` symbol: a place in a bank, and what is known of its content.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::types {

using run::Type;
using run::TypeKind;
using run::TypeRef;

// What an aligned 8-byte word of a variable is.
enum class WordKind : uint8_t {
  // An address if it lies in an allocation. Integers and untyped bytes often are.
  unknown,
  // A double, or partly padding.
  no_address,
  // An address wherever it points.
  pointer,
  // The same, and the loader filled it in. It may be that of a function.
  initialised_address,
};

class Variable {
 public:
  // A type that is null gives an opaque one with no name.
  Variable(const run::Declaration& declaration, uint32_t offset_in_bytes, uint32_t size_in_bytes,
           std::span<const uint32_t> initialised_addresses = {});

  // Readable. Empty for an argument whose name is unknown.
  std::string name;
  // In run_file::Bank::bytes.
  uint32_t offset;
  uint32_t size;
  // On the GPU: in bank 0 for an argument, in bank 3 for a constant.
  std::optional<uint32_t> bank_offset;
  TypeRef type;
  run::Source type_source;
  run::Source name_source;

  bool is_typed() const { return type->kind != TypeKind::opaque; }
  Bytes bytes_in(const run_file::Bank& bank) const { return bank.bytes.subspan(offset, size); }

  bool has_padding() const { return !data_bits_.empty(); }
  // The bits of the byte at `at` that are not padding.
  uint8_t data_bits(uint32_t at) const { return has_padding() ? data_bits_[at] : 0xff; }

  // `no_address` also where no aligned word starts at `at`.
  WordKind word_kind(uint32_t at) const {
    if ((offset + at) % run_file::kAddressSize != 0 ||
        uint64_t{at} + run_file::kAddressSize > size) {
      return WordKind::no_address;
    }
    return words_.empty() ? WordKind::unknown : words_[at / run_file::kAddressSize];
  }
  bool may_point_at(uint32_t at) const { return word_kind(at) != WordKind::no_address; }
  bool holds_address_at(uint32_t at) const { return word_kind(at) >= WordKind::pointer; }
  // The places where that holds, in order.
  std::span<const uint32_t> address_offsets() const { return address_offsets_; }

  const run_file::Pointer* pointer_at(const run_file::Bank& bank, uint32_t at) const {
    return may_point_at(at) ? bank.pointer_at(offset + at) : nullptr;
  }
  // Its words that lie in an allocation, whatever their types.
  std::span<const run_file::Pointer> words_in_allocations(const run_file::Bank& bank) const;
  // Those of them that may be addresses.
  template <class Visit>
  void for_each_pointer(const run_file::Bank& bank, const Visit& visit) const {
    for (const run_file::Pointer& pointer : words_in_allocations(bank)) {
      if (may_point_at(pointer.at - offset)) visit(pointer);
    }
  }

 private:
  void classify_scalars(const Type& part, uint32_t at);
  void classify(uint32_t at, WordKind kind);

  // Empty where there is no padding, and where all words are unknown.
  std::vector<uint8_t> data_bits_;
  std::vector<WordKind> words_;
  std::vector<uint32_t> address_offsets_;
};

}  // namespace cudatap::types
