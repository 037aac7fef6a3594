#include "cmd/diff/side.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <utility>

#include "cmd/diff/configuration.h"
#include "cmd/diff/leftovers.h"
#include "cmd/diff/mix.h"
#include "cmd/run_file/graphs.h"
#include "cmd/types/field.h"

namespace cudatap::diff {
namespace {

using run_file::kAddressSize;
using types::kWordSize;

// The parts of a sketch. The arguments are spread over the rest, in order.
constexpr size_t kConfigurationPart = 0;
constexpr size_t kConstantsPart = 1;
constexpr size_t kFirstArgumentPart = 2;
constexpr size_t kParts = 8;

uint64_t attributes_key(const Side& side, const run_file::LaunchDetails& details) {
  uint64_t sum = 0;
  for (const run::Attribute& attribute : details.attributes) {
    if (!side.compares(attribute)) continue;
    uint64_t key = mix(0, attribute.id);
    for (const auto& field : attribute.fields)
      key = mix(key, std::bit_cast<uint64_t>(field.second));
    sum += key;
  }
  return sum;
}

using ByteRanges = std::vector<run_file::ByteRange>;

ByteRanges intersection_of(const ByteRanges& a, const ByteRanges& b) {
  ByteRanges common;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    const run_file::ByteRange both{std::max(x->begin, y->begin), std::min(x->end, y->end)};
    if (both.begin < both.end) common.push_back(both);
    ++(x->end < y->end ? x : y);
  }
  return common;
}

// Both runs must leave out the same bytes, or equal launches of rebuilt code would get other keys.
std::vector<ByteRanges> never_read_by_namesakes(const types::TypedRun& own,
                                                const types::TypedRun& other) {
  std::map<std::string_view, ByteRanges> by_name;
  for (const types::TypedRun* typed : {&own, &other}) {
    for (const run::Kernel& kernel : typed->run().kernels) {
      const run_file::ParameterUse use(kernel);
      const auto [entry, is_new] =
          by_name.try_emplace(typed->kernel_name(kernel.id), use.never_read());
      if (!is_new) entry->second = intersection_of(entry->second, use.never_read());
    }
  }
  std::vector<ByteRanges> all;
  for (const run::Kernel& kernel : own.run().kernels) {
    all.push_back(by_name[own.kernel_name(kernel.id)]);
  }
  return all;
}

}  // namespace

Side::Side(const types::TypedRun& typed, const types::TypedRun& other, const Options& options)
    : typed_(typed),
      options_(options),
      variables_(typed, other),
      neighbours_(typed.run()),
      parameter_uses_(run().kernels.begin(), run().kernels.end()),
      never_read_(never_read_by_namesakes(typed, other)) {
  compares_streams_ = !run_file::differ_in_use_of_graphs(run(), other.run());
  if (PoolFlow::uses_cupy(run()) && PoolFlow::uses_cupy(other.run())) pool_flow_ = PoolFlow(run());
  for (const run::Gap& gap : run().end.gaps) {
    cut_short_ = cut_short_ || (gap.kind != "graph" && gap.kind != "missed");
  }
  for (const run::Kernel& kernel : run().kernels) {
    kernel_keys_.push_back(key_of(typed.kernel_name(kernel.id)));
  }
  for (const auto& details : run().details)
    attribute_keys_.push_back(attributes_key(*this, details));

  // A value is hashed once, however often its pointers change their allocations.
  std::map<std::pair<Id, const std::byte*>, uint64_t> hashed;
  constants_keys_.resize(run().constant_banks.size());
  content_keys_.reserve(run().launches.size());
  for (const run_file::Launch& launch : run().launches) {
    if (launch.constants != kNoId && constants_keys_[launch.constants] == 0) {
      const run_file::Bank& bank = run().constant_banks[launch.constants];
      const Id module = run().module_of(launch).id;
      uint64_t& key = hashed[{module, bank.bytes.data()}];
      if (key == 0) key = constants_key(module, bank);
      constants_keys_[launch.constants] = key;
    }
    content_keys_.push_back(token(static_cast<uint32_t>(content_keys_.size()), {}).exact);
  }
}

bool Side::compares(const run::Attribute& attribute) const {
  return is_compared(attribute) && (compares_streams_ || !orders_launches(attribute));
}

uint64_t Side::configuration_key(const run_file::Launch& launch) const {
  uint64_t key = attribute_keys_[launch.details];
  for (size_t i = 0; i < 3; ++i) key = mix(key, uint64_t{launch.grid[i]} << 32 | launch.block[i]);
  key = mix(key,
            uint64_t{launch.shared} << 8 | (is_cooperative(run(), launch) ? 0x80 : 0) |
                (compares_streams_ ? static_cast<uint64_t>(run().streams[launch.stream].kind) : 0));
  key = mix(key, run().context_of(launch).device.value_or(-1));
  return mix(key, launch.result.value_or(0));
}

uint64_t Side::address_key(uint64_t address, const run_file::Pointer* pointer) const {
  if (pointer == nullptr) return address == 0 ? 0 : 1;
  // The end of one allocation may be the start of the next, so both get one key.
  const uint64_t offset = run().offset_in(pointer->allocation, address);
  return mix(2, offset == run().allocations[pointer->allocation].size ? 0 : offset);
}

