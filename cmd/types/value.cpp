#include "cmd/types/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cmd/declarations/mangled.h"
#include "cmd/types/descriptor.h"
#include "cmd/types/scalar.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"
#include "common/driver/result_name.h"

namespace cudatap::types {
namespace {

using run_file::kAddressSize;

// Fewer equal elements are spelled out, so the limbs of a large integer always are.
constexpr uint32_t kEqualElementsFolded = 17;

void add_item(std::string& list, const std::string& item) {
  list += list.empty() ? item : ", " + item;
}

// Empty unless the field is an address for certain, or lies in an allocation.
std::string as_address(const Value& value, const Field& field) {
  const Variable& variable = value.variable;
  if (field.size != kAddressSize || field.bit_size != 0) return "";
  const uint64_t word = value.bank->word_at(variable.offset + field.at);
  const TypeKind kind = field.type != nullptr ? field.type->kind : TypeKind::opaque;
  if (kind == TypeKind::float64 || kind == TypeKind::enumeration) return "";
  if (kind == TypeKind::pointer && word != 0 && !variable.may_point_at(field.at)) {
    return fmt::format("{:#x} (unaligned, so not looked up)", word);
  }
  const run_file::Pointer* pointer = variable.pointer_at(*value.bank, field.at);
  const bool is_address =
      pointer != nullptr || kind == TypeKind::pointer || variable.holds_address_at(field.at);
  return is_address ? format_address(value.run, word, pointer) : "";
}

std::string format_number(const Type& type, Bytes bytes) {
  return type.kind == TypeKind::enumeration ? format_enumeration(type, bytes)
                                            : format_scalar(type.kind, bytes);
}

std::string format_bit_field(const Field& field, Bytes bytes) {
  const Type& integer = field.type->element ? *field.type->element : *field.type;
  const bool is_signed =
      integer.kind == TypeKind::signed_integer || integer.kind == TypeKind::character;
  __uint128_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const int spare = 128 - field.bit_size;
  bits = bits >> field.bit_offset << spare;
  bits =
      is_signed ? static_cast<__uint128_t>(static_cast<__int128_t>(bits) >> spare) : bits >> spare;
  return format_number(*field.type, bytes_of(bits).first(field.type->size));
}

std::string format_array(const Value& value, const Field& array) {
  const Type& element = *array.type->element;
  const Bytes bytes = value.bytes().subspan(array.at, array.size);
  if (element.kind == TypeKind::character) return format_text(bytes);
  const auto text_at = [&](uint32_t at) {
    return format_field(value, {Field::Role::value, "", &element, array.at + at, element.size});
  };
  std::string list;
  for (uint32_t at = 0; at < array.size;) {
    uint32_t count = 1;
    while (at + count * element.size < array.size &&
           std::memcmp(&bytes[at], &bytes[at + count * element.size], element.size) == 0) {
      ++count;
    }
    if (count >= kEqualElementsFolded) {
      add_item(list, fmt::format("{} <repeats {} times>", text_at(at), count));
    }
    for (uint32_t i = 0; count < kEqualElementsFolded && i < count; ++i) {
      add_item(list, text_at(at + i * element.size));
    }
    at += count * element.size;
  }
  return '{' + list + '}';
}

std::string format_members(const Value& value, const Field& aggregate) {
  std::string list;
  for (const run::Member& member : aggregate.type->members) {
    const std::string text = format_field(
        value, {Field::Role::value, "", member.type.get(), aggregate.at + member.offset,
                member.size(), member.bit_offset, member.bit_size});
    if (member.is_base && text == "{}") continue;
    const std::string label = member.is_base ? '<' + member.type->name + '>' : member.name;
    add_item(list, label.empty() ? text : fmt::format("{} = {}", label, text));
  }
  return '{' + list + '}';
}

std::string format_opaque(const Value& value, const Field& opaque) {
  const std::vector<Field> words = words_of(value, opaque);
  std::string list;
  for (const Field& word : words) add_item(list, format_field(value, word));
  return words.size() == 1 ? list : '{' + list + '}';
}

std::string format_descriptor(const Value& value, const Field& descriptor) {
  const EncodingCall call = encoding_call(value, descriptor);
  std::string list;
  for (const auto& [name, text] : call.arguments)
    add_item(list, fmt::format("{} = {}", name, text));
  return fmt::format("{}({})", call.function, list);
}

}  // namespace

std::string format_field(const Value& value, const Field& field) {
  const Bytes bytes = value.bytes().subspan(field.at, field.size);
  if (field.role == Field::Role::descriptor) return format_descriptor(value, field);
  if (field.role == Field::Role::padding) return "bytes " + to_hex(bytes);
  if (field.role == Field::Role::value) {
    const TypeKind kind = field.type->kind;
    if (kind == TypeKind::array) return format_array(value, field);
    if (kind == TypeKind::opaque) return format_opaque(value, field);
    if (field.type->has_members()) return format_members(value, field);
    if (field.bit_size != 0) return format_bit_field(field, bytes);
  }
  if (std::string address = as_address(value, field); !address.empty()) return address;
  if (field.role == Field::Role::value) return format_number(*field.type, bytes);
  // The word before may be the low half of this one only if it is untyped too.
  return value.variable.is_typed()          ? format_untyped(bytes, 0, field.size)
         : value.variable.size == kWordSize ? format_lone_word(bytes)
                                            : format_untyped(value.bytes(), field.at, field.size);
}

std::string why_missing(const run_file::Run& run, const run_file::Launch& launch, size_t index,
                        const Variable& argument, uint32_t at, uint32_t size) {
  const run_file::LaunchDetails& details = run.details[launch.details];
  if (details.is_unreadable(index)) {
    return "unreadable: its slot was null, unmapped or past the buffer";
  }
  const uint32_t supplied = details.supplied_of(argument.offset + at, size);
  if (supplied == size) return "";
  return fmt::format("cut short by a buffer of {}{}{}", count_of(*details.supplied, "byte"),
                     supplied > 0 ? ": " : "",
                     to_hex(argument.bytes_in(launch.params()).subspan(at, supplied)));
}

std::string_view source_in_words(run::Source source) {
  static constexpr std::string_view kWords[] = {"device DWARF",     "host DWARF",  "the source",
                                                "the mangled name", "--signature", "nowhere"};
  return kWords[static_cast<size_t>(source)];
}

std::string sources_of(const TypedRun& typed, run::Id kernel) {
  std::set<run::Source> of_types;
  std::set<run::Source> of_names;
  bool has_guesses = false;
  for (const auto* variables :
       {&typed.arguments(kernel), &typed.constants(typed.run().kernels[kernel].module)}) {
    for (const Variable& variable : *variables) {
      has_guesses = has_guesses || !variable.is_typed();
      if (variable.is_typed()) of_types.insert(variable.type_source);
      if (variable.name_source != run::Source::none) of_names.insert(variable.name_source);
    }
  }
  const auto from = [](const std::set<run::Source>& sources) {
    std::string list;
    for (const run::Source source : sources) {
      list += fmt::format("{} {}", list.empty() ? "from" : " and", source_in_words(source));
    }
    return list;
  };
  std::string text = from(of_types);
  if (!std::ranges::includes(of_types, of_names)) {
    text += (text.empty() ? "none; names " : "; names ") + from(of_names);
  }
  if (has_guesses) {
    text += text.empty() ? "none, so readings are guesses" : "; untyped readings are guesses";
    text += " (build with -g, or give --signature)";
  }
  return text;
}

std::string format_operand(uint32_t bank, uint32_t offset) {
  return fmt::format("c[{:#x}][{:#x}]", bank, offset);
}

std::string format_address(const run_file::Run& run, uint64_t address,
                           const run_file::Pointer* pointer) {
  if (address == 0) return "null";
  if (pointer == nullptr) return fmt::format("{:#x} (in no known allocation)", address);
  const run::Allocation& allocation = run.allocations[pointer->allocation];
  const uint64_t offset = run.offset_in(allocation.id, address);
  std::string remarks;
  if (!allocation.name.empty()) remarks += ", " + declarations::readable_name(allocation.name);
  if (offset == allocation.size) remarks += ", its end";
  if (pointer->freed) remarks += ", freed";
  if (pointer->freed && pointer->end_of != run_file::kNoId) {
    remarks += fmt::format(", or the end of allocation {}", pointer->end_of);
  }
  if (!remarks.empty()) remarks = fmt::format(" ({})", remarks.substr(2));
  return fmt::format("allocation {} + {:#x}{}", allocation.id, offset, remarks);
}

std::string attribute_name(const run::Attribute& attribute) {
  return attribute.name.empty() ? fmt::format("id {}", attribute.id) : attribute.name;
}

std::string format_attribute(const run_file::Run& run, const run_file::LaunchDetails& details,
                             size_t index) {
  const run::Attribute& attribute = details.attributes[index];
  std::string text;
  for (const auto& [name, value] : attribute.fields) text += fmt::format(", {} {}", name, value);
  if (attribute.address) {
    text += ", " + format_address(run, *attribute.address, details.pointer_of_attribute(index));
  }
  if (text.empty()) return attribute.name.empty() ? "value not recorded" : "set";
  return text.substr(2);
}

std::string format_dimensions(const run::Dimensions& dimensions) {
  return fmt::format("{}x{}x{}", dimensions[0], dimensions[1], dimensions[2]);
}

std::string format_result(run::Result result) {
  return result ? result_name(*result) : "never returned";
}

}  // namespace cudatap::types
