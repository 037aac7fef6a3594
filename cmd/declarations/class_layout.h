// Places bases and members as the Itanium C++ ABI does on x86-64, or refuses where that is in
// doubt.
#pragma once

#include "cmd/declarations/cursor.h"
#include "cmd/records/type.h"

namespace cudatap::declarations {

// A derived class puts its members in the tail padding of a base unless that is a POD. In some
// cases, such as a default member initialiser, compilers and standards differ on what is one.
enum class Pod : uint8_t { yes, unsure, no };

// A complete type, with all that its place in a class depends on.
struct Layout {
  run::TypeRef type;
  uint32_t alignment = 1;
  Pod pod = Pod::yes;
  // The bytes that it keeps for itself as a base, with each `Pod::unsure` taken as no and as yes.
  uint32_t least_data_size = 0;
  uint32_t most_data_size = 0;
  // The identities of the empty classes at its offset 0. Two of one type may not share an address.
  std::vector<uint64_t> empty_classes;
  // The members in it at any depth, and itself: what it costs to check it.
  uint64_t parts = 1;
};

// Of a type without tail padding.
Layout dense_layout(run::TypeRef type, uint32_t alignment, Pod pod = Pod::yes);

struct Attributes {
  // The least that `alignas` and its like allow. 0 if there is none.
  uint32_t alignment = 0;
  bool is_packed = false;
};

// A base or a member, as it is declared.
struct ClassPart {
  // What an error points at.
  Token place;
  std::string name;
  Layout layout;
  Attributes attributes;
  bool is_base = false;
  bool is_bit_field = false;
  uint32_t bits = 0;
};

struct ClassBody {
  Token place;
  std::string name;
  uint64_t identity = 0;
  bool is_union = false;
  Attributes attributes;
  // As far as its functions, its access labels and its initialisers tell.
  Pod pod = Pod::yes;
  // Bases first.
  std::vector<ClassPart> parts;
};

// Throws Refusal.
Layout lay_out(const ClassBody& body);

}  // namespace cudatap::declarations
