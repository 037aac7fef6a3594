#include "cmd/chosen_kernel/architecture.h"

#include <elf.h>

#include <charconv>

#include "common/base/checked_reader.h"
#include "common/base/printable.h"
#include "common/cubin/elf.h"
#include "common/cubin/nv_info.h"
#include "common/cubin/ptx_tokens.h"

namespace cudatap {
namespace {

bool is_for_one_architecture(const CubinElf& elf) {
  // Up to this ABI version a flag in the header tells, and then a record of .nv.compat.
  constexpr uint8_t kLastAbiWithFlag = 7;
  constexpr uint32_t kFlag = 0x800;
  constexpr InfoAttribute kRecord{0x09};
  const auto header = CheckedReader(elf.file(), "the cubin").at<Elf64_Ehdr>(0);
  if (header.e_ident[EI_ABIVERSION] <= kLastAbiWithFlag) return (header.e_flags & kFlag) != 0;
  for (const Section& section : elf.sections()) {
    if (section.name != ".nv.compat") continue;
    for (const InfoRecord& record : info_records(section.bytes)) {
      if (record.attribute == kRecord) return record.value != 0;
    }
  }
  return false;
}

}  // namespace

WantedArchitecture::WantedArchitecture(const std::string& text) {
  std::string_view rest = text;
  if (rest.starts_with("sm") || rest.starts_with("SM")) {
    rest.remove_prefix(rest.substr(2).starts_with('_') ? 3 : 2);
  }
  const auto [end, failure] = std::from_chars(rest.begin(), rest.end(), sm);
  const std::string_view letter(end, rest.end());
  if (letter == "a") target = FatbinEntry::Target::architecture;
  if (letter == "f") target = FatbinEntry::Target::family;
  if (failure != std::errc() || (!letter.empty() && target == FatbinEntry::Target::plain)) {
    throw Error("--arch '" + printable(text) + "' is not an architecture: give one as in sm_90");
  }
}

FatbinEntry entry_of_cubin(Bytes cubin) {
  const CubinElf elf(cubin);
  const FatbinEntry::Target target =
      is_for_one_architecture(elf) ? FatbinEntry::Target::architecture : FatbinEntry::Target::plain;
  return {FatbinEntry::Kind::cubin,       elf.sm(), target,
          FatbinEntry::Compression::none, cubin,    cubin.size()};
}

FatbinEntry entry_of_ptx(Bytes ptx) {
  PtxTokens tokens(as_text(ptx));
  std::string_view word = tokens.next();
  while (!word.empty() && word != ".target") word = tokens.next();
  do {
    word = tokens.next();
    if (!word.starts_with("sm_") && !word.starts_with("compute_")) continue;
    word.remove_prefix(word.find('_') + 1);
    FatbinEntry entry{FatbinEntry::Kind::ptx,         0,   FatbinEntry::Target::plain,
                      FatbinEntry::Compression::none, ptx, ptx.size()};
    std::from_chars(word.begin(), word.end(), entry.sm);
    if (word.ends_with('a')) entry.target = FatbinEntry::Target::architecture;
    if (word.ends_with('f')) entry.target = FatbinEntry::Target::family;
    if (entry.sm != 0) return entry;
  } while (tokens.accept(","));
  throw Error("the PTX is damaged: it names no target architecture");
}

std::string architecture_name(unsigned sm, FatbinEntry::Target target) {
  std::string name = "sm_" + std::to_string(sm);
  if (target == FatbinEntry::Target::architecture) name += 'a';
  if (target == FatbinEntry::Target::family) name += 'f';
  return name;
}

std::string architecture_names(const std::set<unsigned>& sms) {
  std::string text;
  for (const unsigned sm : sms) {
    if (!text.empty()) text += sm == *sms.rbegin() ? " and " : ", ";
    text += architecture_name(sm);
  }
  return text;
}

}  // namespace cudatap
