#include "cmd/assignments/change_text.h"

#include <fmt/core.h>

#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::assignments {
namespace {

constexpr size_t kMostChangesListed = 8;

// The innermost one that was there at the launch.
run::Id allocation_holding(const run_file::Run& run, const run_file::Launch& launch,
                           uint64_t address) {
  run::Id found = run_file::kNoId;
  for (const run::Allocation& each : run.allocations) {
    const bool is_live = run.threads[each.thread].process == run.process_of(launch) &&
                         run.first_launch_after[each.id] <= launch.n &&
                         launch.n < run.first_launch_after_free[each.id];
    const bool holds = address - each.address < each.size ||
                       (each.device_address && address - *each.device_address < each.size);
    if (is_live && holds &&
        (found == run_file::kNoId || each.size <= run.allocations[found].size)) {
      found = each.id;
    }
  }
  return found;
}

// Bytes that the run does not have, in the form that its values print from.
class LooseBank {
 public:
  LooseBank(const run_file::Run& run, const run_file::Launch& launch, Bytes bytes) : bank_{bytes} {
    for (uint32_t at = 0; at + run_file::kAddressSize <= bytes.size();
         at += run_file::kAddressSize) {
      if (bank_.word_at(at) == 0) continue;
      const run::Id allocation = allocation_holding(run, launch, bank_.word_at(at));
      if (allocation == run_file::kNoId) continue;
      pointers_.push_back({.at = at & run_file::Pointer::kLastPlace, .allocation = allocation});
    }
    bank_.pointers = pointers_;
  }
  LooseBank(const LooseBank&) = delete;
  LooseBank& operator=(const LooseBank&) = delete;

  const run_file::Bank* bank() const { return &bank_; }

 private:
  std::vector<run_file::Pointer> pointers_;
  run_file::Bank bank_;
};

}  // namespace

std::string describe_change(const run_file::Run& run, const run_file::Launch& launch,
                            const Place& place, const types::Field& written, Bytes before,
                            Bytes after) {
  // A cast may have given the field a type that the variable lacks, so it stands alone here.
  const run::TypeRef type = std::make_shared<run::Type>(*written.type);
  types::Variable variable({.type = type}, 0, type->size);
  // A bit field need not touch as many bytes as its type has.
  variable.size = written.size;
  const bool is_bit_field = written.bit_size != 0;
  const LooseBank old_bank(run, launch, before.subspan(written.at, written.size));
  const LooseBank new_bank(run, launch, after.subspan(written.at, written.size));
  const std::string name = place.name + written.path;
  const types::Value old_value{run, variable, old_bank.bank()};
  const types::Value new_value{run, variable, new_bank.bank()};
  types::Field whole = written;
  whole.path.clear();
  whole.at = 0;
  const bool is_one =
      is_bit_field ||
      (type->kind == run::TypeKind::opaque && written.size <= run_file::kAddressSize) ||
      (type->kind == run::TypeKind::array && type->element->kind == run::TypeKind::character);
  const std::vector<types::Field> parts =
      is_one ? std::vector{whole}
             : types::fields_in(new_value, 0, written.size, types::Grain::scalars);

  std::string text;
  size_t count = 0;
  for (const types::Field& part : parts) {
    const std::string from = types::format_field(old_value, part);
    const std::string to = types::format_field(new_value, part);
    if (from == to && parts.size() == 1) return fmt::format("{}{} stays {}", name, part.path, to);
    if (from == to || ++count > kMostChangesListed) continue;
    text += fmt::format("{}{}{} {} -> {}", text.empty() ? "" : ", ", name, part.path, from, to);
  }
  if (count > kMostChangesListed)
    text += fmt::format(", and {} more", grouped(count - kMostChangesListed));
  return count == 0 ? name + " stays as it is" : text;
}

}  // namespace cudatap::assignments
