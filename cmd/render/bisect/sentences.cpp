#include "cmd/render/bisect/sentences.h"

#include <fmt/core.h>

#include "cmd/divergence/numbers.h"
#include "cmd/types/scalar.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using divergence::Account;
using divergence::kBad;
using divergence::kGood;
using divergence::kSideNames;
using divergence::kSides;
using divergence::Parting;
using divergence::PartingKind;
using divergence::Side;
using divergence::Work;

std::string both_values(const Parting& parting) {
  return in_each(number_text(*parting.builds[kGood].value),
                 number_text(*parting.builds[kBad].value));
}

std::string with_distance(const Parting& parting) {
  constexpr uint64_t kWorthSaying = 1024;
  const bool is_near = parting.ulps && *parting.ulps <= kWorthSaying;
  return both_values(parting) +
         (is_near ? fmt::format(", {} ULP apart", grouped(*parting.ulps)) : "");
}

std::string fusion_text(const Parting& parting) {
  const bool in_good = parting.builds[kGood].is_fused;
  const std::string how =
      in_good == parting.builds[kBad].is_fused
          ? "each build fuses another multiplication with this addition"
          : fmt::format(
                "{} fuses a multiplication with this addition, and {} rounds the product first",
                kSideNames[in_good ? kGood : kBad], kSideNames[in_good ? kBad : kGood]);
  return fmt::format("rounding: {}. The host gets both results that way: {}", how,
                     with_distance(parting));
}

std::string carry_text(const Parting& parting) {
  const auto carry = [&parting](Side side) {
    const std::optional<bool>& flag = parting.builds[side].carry;
    return std::string(flag ? (*flag ? "1" : "0") : "none");
  };
  std::string text = fmt::format("another carry: the same operands, but the carry in is {}",
                                 in_each(carry(kGood), carry(kBad)));
  const auto& good = parting.builds[kGood].carry_from;
  const auto& bad = parting.builds[kBad].carry_from;
  if (good && bad) text += ". It was set at " + in_each(place_text(*good), place_text(*bad));
  return text;
}

std::string branch_text(const Parting& parting) {
  std::string ways;
  for (const Side side : kSides) {
    const Account& account = parting.builds[side];
    if (!account.then) continue;
    ways += fmt::format("{}only {} goes on to {}", ways.empty() ? "" : ", and ", kSideNames[side],
                        line_text(*account.then));
    if (!account.place) ways += ", and it makes no test on this line";
  }
  if (ways.empty()) ways = "both test the same value, and it lies between their two thresholds";
  return "another branch: " + ways;
}

std::string trips_text(const Parting& parting) {
  const Account& good = parting.builds[kGood];
  const Account& bad = parting.builds[kBad];
  const auto& line = good.count > bad.count ? good.then : bad.then;
  const Side longer = good.count > bad.count ? kGood : kBad;
  if (parting.work == Work::constant) {
    return fmt::format(
        "another trip count: {} makes {}, and {} tests the bound once and takes a constant",
        kSideNames[longer], count_of(*parting.builds[longer].count, "trip"),
        kSideNames[divergence::other(longer)]);
  }
  if (parting.work == Work::early_value) {
    return fmt::format(
        "another trip count: {} makes {}, and {} has the value that there is after {}",
        kSideNames[longer], count_of(*parting.builds[longer].count, "trip"),
        kSideNames[divergence::other(longer)], grouped(*std::min(good.count, bad.count)));
  }
  const std::string counts =
      in_each(count_of(*good.count, parting.work == Work::arithmetic ? "result" : "element"),
              grouped(*bad.count));
  const char* verb = parting.work == Work::loads ? "loads" : "stores";
  return fmt::format("another trip count: {} {} {}", line ? line_text(*line) : "the thread",
                     parting.work == Work::arithmetic ? "computes" : verb, counts);
}

std::string address_text(const Parting& parting) {
  const uint64_t good = *parting.builds[kGood].address;
  const uint64_t bad = *parting.builds[kBad].address;
  return fmt::format(
      "another address: it {} {}, {} {}", parting.work == Work::loads ? "loads from" : "stores to",
      in_each(fmt::format("{:#x}", good), fmt::format("{:#x}", bad)),
      count_of(std::max(good, bad) - std::min(good, bad), "byte"), bad > good ? "higher" : "lower");
}

}  // namespace

