#include "cmd/banks/variables.h"

#include <fmt/core.h>

#include "cmd/banks/debugger.h"
#include "cmd/banks/readings.h"
#include "cmd/banks/spelling.h"
#include "cmd/types/scalar.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "common/base/checked_reader.h"
#include "common/base/decimal_or_hex.h"
#include "common/base/error.h"
#include "common/cubin/sass.h"

namespace cudatap::banks {
namespace {

using types::Field;
using types::Grain;
using types::Variable;
using Role = Field::Role;

constexpr size_t kEqualWordsFolded = 4;

Entry outline_of(Entry::Kind kind, uint32_t bank, const Variable& variable, std::string name) {
  Entry entry{kind,          bank, variable.bank_offset.value_or(0),
              variable.size, name, variable.type->name};
  entry.variable = std::move(name);
  entry.name_source = variable.name_source;
  entry.type_source = variable.type_source;
  return entry;
}

// The path of the opaque thing that an untyped word is in.
std::string_view opaque_path(const Field& word) {
  return std::string_view(word.path).substr(0, word.path.rfind('+'));
}

class VariableOccupant : public Occupant {
 public:
  // `bank` is null where there are no values.
  VariableOccupant(const Subject& subject, const Variable& variable, const run_file::Bank* bank,
                   Entry outline, std::vector<std::string> names)
      : Occupant(std::move(outline), std::move(names)),
        subject_(subject),
        value_{subject.run(), variable, bank} {}

  std::vector<Entry> read(const Access& access) const override {
    const uint32_t at = std::max(access.offset, outline().offset) - outline().offset;
    const uint32_t size = std::min(access.end(), outline().end()) - outline().offset - at;
    const std::vector<Field> fields = fields_in(value_, at, size, Grain::scalars);
    if (size == access.size && takes_shape_of(access, fields)) {
      Entry entry = entry_of(recut(fields.front(), at, size));
      if (entry.value) add_reading(entry, access.as);
      return {entry};
    }
    return entries_of(fields);
  }

  std::vector<Entry> rows() const override {
    return folded(fields_in(value_, 0, outline().size, Grain::rows));
  }

  std::vector<Entry> find(std::string_view /*name*/, std::string_view path) const override {
    const size_t plus = std::min(path.find('+'), path.size());
    const Field field = find_field(value_.variable, path.substr(0, plus));
    if (plus < path.size()) {
      const std::optional<uint32_t> at = decimal_or_hex(path.substr(plus + 1));
      if (!at || *at >= field.size) {
        throw Error(fmt::format("{}{} has no offset {}; it has {}", outline().name, field.path,
                                path.substr(plus + 1), count_of(field.size, "byte")));
      }
      return entries_of(fields_in(value_, field.at + *at, 1, Grain::scalars));
    }
    std::vector<Field> members = fields_in(value_, field.at, field.size, Grain::rows);
    std::erase_if(members, [&field](const Field& member) {
      const std::string_view rest =
          std::string_view(member.path).substr(std::min(member.path.size(), field.path.size()));
      return member.role == Role::padding || !member.path.starts_with(field.path) ||
             (!rest.empty() && rest.find_first_of(".[+") != 0);
    });
    return members.empty() ? entries_of({field}) : folded(members);
  }

  std::optional<Entry> array_at(uint32_t offset) const override {
    for (const Field& field : fields_in(value_, offset - outline().offset, 1, Grain::scalars)) {
      if (const size_t index = field.path.find('['); index != std::string::npos) {
        return entry_of(find_field(value_.variable, field.path.substr(0, index)));
      }
      // Any stretch of untyped bytes may be an array.
      if (field.role == Role::untyped && outline().size > run_file::kAddressSize) return outline();
    }
    return std::nullopt;
  }

 protected:
  // Sets the origin. Returns whether the bank has the field's bytes.
  virtual bool add_origin(const Field& field, Entry& entry) const = 0;

  const Subject& subject_;
  types::Value value_;

