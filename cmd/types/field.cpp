#include "cmd/types/field.h"

#include <fmt/core.h>

#include "cmd/types/descriptor.h"
#include "cmd/types/members.h"
#include "cmd/types/scalar.h"
#include "common/base/decimal_or_hex.h"
#include "common/base/error.h"

namespace cudatap::types {
namespace {

using run_file::kAddressSize;

constexpr size_t kScalarsInRow = 8;
// A longer array of structs gets one row for each, so that equal ones can fold.
constexpr uint32_t kStructsTakenApart = 16;

bool is_scalar(const Type& type) {
  return !type.has_members() && type.kind != TypeKind::array && type.kind != TypeKind::opaque;
}

bool fits_a_row(const Type& type, bool is_element) {
  if (type.kind == TypeKind::array) return is_scalar(*type.element);
  if (type.kind != TypeKind::structure || type.members.size() > kScalarsInRow) return false;
  return std::ranges::all_of(type.members, [&](const run::Member& member) {
    const bool is_coordinate =
        member.name.size() == 1 && member.name[0] >= 'w' && member.type->kind != TypeKind::pointer;
    return is_scalar(*member.type) && (is_element || is_coordinate);
  });
}

std::string offset_path(uint32_t offset) {
  return fmt::format("+{:#x}", offset);
}

class Walk {
 public:
  Walk(const Value& value, uint32_t from, uint64_t to, Grain grain)
      : value_(value),
        from_(from),
        to_(std::min<uint64_t>(to, value.variable.size)),
        grain_(grain) {}

  void visit(Field field, bool is_element) {
    if (field.size == 0 || field.at >= to_ || field.at + field.size <= from_) return;
    const Type& type = *field.type;
    if (type.kind == TypeKind::opaque) {
      add_words(field);
    } else if (is_scalar(type) || (grain_ == Grain::rows && fits_a_row(type, is_element))) {
      fields_.push_back(std::move(field));
    } else if (type.kind == TypeKind::array) {
      const uint32_t step = type.element->size;
      const bool stay_whole = grain_ == Grain::rows && type.element->has_members() &&
                              type.size / step > kStructsTakenApart;
      for (uint32_t i = (std::max(from_, field.at) - field.at) / step;
           i < type.size / step && field.at + i * step < to_; ++i) {
        Field element{Field::Role::value, fmt::format("{}[{}]", field.path, i), type.element.get(),
                      field.at + i * step, step};
        if (stay_whole) {
          fields_.push_back(std::move(element));
        } else {
          visit(std::move(element), true);
        }
      }
    } else {
      for (Field& member : named_members(type)) {
        member.path.insert(0, field.path);
        member.at += field.at;
        visit(std::move(member), false);
      }
    }
  }

  // Each stretch of padding goes before the first field that lies past it.
  void add_padding() {
    const Variable& variable = value_.variable;
    if (!variable.has_padding() || from_ >= to_) return;
    std::vector<Field> merged;
    uint32_t at = from_;
    while (at > 0 && variable.data_bits(at) == 0 && variable.data_bits(at - 1) == 0) --at;
    const auto add_up_to = [&](uint32_t limit) {
      while (at < std::min<uint64_t>(limit, to_)) {
        uint32_t end = at;
        while (end < limit && variable.data_bits(end) == 0) ++end;
        if (end > at)
          merged.push_back({Field::Role::padding, offset_path(at), nullptr, at, end - at});
        at = std::max(end, at + 1);
      }
    };
    for (Field& field : fields_) {
      add_up_to(field.at);
      at = std::max(at, field.at + field.size);
      merged.push_back(std::move(field));
    }
    add_up_to(variable.size);
    fields_ = std::move(merged);
  }

  std::vector<Field> take() { return std::move(fields_); }

 private:
  // Where the words of `opaque` start that lead up to `from_`. It is far enough back to see a
  // descriptor, and never in the middle of an address.
  uint32_t first_word(const Field& opaque) const {
    const uint32_t back = from_ - std::min(from_, run::TensorMap::kSize + kAddressSize);
    if (back <= opaque.at) return opaque.at;
    const uint32_t at = back - (back - opaque.at) % kWordSize;
    return (value_.variable.offset + at) % kAddressSize == kWordSize ? at + kWordSize : at;
  }

  bool is_wide(uint32_t at) const {
    const Variable& variable = value_.variable;
    if (!variable.may_point_at(at)) return false;
    if (variable.holds_address_at(at)) return true;
    if (value_.bank == nullptr) return false;
    const bool low_half_is_zero =
        static_cast<uint32_t>(value_.bank->word_at(variable.offset + at)) == 0;
    return variable.pointer_at(*value_.bank, at) != nullptr ||
           (!low_half_is_zero && looks_like_double(value_.bytes().subspan(at, kAddressSize)));
  }

  void add_words(const Field& opaque) {
    const uint32_t end = opaque.at + opaque.size;
    for (uint32_t at = first_word(opaque); at < std::min<uint64_t>(end, to_);) {
      Field word{Field::Role::untyped, opaque.path, nullptr, at, std::min(kWordSize, end - at)};
      if (end - at >= run::TensorMap::kSize && is_descriptor(value_, at)) {
        word.role = Field::Role::descriptor;
        word.size = run::TensorMap::kSize;
      } else if (end - at >= kAddressSize && at + kAddressSize > from_ && is_wide(at)) {
        word.size = kAddressSize;
      }
      if (word.size < opaque.size) word.path += offset_path(at - opaque.at);
      at += word.size;
      if (at > from_) fields_.push_back(std::move(word));
    }
  }