std::string in_each(const std::string& good, const std::string& bad) {
  return fmt::format("{} in good and {} in bad", good, bad);
}

std::string number_text(const divergence::Number& number) {
  const Bytes bytes = bytes_of(number.bits).first(number.size);
  if (number.kind == run::TypeKind::boolean) return number.bits != 0 ? "true" : "false";
  if (number.kind == run::TypeKind::pointer) return fmt::format("{:#x}", number.bits);
  if (divergence::is_real(number.kind)) {
    const size_t size = divergence::size_of_real(number.kind);
    if (size == number.size || (size < number.size && number.bits >> 8 * size == 0)) {
      return types::format_scalar(number.kind, bytes.first(size));
    }
    if (2 * size == number.size) {
      return fmt::format("{{{}, {}}}", types::format_scalar(number.kind, bytes.first(size)),
                         types::format_scalar(number.kind, bytes.last(size)));
    }
  }
  // Large integers are mostly limbs, hashes and addresses, which read better by their bits.
  constexpr uint64_t kSmall = 1'000'000;
  const uint64_t magnitude =
      number.size == 8 ? -number.bits : (1ULL << 8 * number.size) - number.bits;
  if (number.bits < kSmall && number.size >= 4) return std::to_string(number.bits);
  if (number.kind == run::TypeKind::signed_integer && (magnitude < kSmall || number.size < 4)) {
    return types::format_scalar(number.kind, bytes);
  }
  return fmt::format("{:#0{}x}", number.bits, 2 + 2 * number.size);
}

std::string number_with_bits(const divergence::Number& number) {
  if (!divergence::is_real(number.kind)) return number_text(number);
  return fmt::format("{} ({:#0{}x})", number_text(number), number.bits, 2 + 2 * number.size);
}

std::string line_text(const sass::SourceLine& line) {
  return fmt::format("{}:{}", traces::file_name_of(line), line.line);
}

std::string place_text(const divergence::Place& place) {
  if (place.line.line != 0) return line_text(place.line);
  return fmt::format("offset {:#06x}{}", place.offset,
                     place.function.empty() ? "" : " of " + place.function);
}

std::string thread_text(const traces::Thread& thread) {
  return fmt::format("block {},{},{} thread {},{},{}", thread.block[0], thread.block[1],
                     thread.block[2], thread.thread[0], thread.thread[1], thread.thread[2]);
}

std::string parting_text(const Parting& parting) {
  // Of a parting that only one build has a place for.
  const Side acting = parting.leading;
  switch (parting.kind) {
    case PartingKind::fused:
      return fusion_text(parting);
    case PartingKind::rounding:
      return "as small as rounding or an approximation: other instructions give " +
             with_distance(parting);
    case PartingKind::carry:
      return carry_text(parting);
    case PartingKind::constant:
      return "another constant: " + with_distance(parting);
    case PartingKind::operand:
      return "another operand: " + with_distance(parting);
    case PartingKind::computation:
      return "another result: " + with_distance(parting);
    case PartingKind::overflow:
      return fmt::format(
          "an overflow: {} cuts this product to 32 bits, {}, and {} keeps its high word",
          kSideNames[acting], number_text(*parting.builds[acting].value),
          kSideNames[divergence::other(acting)]);
    case PartingKind::extra:
      return fmt::format("an extra step: {} makes {} of {}, which {} takes as it is",
                         kSideNames[acting], number_text(*parting.builds[acting].value),
                         number_text(*parting.builds[divergence::other(acting)].value),
                         kSideNames[divergence::other(acting)]);
    case PartingKind::branch:
      return branch_text(parting);
    case PartingKind::trips:
      return trips_text(parting);
    case PartingKind::address:
      return address_text(parting);
    case PartingKind::access:
      return fmt::format("only in {} does this thread {} {:#x}", kSideNames[acting],
                         parting.work == Work::loads ? "load from" : "store to",
                         *parting.builds[acting].address);
    case PartingKind::handed:
      break;
  }
  return fmt::format("{} {}", parting.work == Work::loads ? "it loads" : "a shuffle gives it",
                     with_distance(parting));
}

}  // namespace cudatap::render
