// Turns the VALUE of an assignment into bytes, by the type of its place.
#pragma once

#include "cmd/assignments/place.h"

namespace cudatap::assignments {

// It works on a copy of the variable. All of it throws Error.
class ValueWriter {
 public:
  ValueWriter(const types::TypedRun& typed, const run_file::Launch& launch, const Place& place,
              Bytes variable)
      : typed_(typed), launch_(launch), place_(place), bytes_(variable.begin(), variable.end()) {}

  // Gives the field that it wrote, whose type may be the writer's own.
  types::Field write(std::string_view text);
  // Of the whole variable.
  Bytes bytes() const { return bytes_; }

 private:
  // Takes a cast off `text`. Null if it has none.
  const run::Type* take_cast(std::string_view& text);
  types::Field write_at_offset(types::Field field, std::string_view text);
  types::Field write_field(types::Field field, std::string_view text);
  void write_untyped(const types::Field& field, std::string_view text);
  void write_elements(const types::Field& array, std::string_view text);
  void write_members(const types::Field& aggregate, std::string_view text);
  void write_string(const types::Field& array, std::string_view text);
  __uint128_t scalar_bits(const types::Field& field, std::string_view text) const;
  uint64_t address_in(std::string_view text) const;
  void store(const types::Field& field, __uint128_t bits);
  std::string name_of(const types::Field& field) const { return place_.name + field.path; }

  const types::TypedRun& typed_;
  const run_file::Launch& launch_;
  const Place& place_;
  ByteBuffer bytes_;
  std::vector<run::TypeRef> named_types_;
};

}  // namespace cudatap::assignments