 private:
  // Untyped words are cut by their content, and the instruction may know better.
  bool takes_shape_of(const Access& access, const std::vector<Field>& fields) const {
    const auto is_plain_word = [&](const Field& field) {
      return field.role == Role::untyped && opaque_path(field) == opaque_path(fields.front()) &&
             !value_.variable.holds_address_at(field.at) &&
             (value_.bank == nullptr || !value_.variable.pointer_at(*value_.bank, field.at));
    };
    const bool is_whole =
        access.size == outline().size && (value_.bank == nullptr || is_round_double());
    return !fields.empty() && (tells_reading(access) || is_whole) &&
           std::ranges::all_of(fields, is_plain_word);
  }

  // Such as 2.5. By its content alone it could as well be a 0 and a float.
  bool is_round_double() const {
    const Bytes bytes = value_.bytes();
    return bytes.size() == sizeof(double) &&
           CheckedReader(bytes, "a variable").at<uint32_t>(0) == 0 &&
           types::looks_like_double(bytes);
  }

  // Other bytes of the opaque thing that `word` is in.
  Field recut(const Field& word, uint32_t at, uint32_t size) const {
    const Field opaque = find_field(value_.variable, opaque_path(word));
    Field field{Role::untyped, opaque.path, nullptr, at, size};
    if (size != opaque.size) field.path += fmt::format("+{:#x}", at - opaque.at);
    return field;
  }

  Entry entry_of(const Field& field) const {
    Entry entry = outline();
    entry.name += field.path;
    entry.offset += field.at;
    entry.size = field.size;
    entry.bit_offset = field.bit_offset;
    entry.bit_size = field.bit_size;
    if (field.role == Role::padding) {
      entry.kind = Entry::Kind::padding;
      entry.type.clear();
      return entry;
    }
    if (field.type != nullptr) {
      entry.type = field.type->name;
    } else if (field.size != outline().size) {
      entry.type = field.role == Role::descriptor ? "CUtensorMap" : "";
      entry.type_source = run::Source::none;
    }
    entry.command = field.type != nullptr ? print_as(entry, *field.type) : print_bits(entry);
    if (!add_origin(field, entry)) return entry;
    const Bytes bytes = value_.bytes().subspan(field.at, field.size);
    entry.bytes.assign(bytes.begin(), bytes.end());
    entry.value = format_field(value_, field);
    entry.guessed = field.role == Role::untyped;
    return entry;
  }

  std::vector<Entry> entries_of(const std::vector<Field>& fields) const {
    std::vector<Entry> entries;
    entries.reserve(fields.size());
    for (const Field& field : fields) entries.push_back(entry_of(field));
    return entries;
  }

  // The same, but a run of untyped words that are equal, or equally unknown, is one entry.
  std::vector<Entry> folded(const std::vector<Field>& fields) const {
    const std::vector<Entry> all = entries_of(fields);
    const auto repeats = [&](size_t first, size_t next) {
      return fields[first].role == Role::untyped && fields[next].role == Role::untyped &&
             opaque_path(fields[first]) == opaque_path(fields[next]) &&
             all[first].bytes == all[next].bytes && all[first].why == all[next].why;
    };
    std::vector<Entry> entries;
    for (size_t first = 0; first < all.size();) {
      size_t count = 1;
      while (first + count < all.size() && repeats(first, first + count)) ++count;
      if (all[first].value && count < kEqualWordsFolded) count = 1;
      Entry& entry = entries.emplace_back(all[first]);
      if (count > 1) {
        for (size_t i = 1; i < count; ++i) {
          entry.bytes.insert(entry.bytes.end(), all[first].bytes.begin(), all[first].bytes.end());
        }
        entry.size = all[first + count - 1].end() - entry.offset;
        entry.name = entry.variable + recut(fields[first], fields[first].at, entry.size).path;
        if (entry.size == outline().size) entry.type = outline().type;
        if (entry.value) *entry.value += fmt::format(", {} times", grouped(count));
        entry.command = print_bits(entry);
      }
      first += count;
    }
    return entries;
  }
};

class Parameter : public VariableOccupant {
 public:
  Parameter(const Subject& subject, const Variable& variable, Entry outline,
            std::vector<std::string> names)
      : VariableOccupant(subject, variable, bank_of(subject), std::move(outline),
                         std::move(names)) {}

