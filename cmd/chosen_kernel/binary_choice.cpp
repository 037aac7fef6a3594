#include "cmd/chosen_kernel/binary_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "cmd/chosen_kernel/architecture.h"
#include "cmd/chosen_kernel/name_choice.h"
#include "cmd/declarations/mangled.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/cubin.h"
#include "common/cubin/module_code.h"

namespace cudatap {
namespace {

constexpr size_t kMostVersionsListed = 20;

std::set<unsigned> architectures_of(const Binary& binary) {
  std::set<unsigned> sms;
  for (const StoredCubin& cubin : binary.cubins()) sms.insert(cubin.entry.sm);
  return sms;
}

unsigned commonest_architecture(const Binary& binary) {
  std::map<unsigned, size_t> counts;
  for (const StoredCubin& cubin : binary.cubins()) ++counts[cubin.entry.sm];
  return std::ranges::max_element(
             counts, {}, [](const auto& count) { return std::pair(count.second, count.first); })
      ->first;
}

// A library may have a few kernels for sm_89, and leave all others to its code for sm_80.
std::string place_searched(const Binary& binary, unsigned sm, bool matched) {
  std::set<unsigned> others = architectures_of(binary);
  if (others.size() == 1) return binary.name();
  std::string place = fmt::format("{} for {}", binary.name(), architecture_name(sm));
  std::erase_if(others, [sm](unsigned other) { return other >= sm || other / 10 != sm / 10; });
  if (matched || others.empty()) return place;
  return fmt::format("{} (such a GPU also runs its code for {})", place,
                     architecture_names(others));
}

std::string why_absent(const Binary& binary, const WantedArchitecture& wanted) {
  std::string message = fmt::format("{} has no cubin for {}, only for {}", binary.name(),
                                    architecture_name(wanted.sm, wanted.target),
                                    architecture_names(architectures_of(binary)));
  std::vector<FatbinEntry> entries;
  for (const StoredCubin& cubin : binary.cubins()) entries.push_back(cubin.entry);
  const std::vector<FatbinEntry> best = best_entries(entries, FatbinEntry::Kind::cubin, wanted.sm);
  if (!best.empty()) {
    message += fmt::format(". Such a GPU runs the code that --arch {} shows",
                           architecture_name(best.front().sm));
  } else if (std::ranges::any_of(
                 binary.ptx(), [&](const StoredCubin& ptx) { return ptx.entry.sm <= wanted.sm; })) {
    message += ". For such a GPU the driver compiles the file's PTX: record a run, and give that";
  }
  return message;
}

// Offsets in bank 0 differ by architecture, so none is taken for granted.
std::vector<size_t> cubins_to_search(const Binary& binary, const KernelChoice& choice) {
  const std::vector<StoredCubin>& cubins = binary.cubins();
  if (choice.cubin && *choice.cubin >= cubins.size()) {
    throw Error(fmt::format("{} has no cubin {}: it has {}, counted from 0", binary.name(),
                            *choice.cubin, count_of(cubins.size(), "cubin")));
  }
  std::optional<WantedArchitecture> wanted;
  if (choice.arch) wanted.emplace(*choice.arch);
  if (choice.cubin) {
    const FatbinEntry& entry = cubins[*choice.cubin].entry;
    if (!wanted || wanted->accepts(entry)) return {*choice.cubin};
    throw Error(fmt::format("{} is for {}, which --arch does not match",
                            binary.place_of(*choice.cubin),
                            architecture_name(entry.sm, entry.target)));
  }
  if (const std::set<unsigned> sms = architectures_of(binary); !wanted && sms.size() > 1) {
    throw Error(fmt::format("{} has code for {}. Choose one, as with --arch {}", binary.name(),
                            architecture_names(sms),
                            architecture_name(commonest_architecture(binary))));
  }
  std::vector<size_t> found;
  for (size_t index = 0; index < cubins.size(); ++index) {
    if (!wanted || wanted->accepts(cubins[index].entry)) found.push_back(index);
  }
  if (wanted && found.empty()) throw Error(why_absent(binary, *wanted));
  return found;
}

size_t choose_namesake(Binary& binary, const std::string& name, const std::vector<size_t>& cubins) {
  if (cubins.size() == 1) return cubins.front();
  std::unordered_set<Hash> seen;
  std::vector<size_t> versions;
  for (const size_t index : cubins) {
    try {
      const ByteBuffer cubin = unpack(binary.cubins()[index].entry);
      if (seen.insert(kernel_fingerprint(cubin, name)).second) versions.push_back(index);
    } catch (const Error& error) {
      binary.note_damage(binary.place_of(index), error.what());
    }
  }
  if (versions.size() <= 1) return versions.empty() ? cubins.front() : versions.front();
  std::string message =
      fmt::format("{} has {} different kernels named {}. Choose one:", binary.name(),
                  versions.size(), printable(declarations::readable_name(name)));
  for (size_t i = 0; i < std::min(versions.size(), kMostVersionsListed); ++i) {
    const StoredCubin& cubin = binary.cubins()[versions[i]];
    message += fmt::format("\n  --cubin {}  {}", versions[i],
                           architecture_name(cubin.entry.sm, cubin.entry.target));
    if (!cubin.member.empty()) message += ", in " + printable(cubin.member);
  }
  throw Error(message);
}

}  // namespace

Hash kernel_fingerprint(Bytes file, const std::string& name) {
  const Cubin cubin(file);
  const std::unique_ptr<ModuleCode> code = read_cubin(file);
  const std::optional<uint32_t> symbol = cubin.find_kernel(name);
  const std::optional<KernelCode> kernel = code->kernel(name);
  if (!symbol || !kernel) throw Error("the kernel is gone: the file changed while it was read");
  std::string all = kernel->hash.hex();
  all += hash_of(cubin.elf().section(cubin.elf().symbol(*symbol).section).bytes).hex();
  for (const ParameterSlot& slot : code->parameters(name).value_or(std::vector<ParameterSlot>())) {
    all += fmt::format(" {}+{}", slot.offset, slot.size);
  }
  for (const Variable& constant :
       kernel->may_read_constants ? code->constants() : std::vector<Variable>()) {
    all += fmt::format(" {} {}+{} {}", without_file_id(constant.name),
                       constant.bank_offset.value_or(0), constant.size,
                       hash_of(code->initial_bytes(constant.name)).hex());
  }
  return hash_of(as_bytes(all));
}

KernelInBinary choose_in_binary(Binary& binary, const KernelChoice& choice) {
  if (choice.launch) {
    throw Error(binary.name() + " is not a run, so it has no launches: use --kernel, not --launch");
  }
  const std::vector<size_t> searched = cubins_to_search(binary, choice);
  NameChoice names(choice.kernel);
  std::map<std::string, std::vector<size_t>> cubins_by_name;
  bool any_sound = false;
  for (const size_t index : searched) {
    try {
      const ByteBuffer bytes = unpack(binary.cubins()[index].entry);
      const Cubin cubin(bytes);
      for (const uint32_t kernel : cubin.kernels()) {
        std::string name(cubin.elf().symbol(kernel).name);
        if (names.offer(name)) cubins_by_name[std::move(name)].push_back(index);
      }
      any_sound = true;
    } catch (const Error& error) {
      binary.note_damage(binary.place_of(index), error.what());
    }
  }
  const std::string place =
      choice.cubin
          ? binary.place_of(*choice.cubin)
          : place_searched(binary, binary.cubins()[searched.front()].entry.sm, names.matched());
  if (!any_sound) throw Error(place + " has no cubin that can be read");
  const std::string name = names.choose(place);
  return {choose_namesake(binary, name, cubins_by_name[name]), name};
}

}  // namespace cudatap
