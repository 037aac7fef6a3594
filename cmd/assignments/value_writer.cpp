#include "cmd/assignments/value_writer.h"

#include <fmt/core.h>

#include "cmd/assignments/numbers.h"
#include "cmd/declarations/library_types.h"
#include "cmd/expressions/tokens.h"
#include "cmd/types/members.h"
#include "cmd/types/scalar.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/trimmed.h"

namespace cudatap::assignments {
namespace {

using run::TypeKind;
using run_file::kAddressSize;
using types::Field;

bool is_list(std::string_view text) {
  return text.starts_with('{') && text.ends_with('}');
}

// Split at the commas that are in no brackets or quotes.
std::vector<std::string_view> list_items(std::string_view list) {
  const std::string_view text = list.substr(1, list.size() - 2);
  std::vector<std::string_view> items;
  size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (size_t at = 0; at < text.size() && depth >= 0; ++at) {
    const char letter = text[at];
    if (quote != 0) {
      if (letter == '\\') ++at;
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '{' || letter == '(') {
      ++depth;
    } else if (letter == '}' || letter == ')') {
      --depth;
    } else if (letter == ',' && depth == 0) {
      items.push_back(trimmed(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  if (depth != 0 || quote != 0)
    throw Error(fmt::format("{} has a bracket or a quote too few", list));
  if (const std::string_view last = trimmed(text.substr(start)); !last.empty())
    items.push_back(last);
  return items;
}

// Takes "dt =" or ".dt =" off an item. Empty if it has no such thing.
std::string_view take_designator(std::string_view& item) {
  const size_t equals = item.find_first_of("={('\"");
  if (equals == std::string_view::npos || item[equals] != '=') return {};
  const std::string_view name = trimmed(item.substr(0, equals), " \t.");
  item = trimmed(item.substr(equals + 1));
  return name;
}

expressions::Token quoted_token(std::string_view text) {
  const std::vector<expressions::Token> tokens = expressions::tokenize(text);
  if (tokens.size() != 2) throw Error(fmt::format("{} goes on after its closing quote", text));
  return tokens.front();
}

bool is_signed_integer(const run::Type& type) {
  const TypeKind kind = type.kind == TypeKind::enumeration ? type.element->kind : type.kind;
  return kind == TypeKind::signed_integer || kind == TypeKind::character;
}

// "green", "Colour::green", or "(read | write)" as `show` prints flags.
WholeNumber enumerated_number(const run::Type& type, std::string_view text) {
  uint64_t value = 0;
  text = trimmed(text, " \t()");
  for (size_t start = 0; start <= text.size();) {
    std::string_view name = text.substr(start, text.find('|', start) - start);
    start += name.size() + 1;
    // With no scope, this wraps round to 0.
    name = trimmed(name.substr(name.rfind(':') + 1));
    const auto found = std::ranges::find(type.enumerators, name, &run::Enumerator::name);
    if (found == type.enumerators.end()) {
      std::string names;
      for (const run::Enumerator& each : type.enumerators) names += ", " + each.name;
      throw Error(
          fmt::format("{} has no enumerator '{}'. It takes a number{}", type.name, name, names));
    }
    value |= found->value;
  }
  const __uint128_t range = __uint128_t{1} << (type.size * 8);
  if (is_signed_integer(type) && value >= range / 2) return {range - value, true};
  return {value};
}

WholeNumber integer_in(const run::Type& type, std::string_view text) {
  if (const std::optional<WholeNumber> number = whole_number_in(text)) return *number;
  if (type.kind == TypeKind::enumeration) return enumerated_number(type, text);
  if (!text.starts_with('\'')) {
    throw Error(fmt::format("'{}' is not an integer, which {} needs", text, type.name));
  }
  return {.magnitude = expressions::literal_of(quoted_token(text)).bits & UINT8_MAX,
          .is_bits = true};
}

bool members_overlap(std::vector<Field> members) {
  std::erase_if(members, [](const Field& member) { return member.size == 0; });
  std::ranges::sort(members, {}, &Field::first_bit);
  return std::ranges::adjacent_find(members, [](const Field& a, const Field& b) {
           return a.end_bit() > b.first_bit();
         }) != members.end();
}

}  // namespace

Field ValueWriter::write(std::string_view text) {
  text = trimmed(text);
  return place_.field.type != nullptr ? write_field(place_.field, text)
                                      : write_at_offset(place_.field, text);
}

const run::Type* ValueWriter::take_cast(std::string_view& text) {
  const size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos || close + 1 == text.size()) {
    return nullptr;
  }
  const std::string_view name = trimmed(text.substr(1, close - 1));
  run::TypeRef type = declarations::written_library_type(name).type;
  if (!type) {
    throw Error(
        fmt::format("'{}' is not a type that a cast can name, as int, float, half, float4 "
                    "and void* are. Declare other types with --signature",
                    name));
  }
  text = trimmed(text.substr(close + 1));
  return named_types_.emplace_back(std::move(type)).get();
}

Field ValueWriter::write_at_offset(Field field, std::string_view text) {
  const types::Variable& variable = *place_.variable;
  field.type = take_cast(text);
  if (field.type == nullptr) {
    // Of a union there are several, and nothing tells which is meant.
    const std::vector<Field> known =
        types::fields_in({typed_.run(), variable, nullptr}, field.at, 1, types::Grain::scalars);
    const bool is_known = known.size() == 1 && known[0].role == Field::Role::value &&
                          known[0].at == field.at && known[0].bit_size == 0;
    const size_t digits = whole_number_in(text).value_or(WholeNumber()).hexadecimal_digits;
    if (digits == 2 * types::kWordSize || digits == 2 * kAddressSize) {
      const run::Type bits{.size = static_cast<uint32_t>(digits / 2)};
      field.type = named_types_.emplace_back(std::make_shared<run::Type>(bits)).get();
    } else if (is_known) {
      return write_field(known[0], text);
    } else {
      throw Error(fmt::format(
          "the type and the size of {} are unknown. Name them, as in (float)0.5, (int)3 or "
          "(void*)null, or give its bits with 8 or 16 digits, as in 0x0000000a",
          name_of(field)));
    }
  }
  field.role = Field::Role::value;
  field.size = field.type->size;
  if (uint64_t{field.at} + field.size > variable.size) {
    throw Error(fmt::format("{} at {} would pass the end of {}, which has {}",
                            count_of(field.size, "byte"), name_of(field), place_.name,
                            count_of(variable.size, "byte")));
  }
  return write_field(field, text);
}

Field ValueWriter::write_field(Field field, std::string_view text) {
  if (const run::Type* cast = take_cast(text)) {
    if (field.type->kind != TypeKind::opaque && !run::same_layout(*cast, *field.type)) {
      throw Error(fmt::format("{} is {}, and not {}: leave out the cast", name_of(field),
                              field.type->name, cast->name));
    }
    if (cast->size != field.type->size) {
      throw Error(
          fmt::format("{0} has {1}, and {2} has {3}. To set a part, give its offset, as in {0}+0x0",
                      name_of(field), count_of(field.size, "byte"), cast->name, cast->size));
    }
    field.type = cast;
  }
  if (text.empty()) throw Error(fmt::format("the value of {} is missing", name_of(field)));
  if (field.type->kind == TypeKind::opaque) {
    write_untyped(field, text);
  } else if (field.type->kind == TypeKind::array) {
    write_elements(field, text);
  } else if (field.type->has_members()) {
    write_members(field, text);
  } else {
    store(field, scalar_bits(field, text));
  }
  return field;
}

void ValueWriter::write_untyped(const Field& field, std::string_view text) {
  if (is_list(text)) {
    uint32_t size = 0;
    for (const std::string_view item : list_items(text)) {
      if (size >= field.size)
        throw Error(fmt::format("the list is longer than {}", name_of(field)));
      size += write_at_offset(
                  {.path = fmt::format("{}+{:#x}", field.path, size), .at = field.at + size}, item)
                  .size;
    }
    if (size == field.size) return;
    throw Error(fmt::format("{} has {}, and the list has {}", name_of(field),
                            count_of(field.size, "byte"), size));
  }
  const std::optional<WholeNumber> number = whole_number_in(text);
  // 0 has the same bits in every type.
  const bool is_bits =
      number && (number->is_bits || (number->magnitude == 0 && !number->is_negative));
  if (is_bits && field.size > 0 && field.size <= kAddressSize) {
    return store(field, integer_bits(*number, field.size * 8, false, count_of(field.size, "byte")));
  }
  const bool is_word = std::isalpha(static_cast<uint8_t>(text[0])) != 0 || text[0] == '_';
  if (is_word && field.size == kAddressSize && text != "nan" && text != "inf") {
    return store(field, address_in(text));
  }
  const std::string how =
      field.size > kAddressSize
          ? fmt::format("Set a part by its offset and type, as in {}+0x8=(float)0.5",
                        name_of(field))
          : fmt::format("Name it, as in {}, or give the bits, as in 0x1f",
                        field.size == kAddressSize       ? "(double)0.5 or (long)3"
                        : field.size == types::kWordSize ? "(float)0.5 or (int)3"
                        : field.size == 2                ? "(half)0.5 or (short)3"
                                                         : "(bool)true or (char)3");
  throw Error(fmt::format("the type of {} is unknown. {}; or build with -g, or give --signature",
                          name_of(field), how));
}

void ValueWriter::write_elements(const Field& array, std::string_view text) {
  const run::Type& element = *array.type->element;
  if (element.kind == TypeKind::character && text.starts_with('"'))
    return write_string(array, text);
  const uint32_t count = element.size == 0 ? 0 : array.size / element.size;
  const std::vector<std::string_view> items =
      is_list(text) ? list_items(text) : std::vector<std::string_view>();
  if (!is_list(text) || items.size() != count) {
    throw Error(fmt::format("{0} is {1}: give a list in braces with {2}, or set one, as in {0}[0]",
                            name_of(array), array.type->name, count_of(count, "value")));
  }
  for (uint32_t i = 0; i < count; ++i) {
    write_field({Field::Role::value, fmt::format("{}[{}]", array.path, i), &element,
                 array.at + i * element.size, element.size},
                items[i]);
  }
}

void ValueWriter::write_string(const Field& array, std::string_view text) {
  const expressions::Token token = quoted_token(text);
  std::string letters;
  for (size_t at = 1; at + 1 < token.text.size();)
    letters += expressions::take_character(token, at);
  if (letters.size() >= array.size) {
    throw Error(fmt::format("{} is {}, which has no room for {} and a NUL", name_of(array),
                            array.type->name, count_of(letters.size(), "character")));
  }
  letters.resize(array.size);
  std::ranges::copy(as_bytes(letters), bytes_.begin() + array.at);
}

void ValueWriter::write_members(const Field& aggregate, std::string_view text) {
  std::vector<Field> members = types::named_members(*aggregate.type);
  std::string names;
  for (const Field& member : members) names += (names.empty() ? "" : ", ") + member.path.substr(1);
  const auto refusal = [&](const std::string& cause) {
    return Error(fmt::format("{} is {}, with the members {}: {}", name_of(aggregate),
                             aggregate.type->name, names, cause));
  };
  if (!is_list(text)) throw refusal("set one of them, or give a list in braces");
  std::vector<std::string_view> items = list_items(text);
  const bool takes_order = items.size() == members.size() && !members_overlap(members);
  bool is_by_name = false;
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string name(take_designator(items[i]));
    if (i == 0) is_by_name = !name.empty();
    if (is_by_name == name.empty() || (!is_by_name && !takes_order)) {
      throw refusal(members_overlap(members)
                        ? "some share their bytes, so name each that you set"
                        : "give all in their order, or name each that you set");
    }
    const auto found = is_by_name ? std::ranges::find(members, '.' + name, &Field::path)
                                  : members.begin() + static_cast<ptrdiff_t>(i);
    if (found == members.end()) throw refusal("none is named " + name);
    Field member = *found;
    member.path.insert(0, aggregate.path);
    member.at += aggregate.at;
    write_field(member, items[i]);
  }
  if (items.empty() && !members.empty()) throw refusal("the list sets none of them");
}

__uint128_t ValueWriter::scalar_bits(const Field& field, std::string_view text) const {
  const run::Type& type = *field.type;
  if (type.kind == TypeKind::pointer) return address_in(text);
  if (type.kind == TypeKind::boolean) {
    if (text == "true" || text == "1") return 1;
    if (text == "false" || text == "0") return 0;
    throw Error(fmt::format("{} is a bool, which takes true or false", name_of(field)));
  }
  if (types::real_value(type.kind, Bytes(bytes_).subspan(field.at, field.size))) {
    if (text.find_first_of("xX") != std::string_view::npos && whole_number_in(text)) {
      throw Error(fmt::format(
          "{0} is {1}, so {2} could be its value or its bits. Give the value in decimal, or the "
          "bits as in {0}+0x0=(uint{3}_t){2}",
          name_of(field), type.name, text, type.size * 8));
    }
    return real_bits(text, type);
  }
  const bool is_part = field.bit_size != 0;
  return integer_bits(integer_in(type, text), is_part ? field.bit_size : type.size * 8,
                      is_signed_integer(type),
                      is_part ? fmt::format("{} : {}", type.name, field.bit_size) : type.name);
}

uint64_t ValueWriter::address_in(std::string_view text) const {
  if (text == "null" || text == "nullptr" || text == "NULL") return 0;
  if (const std::optional<WholeNumber> number = whole_number_in(text)) {
    if (number->is_bits || number->magnitude == 0) {
      return static_cast<uint64_t>(integer_bits(*number, kAddressSize * 8, false, "an address"));
    }
    throw Error(
        "a pointer takes null, an address that starts with 0x, or an argument, as in arg0+16");
  }
  const size_t sign = text.find_last_of("+-");
  const Place other = find_place(trimmed(text.substr(0, sign)), typed_, launch_);
  const TypeKind kind = other.field.type != nullptr ? other.field.type->kind : TypeKind::opaque;
  const uint64_t at = uint64_t{other.variable->offset} + other.field.at;
  const bool may_be_address = kind == TypeKind::pointer || kind == TypeKind::opaque ||
                              kind == TypeKind::signed_integer ||
                              kind == TypeKind::unsigned_integer;
  if (other.symbol != nullptr || !may_be_address || other.field.bit_size != 0 ||
      (other.field.type != nullptr && other.field.size != kAddressSize) ||
      uint64_t{other.field.at} + kAddressSize > other.variable->size ||
      at + kAddressSize > launch_.params_size) {
    throw Error(
        fmt::format("{}{} is not a pointer among the arguments", other.name, other.field.path));
  }
  const uint64_t address = launch_.params().word_at(static_cast<uint32_t>(at));
  if (sign == std::string_view::npos) return address;
  const std::string_view digits = trimmed(text.substr(sign + 1));
  const std::optional<WholeNumber> bytes = whole_number_in(digits);
  const bool is_back = text[sign] == '-';
  if (!bytes || bytes->magnitude > (is_back ? address : UINT64_MAX - address)) {
    throw Error(
        fmt::format("'{}' is not a number of bytes by which {:#x} can move", digits, address));
  }
  return static_cast<uint64_t>(is_back ? address - bytes->magnitude : address + bytes->magnitude);
}

void ValueWriter::store(const Field& field, __uint128_t bits) {
  for (uint64_t bit = field.first_bit(); bit < field.end_bit(); ++bit, bits >>= 1) {
    const std::byte mask = std::byte{1} << bit % 8;
    bytes_[bit / 8] = (bits & 1) != 0 ? bytes_[bit / 8] | mask : bytes_[bit / 8] & ~mask;
  }
}

}  // namespace cudatap::assignments