 private:
  static const run_file::Bank* measured_bank(const Subject& subject) {
    return subject.measured ? subject.measured->arguments() : nullptr;
  }

  static const run_file::Bank* bank_of(const Subject& subject) {
    if (const run_file::Bank* measured = measured_bank(subject)) return measured;
    return subject.launch != nullptr ? &subject.arguments : nullptr;
  }

  bool add_origin(const Field& field, Entry& entry) const override {
    if (measured_bank(subject_) != nullptr) return subject_.measure(entry);
    const std::string why =
        subject_.launch == nullptr
            ? "there is no launch"
            : why_missing(subject_.run(), *subject_.launch, entry.argument.value_or(0),
                          value_.variable, field.at, field.size);
    entry.origin = Entry::Origin::recorded;
    if (!why.empty()) subject_.lack_value(entry, why);
    return why.empty();
  }
};

class Constant : public VariableOccupant {
 public:
  Constant(const Subject& subject, const Variable& variable, const run::ConstantSymbol& symbol)
      : VariableOccupant(subject, variable, bank_of(subject),
                         outline_of(Entry::Kind::constant, kVariableBank, variable, variable.name),
                         spellings_of(variable.name, symbol.name)),
        symbol_(symbol) {}

  std::optional<uint32_t> place_of(std::string_view symbol) const override {
    return symbol == symbol_.name ? std::optional(outline().offset) : std::nullopt;
  }

 private:
  static const run_file::Bank* measured_bank(const Subject& subject) {
    return subject.measured ? subject.measured->constants() : nullptr;
  }

  static const run_file::Bank* bank_of(const Subject& subject) {
    if (subject.launch == nullptr) return subject.initial_constants;
    if (const run_file::Bank* measured = measured_bank(subject)) return measured;
    const bool is_recorded = subject.run().constant_use(*subject.launch) == ConstantUse::read;
    return is_recorded ? &subject.run().constant_banks[subject.launch->constants] : nullptr;
  }

  bool add_origin(const Field& field, Entry& entry) const override {
    if (measured_bank(subject_) != nullptr) return subject_.measure(entry);
    const run_file::Launch* launch = subject_.launch;
    if (value_.bank == nullptr) {
      const bool is_unknown =
          launch != nullptr && subject_.run().constant_use(*launch) == ConstantUse::unknown;
      subject_.lack_value(entry, is_unknown
                                     ? subject_.run().why_constants_unknown(*launch)
                                     : "the kernel's code cannot reach its module's constants");
      return false;
    }
    entry.origin = launch != nullptr ? Entry::Origin::recorded : Entry::Origin::initial;
    const auto is_in_field = [&field](uint32_t at) {
      return at < field.at + field.size && field.at < at + run_file::kAddressSize;
    };
    if (launch != nullptr || std::ranges::none_of(symbol_.address_offsets, is_in_field))
      return true;
    entry.origin = Entry::Origin::not_recorded;
    entry.why = "the loader puts an address in it";
    return false;
  }

  const run::ConstantSymbol& symbol_;
};

}  // namespace

void add_variables(const Subject& subject, Occupants& occupants) {
  const std::vector<Variable>& arguments = subject.typed.arguments(subject.kernel.id);
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    const Variable& argument = arguments[index];
    if (!argument.bank_offset || argument.size == 0) continue;
    std::vector<std::string> names = {fmt::format("argument {}", index),
                                      fmt::format("arg{}", index), fmt::format("arg {}", index)};
    if (!argument.name.empty()) names.insert(names.begin(), argument.name);
    Entry outline = outline_of(Entry::Kind::parameter, kParameterBank, argument, names.front());
    outline.argument = index;
    occupants.push_back(
        std::make_unique<Parameter>(subject, argument, std::move(outline), std::move(names)));
  }
  const std::vector<Variable>& constants = subject.typed.constants(subject.kernel.module);
  for (size_t index = 0; index < constants.size(); ++index) {
    if (!constants[index].bank_offset || constants[index].size == 0) continue;
    occupants.push_back(
        std::make_unique<Constant>(subject, constants[index], subject.module().constants[index]));
  }
}

}  // namespace cudatap::banks
