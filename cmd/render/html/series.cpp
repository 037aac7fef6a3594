#include "cmd/render/html/series.h"

#include <algorithm>
#include <cstring>

#include "cmd/types/scalar.h"
#include "cmd/types/value.h"

namespace cudatap::render::html {
namespace {

using run::TypeKind;
using run_file::kAddressSize;
using types::Field;

// The share of the way to the next allocation that a pointer to the end of one goes.
constexpr double kHeightOfAllocation = 0.75;

// Changes that lie so close are cheaper to read in one go.
constexpr uint32_t kJoinedWithin = 64;

__int128_t integer_in(const Field& field, Bytes bytes) {
  const TypeKind kind = field.type == nullptr ? TypeKind::signed_integer
                        : field.type->element ? field.type->element->kind
                                              : field.type->kind;
  __uint128_t bits = 0;
  const size_t size = std::min(bytes.size(), sizeof bits);
  std::memcpy(&bits, bytes.data(), size);
  const size_t spare = 128 - (field.bit_size != 0 ? field.bit_size : 8 * size);
  bits = bits >> field.bit_offset << spare;
  return kind == TypeKind::signed_integer || kind == TypeKind::character
             ? static_cast<__int128_t>(bits) >> spare
             : static_cast<__int128_t>(bits >> spare);
}

// Exact before it is rounded, also where the difference overflows.
double distance(__int128_t from, __int128_t to) {
  const auto low = static_cast<__uint128_t>(std::min(from, to));
  const auto apart = static_cast<double>(static_cast<__uint128_t>(std::max(from, to)) - low);
  return to < from ? -apart : apart;
}

void place(const types::Value& value, const Field& field, Series& series,
           Series::Reading& reading) {
  const Bytes bytes = value.bytes().subspan(field.at, field.size);
  const TypeKind kind = field.type != nullptr ? field.type->kind : TypeKind::opaque;
  const run_file::Pointer* pointer =
      field.size == kAddressSize ? value.variable.pointer_at(*value.bank, field.at) : nullptr;
  if (const std::optional<double> real = types::real_value(kind, bytes)) {
    reading.height = *real;
  } else if (pointer != nullptr) {
    const auto offset = static_cast<double>(
        value.run.offset_in(pointer->allocation, value.bank->word_at(pointer->at)));
    const auto size = static_cast<double>(value.run.allocations[pointer->allocation].size);
    reading.is_pointer = true;
    reading.height =
        pointer->allocation + kHeightOfAllocation * offset / std::max({size, offset, 1.0});
  } else if (field.role != Field::Role::descriptor) {
    const __int128_t integer = integer_in(field, bytes);
    if (!series.origin) series.origin = integer;
    reading.height = distance(*series.origin, integer);
    if (field.role == Field::Role::untyped && field.size >= types::kWordSize) {
      const TypeKind as = field.size == kAddressSize ? TypeKind::float64 : TypeKind::float32;
      reading.as_real = types::real_value(as, bytes).value_or(NAN);
    }
  }
}

}  // namespace

void Series::change(uint32_t launch, uint32_t reading) {
  if (!changes.empty() && changes.back().from == launch) changes.pop_back();
  if (reading != (changes.empty() ? kAbsent : changes.back().reading)) {
    changes.push_back({launch, reading});
  }
}

void VariableSeries::add(uint32_t launch, const run_file::Bank& bank) {
  if (!last_) {
    update(launch, bank, 0, variable_.size);
  } else if (last_->bytes.data() != bank.bytes.data() ||
             last_->pointers.data() != bank.pointers.data()) {
    // How a word is cut and read depends on its neighbours.
    const uint32_t reach = kAddressSize + (run_.tensor_maps.empty() ? 0 : run::TensorMap::kSize);
    for (uint32_t at = 0; at < variable_.size; at += types::kWordSize) {
      if (!has_changed(bank, at)) continue;
      const uint32_t first = at - std::min(at, reach);
      for (uint32_t next = at; next < std::min(variable_.size, at + kJoinedWithin);
           next += types::kWordSize) {
        if (has_changed(bank, next)) at = next;
      }
      update(launch, bank, first, at + types::kWordSize + reach - first);
    }
  }
  last_ = bank;
}

void VariableSeries::add_gap(uint32_t launch) {
  if (!last_) return;
  for (auto& entry : all_) entry.second.change(launch, Series::kAbsent);
  last_.reset();
}

bool VariableSeries::has_changed(const run_file::Bank& bank, uint32_t at) const {
  const size_t size = std::min(types::kWordSize, variable_.size - at);
  if (std::memcmp(&variable_.bytes_in(bank)[at], &variable_.bytes_in(*last_)[at], size) != 0) {
    return true;
  }
  // One address may lie in another allocation by now.
  const run_file::Pointer* now = variable_.pointer_at(bank, at);
  const run_file::Pointer* before = variable_.pointer_at(*last_, at);
  return now != nullptr && before != nullptr ? *now != *before : now != before;
}

void VariableSeries::update(uint32_t launch, const run_file::Bank& bank, uint32_t at,
                            uint32_t size) {
  // The words that were here may be cut otherwise now.
  for (auto old = all_.lower_bound({at - std::min<uint32_t>(at, run::TensorMap::kSize)});
       old != all_.end() && old->first.at < at + size; ++old) {
    if (old->second.role != Field::Role::value && old->first.at + old->first.size > at) {
      old->second.change(launch, Series::kAbsent);
    }
  }
  const types::Value value{run_, variable_, &bank};
  for (const Field& field : fields_in(value, at, size, types::Grain::scalars)) {
    if (field.role == Field::Role::padding) continue;
    Series& series = all_[{field.at, field.size, field.path}];
    series.role = field.role;
    const auto [known, is_new] = series.reading_of_text.try_emplace(
        types::format_field(value, field), static_cast<uint32_t>(series.readings.size()));
    if (is_new)
      place(value, field, series, series.readings.emplace_back(Series::Reading{known->first}));
    series.change(launch, known->second);
  }
}

}  // namespace cudatap::render::html
