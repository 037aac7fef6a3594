// Types for tests, as debug information would give them.
#pragma once

#include <cstring>
#include <stdexcept>

#include "cmd/declarations/library_types.h"
#include "cmd/records/type.h"
#include "common/base/bytes.h"

namespace cudatap::testing {

using run::TypeKind;
using run::TypeRef;

inline TypeRef builtin(const char* name) {
  return declarations::library_type(name);
}

inline TypeRef made(const run::Type& type) {
  if (const std::string flaw = flaw_in(type); !flaw.empty()) throw std::logic_error(flaw);
  return std::make_shared<run::Type>(type);
}

inline TypeRef array_of(const TypeRef& element, uint32_t count) {
  return made({TypeKind::array, element->name + '[' + std::to_string(count) + ']',
               element->size * count, element});
}

inline TypeRef struct_of(const char* name, uint32_t size, const std::vector<run::Member>& members,
                         TypeKind kind = TypeKind::structure) {
  return made({.kind = kind, .name = name, .size = size, .members = members});
}

// It has padding after `tag` and after `steps`.
struct Config {
  char tag;
  float dt;
  float* input;
  short steps;
};

inline TypeRef config_type() {
  return struct_of("Config", sizeof(Config),
                   {{"tag", builtin("char"), offsetof(Config, tag)},
                    {"dt", builtin("float"), offsetof(Config, dt)},
                    {"input", builtin("float*"), offsetof(Config, input)},
                    {"steps", builtin("short"), offsetof(Config, steps)}});
}

inline ByteBuffer config_bytes(float dt, uint64_t input, int padding = 0) {
  ByteBuffer bytes(sizeof(Config), static_cast<std::byte>(padding));
  const auto put = [&bytes](size_t at, auto value) {
    std::memcpy(&bytes[at], &value, sizeof value);
  };
  put(offsetof(Config, tag), 'a');
  put(offsetof(Config, dt), dt);
  put(offsetof(Config, input), input);
  put(offsetof(Config, steps), short{7});
  return bytes;
}

}  // namespace cudatap::testing
