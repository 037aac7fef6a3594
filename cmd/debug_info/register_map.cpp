#include "cmd/debug_info/register_map.h"

#include "common/base/checked_reader.h"
#include "common/cubin/find_section.h"

namespace cudatap::debug_info {

std::vector<RegisterRange> register_ranges(const CubinElf& elf, std::string_view function) {
  std::vector<RegisterRange> ranges;
  const std::optional<uint32_t> index = find_section(elf, ".nv_debug_info_reg_sass");
  if (!index) return ranges;
  CheckedReader reader(elf.section(*index).bytes, "the cubin's map of registers");
  while (reader.remaining() > 0 && ranges.empty()) {
    const bool is_wanted = reader.next_string() == function;
    for (auto count = reader.next<uint32_t>(); count > 0; --count) {
      const RegisterRange range{reader.next<uint32_t>(), reader.next_string(),
                                reader.next<uint32_t>(), reader.next<uint32_t>(),
                                reader.next<uint32_t>()};
      if (is_wanted) ranges.push_back(range);
    }
  }
  return ranges;
}

}  // namespace cudatap::debug_info