  const Value& value_;
  uint32_t from_;
  uint64_t to_;
  Grain grain_;
  std::vector<Field> fields_;
};

Field whole(const Variable& variable) {
  return {Field::Role::value, "", variable.type.get(), 0, variable.size};
}

bool has_bit(const Field& field, uint64_t bit) {
  return field.first_bit() <= bit && bit < field.end_bit();
}

std::optional<Field> scalar_in(const Field& field, uint64_t bit) {
  if (!has_bit(field, bit)) return std::nullopt;
  const Type& type = *field.type;
  if (is_scalar(type)) return field;
  if (type.kind == TypeKind::array) {
    const uint32_t step = type.element->size;
    const auto at = static_cast<uint32_t>(bit / 8);
    return scalar_in({.type = type.element.get(), .at = at - (at - field.at) % step, .size = step},
                     bit);
  }
  std::optional<Field> found;
  for (const run::Member& member : type.members) {
    const uint32_t at = field.at + member.offset;
    if (bit / 8 < at || bit / 8 >= at + member.size()) continue;
    std::optional<Field> next = scalar_in({Field::Role::value, "", member.type.get(), at,
                                           member.size(), member.bit_offset, member.bit_size},
                                          bit);
    if (next && (next->size > 1 || next->bit_size != 0)) return next;
    if (!found) found = std::move(next);
  }
  return found;
}

// Steps into the member whose path starts `rest`.
void enter_member(Field& field, std::string_view& rest, const std::string& shown) {
  std::string names;
  for (Field& member : named_members(*field.type)) {
    names += ", " + member.path.substr(1);
    const std::string_view after = rest.substr(std::min(rest.size(), member.path.size()));
    if (!rest.starts_with(member.path) || (!after.empty() && after[0] != '.' && after[0] != '[')) {
      continue;
    }
    member.path.insert(0, field.path);
    member.at += field.at;
    field = std::move(member);
    rest = after;
    return;
  }
  throw Error(fmt::format("{} has no member {}; it has {}", shown,
                          rest.substr(1, rest.find_first_of(".[", 1) - 1),
                          names.empty() ? "none" : names.substr(2)));
}

void enter_element(Field& field, std::string_view& rest, const std::string& shown) {
  const Type& element = *field.type->element;
  const uint32_t count = element.size == 0 ? 0 : field.size / element.size;
  const size_t close = rest.find(']');
  const std::optional<uint32_t> index = decimal_or_hex(rest.substr(1, close - 1));
  if (close == std::string_view::npos || !index || *index >= count) {
    throw Error(fmt::format("{} has no element {}]; it is {}", shown, rest.substr(0, close),
                            field.type->name));
  }
  rest.remove_prefix(close + 1);
  field = {Field::Role::value, fmt::format("{}[{}]", field.path, *index), &element,
           field.at + *index * element.size, element.size};
}

}  // namespace

std::vector<Field> fields_in(const Value& value, uint32_t at, uint32_t size, Grain grain) {
  Walk walk(value, at, uint64_t{at} + size, grain);
  walk.visit(whole(value.variable), false);
  walk.add_padding();
  return walk.take();
}

std::optional<Field> scalar_with_bit(const Variable& variable, uint64_t bit) {
  return scalar_in(whole(variable), bit);
}

Field field_with_bit(const Value& value, uint64_t bit) {
  const auto at = static_cast<uint32_t>(bit / 8);
  const std::optional<Field> scalar = scalar_with_bit(value.variable, bit);
  for (Field& field : fields_in(value, at, 1, Grain::scalars)) {
    if (has_bit(field, bit) && (!scalar || field.type == scalar->type)) return std::move(field);
  }
  // It is a spare bit beside a bit field.
  return {Field::Role::padding, offset_path(at), nullptr, at, 1, static_cast<uint8_t>(bit % 8), 1};
}

std::vector<Field> words_of(const Value& value, const Field& opaque) {
  Walk walk(value, opaque.at, opaque.at + opaque.size, Grain::scalars);
  walk.visit(opaque, false);
  return walk.take();
}

Field find_field(const Variable& variable, std::string_view path) {
  Field field = whole(variable);
  while (!path.empty()) {
    const Type& type = *field.type;
    const std::string shown = (variable.name.empty() ? "the argument" : variable.name) + field.path;
    if (path[0] == '.' && type.has_members()) {
      enter_member(field, path, shown);
    } else if (path[0] == '[' && type.kind == TypeKind::array) {
      enter_element(field, path, shown);
    } else if (type.kind == TypeKind::opaque) {
      throw Error(fmt::format(
          "the type of {} is unknown, so {} cannot be found; build with -g, or give --signature",
          shown, path));
    } else {
      throw Error(fmt::format("{} is {}, and has no {}", shown, type.name, path));
    }
  }
  return field;
}

}  // namespace cudatap::types
