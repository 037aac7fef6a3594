#include "cmd/check/pointer_words.h"

#include "cmd/types/field.h"

namespace cudatap::check {
namespace {

using run_file::ByteUse;
using run_file::kAddressSize;
using types::Variable;

bool is_in_array(const run::Type& type, uint32_t at) {
  return type.kind == run::TypeKind::array ||
         std::ranges::any_of(type.members, [at](const run::Member& member) {
           return at - member.offset < member.type->size &&
                  is_in_array(*member.type, at - member.offset);
         });
}

// The least of its bytes'.
ByteUse::Way way_of_word(const run_file::VariableUse& use, uint32_t at) {
  ByteUse::Way way = ByteUse::Way::direct;
  for (uint32_t i = 0; i < kAddressSize; ++i) way = std::min(way, use.of(at + i).way);
  return way;
}

// An index into the constants may reach any of them, but mostly stays within one table.
void add_words(const Variable& variable, uint32_t index, const run_file::VariableUse& use,
               bool is_constant, std::vector<PointerWord>& words) {
  const uint32_t first = (kAddressSize - variable.offset % kAddressSize) % kAddressSize;
  for (uint32_t at = first; at + kAddressSize <= variable.size; at += kAddressSize) {
    if (!variable.may_point_at(at)) continue;
    const ByteUse::Way way = way_of_word(use, at);
    if (way < ByteUse::Way::indirect) continue;
    PointerWord word{variable.offset + at, index, Trust::possible,
                     variable.word_kind(at) == types::WordKind::pointer,
                     way == ByteUse::Way::direct};
    const bool is_meant = word.is_typed || variable.size == kAddressSize;
    if (word.is_named) {
      word.trust = is_meant ? Trust::sure : Trust::likely;
    } else if (is_meant && !is_constant && !is_in_array(*variable.type, at)) {
      word.trust = Trust::sure;
    }
    words.push_back(word);
  }
}

// Empty where it has none.
std::string type_name_at(const std::vector<Variable>& variables, uint32_t at) {
  for (const Variable& variable : variables) {
    if (at - variable.offset >= variable.size) continue;
    const auto scalar = types::scalar_with_bit(variable, uint64_t{at - variable.offset} * 8);
    return scalar && scalar->type != nullptr ? scalar->type->name : "";
  }
  return "";
}

// Whether some word counts the allocation's elements, of any usual size.
bool has_length_of(const run_file::Bank& bank, uint64_t size) {
  constexpr uint64_t kLargestElement = 16;
  for (size_t at = 0; at + sizeof(uint32_t) <= bank.bytes.size(); at += sizeof(uint32_t)) {
    uint32_t count = 0;
    std::memcpy(&count, &bank.bytes[at], sizeof count);
    for (uint64_t element = 1; element <= kLargestElement; element *= 2) {
      if (count * element == size) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<PointerWord> argument_words(const types::TypedRun& typed, run::Id kernel,
                                        const run_file::ParameterUse& use) {
  std::vector<PointerWord> words;
  const std::vector<Variable>& arguments = typed.arguments(kernel);
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    add_words(arguments[i], i, use.of({arguments[i].offset, arguments[i].size}), false, words);
  }
  return words;
}

std::vector<PointerWord> constant_words(const types::TypedRun& typed, run::Id kernel) {
  const run::Kernel& code = typed.run().kernels[kernel];
  const BankReads* reads =
      code.banks && code.banks->constant_reads ? &*code.banks->constant_reads : nullptr;
  std::vector<PointerWord> words;
  const std::vector<Variable>& constants = typed.constants(code.module);
  for (uint32_t i = 0; i < constants.size(); ++i) {
    const Variable& constant = constants[i];
    const run_file::VariableUse use{constant.bank_offset ? reads : nullptr,
                                    {constant.bank_offset.value_or(0), constant.size}};
    add_words(constant, i, use, true, words);
  }
  return words;
}

bool is_past_count(const Variable& variable, const run_file::Bank& bank,
                   std::span<const PointerWord> words, const PointerWord& word) {
  constexpr ptrdiff_t kFewestSlots = 3;
  constexpr ptrdiff_t kMostSlots = 256;
  if (variable.is_typed() && !is_in_array(*variable.type, word.at - variable.offset)) return false;
  const auto is_slot = [&](const PointerWord& other) {
    const uint64_t value = bank.word_at(other.at);
    return other.variable == word.variable && other.is_named == word.is_named &&
           (value == 0 || value > UINT32_MAX);
  };
  const auto adjoins = [&](const PointerWord* left) {
    return left[0].at + kAddressSize == left[1].at && is_slot(left[0]) && is_slot(left[1]);
  };
  const PointerWord* first = &word;
  const PointerWord* last = &word;
  while (first != &words.front() && &word - first < kMostSlots && adjoins(first - 1)) --first;
  while (last != &words.back() && last - &word < kMostSlots && adjoins(last)) ++last;
  if (last - first + 1 < kFewestSlots) return false;
  return std::ranges::any_of(std::array{first->at - kAddressSize, last->at + kAddressSize},
                             [&](uint32_t at) {
                               uint32_t count = 0;
                               if (at - variable.offset > variable.size - sizeof count)
                                 return false;
                               std::memcpy(&count, &bank.bytes[at], sizeof count);
                               return count != 0 && count <= &word - first;
                             });
}

bool is_end_of_range(const run_file::Run& run, const std::vector<Variable>& variables,
                     const run_file::Bank& bank, const PointerWord& word, run::Id before) {
  const run_file::Pointer* begin =
      word.at >= kAddressSize ? bank.pointer_at(word.at - kAddressSize) : nullptr;
  return begin != nullptr && begin->allocation == before &&
         type_name_at(variables, begin->at) == type_name_at(variables, word.at) &&
         !has_length_of(bank, run.allocations[before].size);
}

}  // namespace cudatap::check
