#include "cmd/run_file/constant_resolver.h"

#include <algorithm>

#include "common/base/error.h"

namespace cudatap::run_file {
namespace {

// A program that sets new constants for every launch would otherwise fill the memory.
constexpr size_t kValuesRemembered = 4096;

}  // namespace

std::vector<ConstantResolver::Word> ConstantResolver::candidates_in(const run::Module& module,
                                                                    Bytes bytes) {
  const Bank bank{bytes, {}};
  std::vector<Word> words;
  for (const run::ConstantSymbol& symbol : module.constants) {
    const uint64_t end = uint64_t{symbol.offset} + symbol.size;
    if (end > bytes.size()) {
      throw Error("the launch's constants have " + std::to_string(bytes.size()) +
                  " bytes, but its module's symbols need " + std::to_string(end));
    }
    const uint32_t first = (symbol.offset + kAddressSize - 1) / kAddressSize * kAddressSize;
    for (uint32_t at = first; at + kAddressSize <= end; at += kAddressSize) {
      if (bank.word_at(at) != 0) words.push_back({bank.word_at(at), at});
    }
  }
  std::ranges::sort(words, {}, &Word::value);
  return words;
}

std::vector<uint32_t> ConstantResolver::places_touched(const Seen& seen,
                                                       const AddressSpace& space) {
  std::vector<uint32_t> places;
  const auto news = space.history().subspan(seen.history);
  bool everything = seen.bank == kNoId || news.size() > seen.candidates.size();
  for (size_t i = 0; i < news.size() && !everything; ++i) {
    auto word = std::ranges::lower_bound(seen.candidates, news[i].start, {}, &Word::value);
    for (; word != seen.candidates.end() && word->value <= news[i].end; ++word) {
      places.push_back(word->at);
    }
    everything = places.size() > seen.candidates.size();
  }
  if (everything) {
    places.clear();
    for (const Word& word : seen.candidates) places.push_back(word.at);
  }
  return places;
}

Id ConstantResolver::resolve(Run& run, const run::Module& module, const run::Constants& value,
                             const AddressSpace& space) {
  if (seen_.size() > kValuesRemembered) seen_.clear();
  Seen& seen = seen_[uint64_t{module.id} << 32 | value.id];
  const bool first = seen.bank == kNoId;
  if (first) seen.candidates = candidates_in(module, value.bytes);
  std::vector<uint32_t> places = places_touched(seen, space);
  seen.history = space.history().size();
  if (!first && places.empty()) return seen.bank;

  const Bank before = first ? Bank{value.bytes, {}} : run.constant_banks[seen.bank];
  for (const Pointer& pointer : before.pointers) places.push_back(pointer.at);
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  std::vector<Pointer> pointers;
  for (const uint32_t at : places) {
    if (const auto pointer = space.resolve(before.word_at(at), at)) pointers.push_back(*pointer);
  }
  if (first || !std::ranges::equal(pointers, before.pointers)) {
    seen.bank = static_cast<Id>(run.constant_banks.size());
    run.constant_banks.push_back({value.bytes, run.arena.copy<Pointer>(pointers)});
  }
  return seen.bank;
}

}  // namespace cudatap::run_file