// For a word of the arguments that lies in no allocation. Empty where it is just a number.
std::optional<uint64_t> Side::stray_key(const run_file::Launch& launch, uint64_t word,
                                        bool is_address) const {
  if (neighbours_.may_have_any(word)) {
    if (const auto neighbour = neighbours_.close_to(launch, word)) {
      return mix(2, static_cast<uint64_t>(neighbour->distance));
    }
  }
  if (!is_address) {
    return looks_stale(host_memory_of(run(), launch), word)
               ? std::optional(address_key(word, nullptr))
               : std::nullopt;
  }
  return is_near_null(word) ? mix(3, word) : address_key(word, nullptr);
}

uint64_t Side::constants_key(Id module, const run_file::Bank& bank) const {
  uint64_t sum = 1;
  for (const types::Variable& symbol : variables_.constants[module]) {
    const Bytes bytes = symbol.bytes_in(bank);
    ByteBuffer masked(bytes.begin(), bytes.end());
    for (uint32_t at = 0; symbol.has_padding() && at < symbol.size; ++at) {
      masked[at] &= std::byte{symbol.data_bits(at)};
    }
    const auto mask = [&](uint32_t at) {
      if (!symbol.may_point_at(at)) return;
      const uint64_t key =
          address_key(bank.word_at(symbol.offset + at), symbol.pointer_at(bank, at));
      std::memcpy(&masked[at], &key, sizeof key);
    };
    for (const run_file::Pointer& pointer : symbol.words_in_allocations(bank))
      mask(pointer.at - symbol.offset);
    for (const uint32_t at : symbol.address_offsets()) mask(at);
    sum += mix(key_of(symbol.name), hash_of(masked).low);
  }
  return sum;
}

// The parameters, with zeros where they do not count. The bytes may then be in `room`.
run_file::Bank Side::read_part_of(const run_file::Launch& launch, std::span<const uint8_t> skipped,
                                  ByteBuffer& room) const {
  const run_file::Bank bank = launch.params();
  ByteRanges unused;
  parameter_uses_[launch.kernel].find_unused_slots(launch, unused);
  if (skipped.empty() && unused.empty() && never_read_[launch.kernel].empty()) return bank;
  room.assign(bank.bytes.begin(), bank.bytes.end());
  for (const ByteRanges* ranges : {&std::as_const(unused), &never_read_[launch.kernel]}) {
    for (const auto [begin, end] : *ranges) {
      std::fill(room.begin() + begin, room.begin() + end, std::byte{});
    }
  }
  for (size_t at = 0; at < std::min(skipped.size(), room.size()); ++at) {
    if (skipped[at] != 0) room[at] = std::byte{};
  }
  return {room, bank.pointers};
}

Token Side::token(uint32_t index, std::span<const uint64_t> labels,
                  std::span<const uint8_t> skipped) const {
  const run_file::Launch& subject = launch(index);
  ByteBuffer room;
  const run_file::Bank bank = read_part_of(subject, skipped, room);
  const std::vector<types::Variable>& arguments = variables_.arguments[subject.kernel];
  std::array<uint64_t, kParts> parts{};
  parts[kConfigurationPart] = configuration_key(subject);
  if (subject.constants != kNoId) parts[kConstantsPart] = constants_keys_[subject.constants];

  // Few arguments get a part each. Otherwise a part is a stretch of the bank, so that noise in one
  // corner of a large struct does not hide a counter in another.
  constexpr size_t kArgumentParts = kParts - kFirstArgumentPart;
  const bool part_each =
      arguments.size() <= kArgumentParts && bank.bytes.size() <= kArgumentParts * kAddressSize;
  const auto part_size = static_cast<uint32_t>(bank.bytes.size() / kArgumentParts + 1);
  auto pointer = bank.pointers.begin();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const types::Variable& argument = arguments[i];
    for (uint32_t at = 0; at < argument.size;) {
      const uint32_t place = argument.offset + at;
      uint64_t& part = parts[kFirstArgumentPart + (part_each ? i : place / part_size)];
      while (pointer != bank.pointers.end() && pointer->at < place) ++pointer;
      // What is left of a pointer that is not read, or only in part, is a number.
      const bool points = pointer != bank.pointers.end() && pointer->at == place &&
                          bank.word_at(place) == subject.params().word_at(place);
      std::optional<uint64_t> key;
      const bool may_move = points && pool_flow_.may_move(*pointer);
      if (may_move && argument.may_point_at(at)) {
        key = bank.word_at(place) % PoolFlow::kBlockAlignment;
      } else if (argument.may_point_at(at)) {
        key = points ? address_key(bank.word_at(place), &*pointer)
                     : stray_key(subject, bank.word_at(place), argument.holds_address_at(at));
      }
      if (key) {
        part = mix(part, *key);
        if (points && !may_move && !labels.empty()) part = mix(part, labels[pointer->allocation]);
        at += kAddressSize;
        continue;
      }
      // Up to the next word of the bank, so that no pointer is stepped over.
      const uint32_t size = std::min(kWordSize - place % kWordSize, argument.size - at);
      uint32_t word = 0;
      std::memcpy(&word, &bank.bytes[place], size);
      for (uint32_t k = 0; argument.has_padding() && k < size; ++k) {
        word &= ~((argument.data_bits(at + k) ^ 0xffU) << 8 * k);
      }
      part = mix(part, word);
      at += size;
    }
  }
  Token token{.exact = kernel_key(subject), .kernel = kernel_key(subject)};
  for (const uint64_t part : parts) {
    token.exact = mix(token.exact, part);
    token.sketch = token.sketch << 8 | part >> 56;
  }
  return token;
}

}  // namespace cudatap::diff
