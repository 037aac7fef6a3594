#include "cmd/declarations/class_layout.h"

#include <algorithm>

namespace cudatap::declarations {
namespace {

constexpr uint64_t kLargestClass = uint64_t{1} << 30;
// A bank has 64 KiB, and an array counts as one element.
constexpr uint64_t kMostClassParts = uint64_t{1} << 17;
constexpr size_t kMostEmptyClasses = 256;

uint64_t rounded_up(uint64_t number, uint64_t step) {
  return (number + step - 1) / step * step;
}

class Placer {
 public:
  explicit Placer(const ClassBody& body) : body_(body) {
    type_.kind = body.is_union ? run::TypeKind::overlay : run::TypeKind::structure;
    type_.name = body.name;
    layout_.pod = body.pod;
    layout_.alignment = std::max(body.attributes.alignment, 1U);
  }

  void add(const ClassPart& part) {
    layout_.pod = std::max(layout_.pod, part.is_base ? Pod::no : part.layout.pod);
    layout_.parts += part.layout.parts;
    const bool is_packed = body_.attributes.is_packed || part.attributes.is_packed;
    // GCC leaves these unpacked, and Clang packs some of them.
    if (is_packed && part.layout.alignment > 1 && (part.is_base || part.layout.pod != Pod::yes)) {
      throw Refusal(part.place,
                    "compilers differ in how they pack a base, or a type that is no POD");
    }
    part.is_bit_field ? add_bit_field(part, is_packed) : add_whole(part, is_packed);
    if (most_end_ / 8 > kLargestClass || layout_.parts > kMostClassParts) {
      throw Refusal(part.place, "this makes the type too large");
    }
  }

  Layout finish() {
    const auto size_for = [&](uint64_t end) {
      return rounded_up(std::max<uint64_t>(rounded_up(end, 8) / 8, 1), layout_.alignment);
    };
    type_.size = static_cast<uint32_t>(size_for(most_end_));
    if (size_for(least_end_) != type_.size) refuse_tail_padding(body_.place);
    if (most_end_ == 0) {
      layout_.empty_classes.push_back(body_.identity);
    } else {
      const auto bytes = [](uint64_t bits) { return static_cast<uint32_t>((bits + 7) / 8); };
      layout_.least_data_size = layout_.pod == Pod::yes ? type_.size : bytes(least_end_);
      layout_.most_data_size = layout_.pod == Pod::no ? bytes(most_end_) : type_.size;
    }
    if (const std::string flaw = flaw_in(type_); !flaw.empty()) throw Refusal(body_.place, flaw);
    layout_.type = std::make_shared<run::Type>(std::move(type_));
    return std::move(layout_);
  }

 private:
  [[noreturn]] static void refuse_tail_padding(const Token& place) {
    throw Refusal(place,
                  "compilers differ in whether this uses the padding at the end of a base: "
                  "declare the members of the base in the class itself, with any padding");
  }

  // The bit at which `part` starts, given where it would start after any bit.
  template <class Rule>
  uint64_t start_of(const ClassPart& part, Rule start_after) const {
    if (body_.is_union) return 0;
    if (start_after(least_end_) != start_after(most_end_)) refuse_tail_padding(part.place);
    return start_after(least_end_);
  }

  void occupy(uint64_t start, uint64_t least_bits, uint64_t most_bits) {
    least_end_ = std::max(least_end_, start + least_bits);
    most_end_ = std::max(most_end_, start + most_bits);
  }

  void add_whole(const ClassPart& part, bool is_packed) {
    const Layout& layout = part.layout;
    const uint32_t alignment =
        std::max(is_packed ? 1 : layout.alignment, part.attributes.alignment);
    layout_.alignment = std::max(layout_.alignment, alignment);
    uint64_t start = 0;
    if (!part.is_base || layout.most_data_size > 0) {
      start =
          start_of(part, [&](uint64_t end) { return rounded_up(end, uint64_t{alignment} * 8); });
      occupy(start, uint64_t{part.is_base ? layout.least_data_size : layout.type->size} * 8,
             uint64_t{part.is_base ? layout.most_data_size : layout.type->size} * 8);
    }
    if (start == 0) add_empty_classes(part);
    type_.members.push_back({.name = part.name,
                             .type = layout.type,
                             .offset = static_cast<uint32_t>(start / 8),
                             .is_base = part.is_base});
  }

  void add_empty_classes(const ClassPart& part) {
    std::vector<uint64_t>& present = layout_.empty_classes;
    for (const uint64_t identity : part.layout.empty_classes) {
      if (std::ranges::count(present, identity) == 0) {
        present.push_back(identity);
      } else if (!body_.is_union) {
        throw Refusal(part.place, "two empty classes of one type at one offset are not supported");
      }
      if (present.size() > kMostEmptyClasses) throw Refusal(part.place, "too many empty classes");
    }
  }

  void add_bit_field(const ClassPart& part, bool is_packed) {
    const run::Type& type = *part.layout.type;
    const uint64_t unit = uint64_t{type.size} * 8;
    const bool is_integer =
        type.kind == run::TypeKind::enumeration ||
        (type.kind != run::TypeKind::opaque && type.kind <= run::TypeKind::boolean);
    if (!is_integer || part.bits > std::min<uint64_t>(unit, 64) || part.attributes.alignment != 0 ||
        (part.bits == 0 && !part.name.empty())) {
      throw Refusal(part.place,
                    "a bit field must be an integer, fit its type and have no alignment");
    }
    const uint64_t start = start_of(part, [&](uint64_t end) {
      const bool starts_unit = part.bits == 0 || (!is_packed && end % unit + part.bits > unit);
      return starts_unit ? rounded_up(end, unit) : end;
    });
    occupy(start, part.bits, part.bits);
    if (part.name.empty()) return;
    if (!is_packed) layout_.alignment = std::max(layout_.alignment, part.layout.alignment);
    type_.members.push_back({part.name, part.layout.type, static_cast<uint32_t>(start / 8),
                             static_cast<uint8_t>(start % 8), static_cast<uint8_t>(part.bits)});
  }

  const ClassBody& body_;
  run::Type type_;
  Layout layout_;
  // In bits: where the data ends so far. See Layout::least_data_size.
  uint64_t least_end_ = 0;
  uint64_t most_end_ = 0;
};

}  // namespace

Layout dense_layout(run::TypeRef type, uint32_t alignment, Pod pod) {
  const uint32_t size = type->size;
  return {std::move(type), alignment, pod, size, size};
}

Layout lay_out(const ClassBody& body) {
  Placer placer(body);
  for (const ClassPart& part : body.parts) placer.add(part);
  return placer.finish();
}

}  // namespace cudatap::declarations
