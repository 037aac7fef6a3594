// NVIDIA does not document operand widths. These come from what ptxas makes of parameters of each
// type, and from the opcodes for which nvdisasm decodes a constant operand.
#include "cmd/operands/opcode.h"

#include <algorithm>
#include <array>
#include <utility>

namespace cudatap::banks {

enum class Opcode::Family : uint8_t {
  bits,
  integer,
  float32,
  float64,
  half_pair,
  load,
  multiply_add,
  short_multiply_add,
  from_float,
  from_integer,
  pack,
  special_function,
  jump,
  texture,
};

namespace {

using Family = Opcode::Family;

// Each name has a space on either side.
constexpr std::array<std::pair<Family, std::string_view>, 14> kFamilies{{
    {Family::bits,
     " BFE BFI BMOV BREV FCMP FLO FSEL ICMP LOP LOP3 MOV P2R PLOP3 POPC PRMT R2P SEL SHF "
     "WARPSYNC "},
    {Family::integer,
     " BMSK I2FP I2IP IABS IADD IADD3 IDP IMADSP IMNMX IMUL ISCADD ISET ISETP LEA NANOSLEEP SGXT "
     "SHL SHR VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX VIMNMX3 "},
    {Family::float32, " F2IP FADD FCHK FFMA FMNMX FMUL FSET FSETP RRO "},
    {Family::float64, " DADD DFMA DMNMX DMUL DSET DSETP "},
    {Family::half_pair, " HADD2 HFMA2 HMNMX2 HMUL2 HSET2 HSETP2 VHMNMX "},
    {Family::load, " LDC LDCU ULDC "},
    {Family::multiply_add, " IMAD "},
    {Family::short_multiply_add, " XMAD "},
    {Family::from_float, " F2F F2I FRND "},
    {Family::from_integer, " I2F I2I "},
    {Family::pack, " F2FP "},
    {Family::special_function, " MUFU "},
    {Family::jump, " CALL JCAL JMP "},
    {Family::texture, " SUATOM SULD SURED SUST TEX TEXS TLD TLD4 TLD4S TLDS TMML TXD TXQ "},
}};

constexpr Read kWord{4, ReadAs::unknown};
constexpr Read kInteger{4, ReadAs::integer};
constexpr Read kFloat{4, ReadAs::float32};
constexpr Read kDouble{8, ReadAs::float64};

constexpr std::array<std::pair<std::string_view, Read>, 12> kTypes{{
    {"S8", {1, ReadAs::integer}},
    {"U8", {1, ReadAs::integer}},
    {"S16", {2, ReadAs::integer}},
    {"U16", {2, ReadAs::integer}},
    {"S32", kInteger},
    {"U32", kInteger},
    {"S64", {8, ReadAs::integer}},
    {"U64", {8, ReadAs::integer}},
    {"F16", {2, ReadAs::half}},
    {"BF16", {2, ReadAs::bfloat16}},
    {"F32", kFloat},
    {"F64", kDouble},
}};

// In `IMAD D, A, B, C`, only B or C can be a constant.
constexpr size_t kFactor = 2;
constexpr size_t kAddend = 3;

// Code addresses, and the addend of IMAD.HI, have 64 bits from here on.
constexpr unsigned kVolta = 70;

}  // namespace

std::optional<Opcode> Opcode::named(std::string_view word) {
  const std::string_view stem = word.substr(0, word.find('.'));
  const std::string spaced = std::string(1, ' ').append(stem).append(1, ' ');
  for (const auto& [family, names] : kFamilies) {
    if (names.find(spaced) != std::string_view::npos) {
      return Opcode(family, word.substr(stem.size()));
    }
  }
  return std::nullopt;
}

Opcode::Opcode(Family family, std::string_view suffixes) : family_(family) {
  for (const char letter : suffixes) {
    if (letter == '.') {
      suffixes_.emplace_back();
    } else {
      suffixes_.back() += letter;
    }
  }
}

Read Opcode::read_at(size_t position, unsigned sm) const {
  switch (family_) {
    case Family::bits:
      return has("64") ? Read{8} : kWord;
    case Family::integer:
      return has("64") ? Read{8, ReadAs::integer} : kInteger;
    case Family::float32:
      return kFloat;
    case Family::float64:
      return kDouble;
    case Family::half_pair:
      return {4, has("BF16_V2") ? ReadAs::bfloat16 : ReadAs::half};
    case Family::load:
      return load();
    case Family::multiply_add:
      return multiply_add(position, sm);
    case Family::short_multiply_add:
      return short_multiply_add(position);
    case Family::from_float:
      return last_type("FB", kFloat);
    case Family::from_integer:
      return last_type("SU", kInteger);
    case Family::pack:
      return pack(position);
    case Family::special_function:
      return special_function();
    case Family::jump:
      return {sm < kVolta ? 4U : 8U};
    case Family::texture:
      return {4, ReadAs::handle};
  }
  return {};
}

// .MRG puts the factor's low half into the result.
bool Opcode::ignores_selector() const {
  return family_ == Family::short_multiply_add && has("MRG");
}

// With .B the handle is in a register.
bool Opcode::takes_handle() const {
  return family_ == Family::texture && !has("B");
}

bool Opcode::has(std::string_view suffix) const {
  return std::ranges::find(suffixes_, suffix) != suffixes_.end();
}

// A conversion names its destination's type and then its source's. Either is left out if it has
// 32 bits, unless both are integers or both are not.
Read Opcode::last_type(std::string_view initials, Read otherwise) const {
  for (auto suffix = suffixes_.rbegin(); suffix != suffixes_.rend(); ++suffix) {
    for (const auto& [name, read] : kTypes) {
      if (name == *suffix && initials.find(name.front()) != std::string_view::npos) return read;
    }
  }
  return otherwise;
}

Read Opcode::load() const {
  if (has("128")) return {16};
  if (has("64")) return {8};
  // Halves and bytes of any type are loaded as unsigned.
  if (has("U8")) return {1};
  if (has("U16")) return {2};
  if (has("S8") || has("S16")) return last_type("S", kWord);
  const auto is_size = [](const std::string& suffix) {
    return suffix != "32" && suffix.find_first_of("0123456789") != std::string::npos;
  };
  return std::ranges::any_of(suffixes_, is_size) ? Read{} : kWord;
}

Read Opcode::multiply_add(size_t position, unsigned sm) const {
  if (has("MOV")) return kWord;
  const bool long_addend = has("WIDE") || (has("HI") && sm >= kVolta);
  if (!long_addend || position == kFactor) return kInteger;
  return {position == kAddend ? 8U : 0U, ReadAs::integer};
}

Read Opcode::short_multiply_add(size_t position) const {
  if (position == kAddend || ignores_selector()) return kInteger;
  return {position == kFactor ? 2U : 0U, ReadAs::integer};
}

// With MERGE_C, the last operand only fills the rest of the result.
Read Opcode::pack(size_t position) const {
  if (has("PACK_AB") || has("PACK_B")) return kFloat;
  if (has("PACK_AB_MERGE_C") && position == 2) return kFloat;
  if (has("UNPACK_B_MERGE_C") && has("F16") && position == 1) return {4, ReadAs::half};
  return {};
}

Read Opcode::special_function() const {
  if (has("RCP64H") || has("RSQ64H")) return {4, ReadAs::float64_high};
  if (has("F16_V2")) return {4, ReadAs::half};
  if (has("BF16_V2")) return {4, ReadAs::bfloat16};
  return last_type("FB", kFloat);
}

}  // namespace cudatap::banks
