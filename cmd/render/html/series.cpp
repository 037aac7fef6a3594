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

void place(const types::Value& value, const Field& field, Series& series, Series::Point& point) {
  const Bytes bytes = value.bytes().subspan(field.at, field.size);
  const TypeKind kind = field.type != nullptr ? field.type->kind : TypeKind::opaque;
  const run_file::Pointer* pointer =
      field.size == kAddressSize ? value.variable.pointer_at(*value.bank, field.at) : nullptr;
  if (const std::optional<double> real = types::real_value(kind, bytes)) {
    point.height = *real;
  } else if (pointer != nullptr) {
    const auto offset = static_cast<double>(
        value.run.offset_in(pointer->allocation, value.bank->word_at(pointer->at)));
    const auto size = static_cast<double>(value.run.allocations[pointer->allocation].size);
    point.is_pointer = true;
    point.height =
        pointer->allocation + kHeightOfAllocation * offset / std::max({size, offset, 1.0});
  } else if (field.role != Field::Role::descriptor) {
    const __int128_t integer = integer_in(field, bytes);
    if (!series.origin) series.origin = integer;
    point.height = distance(*series.origin, integer);
    if (series.is_untyped && field.size >= types::kWordSize) {
      const TypeKind as = field.size == kAddressSize ? TypeKind::float64 : TypeKind::float32;
      point.as_real = types::real_value(as, bytes).value_or(NAN);
    }
  }
}

// Of several points for one launch, the last stays.
void put_point(Series& series, Series::Point point) {
  std::vector<Series::Point>& points = series.points;
  if (!points.empty() && points.back().from == point.from) points.pop_back();
  if (point.text != (points.empty() ? "" : points.back().text)) points.push_back(std::move(point));
}

}  // namespace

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
      while (at + types::kWordSize < variable_.size && has_changed(bank, at + types::kWordSize)) {
        at += types::kWordSize;
      }
      update(launch, bank, first, at + types::kWordSize + reach - first);
    }
  }
  last_ = bank;
}

void VariableSeries::add_gap(uint32_t launch) {
  if (!last_) return;
  for (auto& entry : all_) put_point(entry.second, {launch});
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
  if (last_) {
    for (const Field& field :
         fields_in({run_, variable_, &*last_}, at, size, types::Grain::scalars)) {
      if (field.type == nullptr && field.role != Field::Role::padding) {
        put_point(series_of(field), {launch});
      }
    }
  }
  const types::Value value{run_, variable_, &bank};
  for (const Field& field : fields_in(value, at, size, types::Grain::scalars)) {
    if (field.role == Field::Role::padding) continue;
    Series& series = series_of(field);
    Series::Point point{launch, types::format_field(value, field)};
    place(value, field, series, point);
    put_point(series, std::move(point));
  }
}

Series& VariableSeries::series_of(const Field& field) {
  const auto [entry, is_new] = all_.try_emplace({field.at, field.size, field.path});
  if (is_new) entry->second = {field.path, field.role == Field::Role::untyped};
  return entry->second;
}

}  // namespace cudatap::render::html
