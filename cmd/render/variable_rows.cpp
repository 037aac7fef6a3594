#include "cmd/render/variable_rows.h"

#include <fmt/core.h>

#include "cmd/render/short_names.h"
#include "cmd/types/descriptor.h"
#include "cmd/types/scalar.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using types::Field;

constexpr size_t kTypeWidth = 40;
constexpr size_t kRepeatsFolded = 4;
constexpr size_t kValueColumn = 3;
constexpr size_t kValueWidth = 100;

std::string short_name(const run::Type& type) {
  if (type.name.size() <= kTypeWidth) return type.name;
  return clipped(without_namespaces(type.name), kTypeWidth);
}

std::string type_of(const types::Variable& variable) {
  std::string name = short_name(*variable.type);
  if (variable.is_typed()) return name;
  return fmt::format("{}{}{}, untyped", name, name.empty() ? "" : ", ",
                     count_of(variable.size, "byte"));
}

std::string type_of(const Field& field) {
  if (field.role == Field::Role::descriptor) return "CUtensorMap";
  if (field.type == nullptr) return "";
  const std::string name = short_name(*field.type);
  return field.bit_size == 0 ? name : fmt::format("{} : {}", name, field.bit_size);
}

class Rows {
 public:
  Rows(const types::Value& value, uint32_t bank, std::vector<Row>& rows)
      : value_(value), bank_(bank), rows_(rows) {}

  void start(Cell name, uint32_t at, std::string type) {
    const types::Variable& variable = value_.variable;
    rows_.push_back(
        {std::move(name),
         {variable.bank_offset ? types::format_operand(bank_, *variable.bank_offset + at)
                               : fmt::format("+{:#x}", variable.offset + at)},
         {std::move(type)},
         {}});
  }

  void go_on(std::string text, Ink ink = Ink::plain) {
    rows_.emplace_back(kValueColumn).push_back({std::move(text), ink});
  }

  void put_value(const Field& field, const std::string& suffix) {
    if (field.role != Field::Role::descriptor) {
      return put_wrapped(types::format_field(value_, field) + suffix, field);
    }
    const types::EncodingCall call = types::encoding_call(value_, field);
    rows_.back().back().text = call.function + suffix;
    for (const auto& [name, text] : call.arguments) go_on(fmt::format("  {} = {}", name, text));
  }

  void add_parts(const std::vector<Field>& fields) {
    for (size_t i = 0; i < fields.size();) {
      size_t repeats = 1;
      while (i + repeats < fields.size() && is_repeat(fields[i + repeats - 1], fields[i + repeats]))
        ++repeats;
      if (repeats < kRepeatsFolded) repeats = 1;
      const Field& field = fields[i];
      start({"  " + field.path, field.type != nullptr ? Ink::plain : Ink::faint}, field.at,
            type_of(field));
      put_value(field, repeats > 1 ? fmt::format(", {} times", grouped(repeats)) : "");
      i += repeats;
    }
  }

  // The host may have put a pointer where the device's layout has something else.
  void add_misplaced_addresses() {
    const types::Variable& variable = value_.variable;
    for (const run_file::Pointer& pointer : variable.words_in_allocations(*value_.bank)) {
      const uint32_t at = pointer.at - variable.offset;
      bool is_told = false;
      bool is_data = false;
      for (const Field& field :
           fields_in(value_, at, run_file::kAddressSize, types::Grain::scalars)) {
        is_data = is_data || field.role != Field::Role::padding;
        is_told = is_told || (variable.may_point_at(at) && field.size >= run_file::kAddressSize) ||
                  (field.size == 1 && field.bit_size == 0 && field.path.ends_with(']'));
      }
      if (is_told || !is_data) continue;
      start({fmt::format("  +{:#x}", at), Ink::yellow}, at, "");
      rows_.back().back() = {
          types::format_address(value_.run, value_.bank->word_at(pointer.at), &pointer) +
              " lies here, where the type has no pointer",
          Ink::yellow};
    }
  }

 private:
  // Members are each listed by name. Only elements and untyped words fold.
  bool is_repeat(const Field& first, const Field& next) const {
    const auto bytes = [this](const Field& field) {
      return as_text(value_.bytes().subspan(field.at, field.size));
    };
    const auto parent = [](const Field& field) {
      return std::string_view(field.path).substr(0, field.path.find_last_of("[+"));
    };
    return (first.type == nullptr || first.path.ends_with(']')) && first.type == next.type &&
           parent(first) == parent(next) && next.at == first.at + first.size &&
           bytes(first) == bytes(next);
  }

  // A long list goes on in the next row, after a comma.
  void put_wrapped(std::string_view text, const Field& field) {
    const bool is_list = field.type != nullptr && text.starts_with('{');
    for (bool first = true; first || !text.empty(); first = false) {
      size_t end = text.size();
      if (is_list && end > kValueWidth) {
        end = std::min(text.rfind(", ", kValueWidth), text.size() - 1) + 1;
      }
      if (!first) go_on("");
      rows_.back().back().text = text.substr(0, end);
      text.remove_prefix(end);
    }
  }

  const types::Value& value_;
  uint32_t bank_;
  std::vector<Row>& rows_;
};

}  // namespace

Row variable_columns(const char* first) {
  return {{first, Ink::bold}, {"operand", Ink::bold}, {"type", Ink::bold}, {"value", Ink::bold}};
}

std::string argument_label(size_t index, const types::Variable& argument) {
  return fmt::format("{}{}{}", index, argument.name.empty() ? "" : " ", argument.name);
}

void add_variable(const types::Value& value, const std::string& label, uint32_t bank,
                  const std::string& missing, std::vector<Row>& rows) {
  const types::Variable& variable = value.variable;
  std::vector<Field> fields = fields_in(value, 0, variable.size, types::Grain::rows);
  std::erase_if(fields, [](const Field& field) { return field.role == Field::Role::padding; });
  const bool is_one_value = fields.size() == 1 && fields[0].path.empty();
  const bool is_descriptor = is_one_value && fields[0].role == Field::Role::descriptor;
  Rows table(value, bank, rows);
  table.start({label}, 0, is_descriptor ? type_of(fields[0]) : type_of(variable));
  if (!missing.empty()) {
    rows.back().back() = {missing, Ink::red};
    return;
  }
  if (fields.empty()) {
    rows.back().back().text = "{}";
  } else if (is_one_value) {
    const bool is_float_argument =
        bank == run::kParameterBank && variable.type->kind == run::TypeKind::float32;
    table.put_value(fields[0], is_float_argument ? types::doubt_about_float(value.bytes()) : "");
  } else {
    table.add_parts(fields);
  }
  if (variable.is_typed() && variable.size > run_file::kAddressSize) {
    table.add_misplaced_addresses();
  }
}

}  // namespace cudatap::render
