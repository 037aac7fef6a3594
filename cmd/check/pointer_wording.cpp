#include "cmd/check/pointer_wording.h"

#include <fmt/core.h>

#include "cmd/declarations/mangled.h"
#include "cmd/run_file/graphs.h"
#include "cmd/run_file/host_memory.h"
#include "cmd/types/field.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"

namespace cudatap::check {
namespace {

using findings::Finding;
using run_file::kNoId;

std::string seconds_in(uint64_t time) {
  return fmt::format("at {:.3f} s", static_cast<double>(time) / 1e9);
}

// "allocation 3, a tensor of 512 bytes"
std::string allocation_in_words(const run::Allocation& allocation) {
  const std::string size = count_of(allocation.size, "byte");
  const std::string what = allocation.kind == AllocationKind::tensor ? "a tensor of " + size
                           : !allocation.name.empty()
                               ? "the variable " + declarations::readable_name(allocation.name)
                               : fmt::format("{} of {} memory", size, name_of(allocation.kind));
  return fmt::format("allocation {}, {}", allocation.id, what);
}

class PointerWording {
 public:
  PointerWording(const run_file::Run& run, const MemoryState& memory, const BadPointer& bad)
      : run_(run),
        memory_(memory),
        bad_(bad),
        variable_(bad.variable),
        address_(bad.bank.word_at(bad.word.at)),
        finding_{std::string(kind_of(bad)), certainty_of(bad), "", bad.launch.n} {}

  Finding finding() && {
    name_the_word();
    finding_.data.emplace_back("address", hex_address(address_));
    if (bad_.flaw.allocation != kNoId) {
      describe_allocation(run_.allocations[bad_.flaw.allocation]);
    } else if (bad_.flaw.kind == Flaw::Kind::host) {
      describe_host_memory();
    } else {
      finding_.summary += " points to no memory that the run knows";
      finding_.evidence.push_back({"address", hex_address(address_)});
      finding_.next_step = "see that it was set, and that its allocation succeeded";
    }
    add_doubts();
    return std::move(finding_);
  }

 private:
  void name_the_word() {
    const uint32_t at = bad_.word.at - variable_.offset;
    finding_.offset = at;
    std::string path;
    if (variable_.size > run_file::kAddressSize || variable_.type->has_members()) {
      path = types::field_with_bit({run_, variable_, &bad_.bank}, uint64_t{at} * 8).path;
    }
    const bool has_name = !path.empty() && path.front() != '+';
    if (has_name) {
      finding_.field =
          variable_.name + path.substr(variable_.name.empty() && path.front() == '.' ? 1 : 0);
    }
    const std::string part = has_name ? finding_.field : variable_.name;
    if (bad_.is_constant) {
      finding_.symbol = variable_.name;
      finding_.summary = "the constant " + part;
    } else {
      finding_.argument = bad_.word.variable;
      finding_.summary =
          fmt::format("argument {}{}", bad_.word.variable, part.empty() ? "" : " (" + part + ')');
    }
    if (!has_name && variable_.size > run_file::kAddressSize) {
      finding_.summary = fmt::format("the word at offset {} of {}", at, finding_.summary);
    }
  }

  std::optional<HostRegionKind> host_region() const {
    const run::Id process = run_.process_of(bad_.launch);
    for (const run::HostRegion& region : run_file::limits_of(run_).host_regions) {
      if (region.process == process && region.start <= address_ && address_ < region.end) {
        return region.kind;
      }
    }
    const run_file::HostMemory::OfProcess& host = run_file::host_memory_of(run_, bad_.launch);
    if (host.range_of(address_) == host.range_of(host.stack)) return HostRegionKind::stack;
    return std::nullopt;
  }

  void describe_host_memory() {
    static constexpr const char* kRegions[] = {"the host stack", "the host heap",
                                               "the host's static data"};
    const std::optional<HostRegionKind> region = host_region();
    finding_.summary += " points to ";
    finding_.summary += region ? kRegions[static_cast<size_t>(*region)] : "pageable host memory";
    const bool is_known = run_file::limits_of(run_).pageable_memory_access.contains(
        run_.module_of(bad_.launch).context);
    finding_.summary +=
        is_known ? ", which the device cannot reach" : ", which few devices can reach";
    finding_.evidence.push_back({"address", hex_address(address_)});
    finding_.data.emplace_back("memory", std::string(region ? name_of(*region) : "host"));
    finding_.next_step =
        is_closure(variable_)
            ? "if the lambda uses a member, it captures `this`: copy the member to a local "
              "first, or capture [*this]"
        : region == HostRegionKind::static_data
            ? "for a __device__ variable, pass what cudaGetSymbolAddress gives; else copy the data "
              "to device memory"
            : "pass the value itself, or copy the data to device, managed or pinned memory";
  }

  void describe_allocation(const run::Allocation& allocation) {
    const uint64_t offset = run_.offset_in(allocation.id, address_);
    finding_.evidence.push_back(
        {"address", fmt::format("{}, {} into {}", hex_address(address_), count_of(offset, "byte"),
                                allocation_in_words(allocation))});
    finding_.data.emplace_back("allocation", int64_t{allocation.id});
    finding_.data.emplace_back("allocation_offset", static_cast<int64_t>(offset));
    finding_.related.push_back(
        {"allocated", seconds_in(allocation.time), {}, allocation.site.value_or(kNoId)});
    const int32_t device = run_.context_of(bad_.launch).device.value_or(0);
    if (bad_.flaw.kind == Flaw::Kind::freed) {
      describe_free(allocation);
    } else if (bad_.flaw.kind == Flaw::Kind::unmapped) {
      finding_.summary += " points to a part of a reserved range that is not mapped";
      finding_.next_step = "map it with cuMemMap before the launch, and keep it mapped";
    } else if (bad_.flaw.kind == Flaw::Kind::no_access) {
      finding_.summary +=
          fmt::format(" points to a mapping that device {} has no access to", device);
      finding_.next_step = "call cuMemSetAccess for this device after each cuMemMap";
    } else {
      const int32_t home = run_.contexts[allocation.context].device.value_or(0);
      finding_.summary += fmt::format(
          " points to memory of device {}, and the launch is on device {} without peer access",
          home, device);
      finding_.data.emplace_back("device", int64_t{device});
      finding_.data.emplace_back("memory_device", int64_t{home});
      finding_.next_step =
          allocation.kind == AllocationKind::async
              ? "launch on the memory's device, or call cudaMemPoolSetAccess"
              : "launch on the memory's device, or call cudaDeviceEnablePeerAccess";
    }
  }

  void describe_free(const run::Allocation& allocation) {
    const bool is_tensor = allocation.kind == AllocationKind::tensor;
    finding_.summary +=
        is_tensor ? " points to a tensor that was freed" : " points to memory that was freed";
    finding_.next_step =
        is_tensor ? "keep a reference to the tensor for as long as its address is used"
                  : "free it only after its last launch, or pass the buffer that replaced it";
    const run::Free* free = memory_.free_of(allocation.id);
    if (bad_.launch.node != kNoId && !bad_.is_constant) {
      const auto& setting = run_.graphs->settings[run_.graphs->nodes[bad_.launch.node].setting];
      if (free != nullptr && free->time > setting.time) {
        finding_.summary += setting.captured ? " after the capture" : " after the node was set";
        finding_.next_step =
            "keep the buffer for as long as the graph is launched, or capture or update the graph "
            "again";
      }
      finding_.related.push_back(
          {setting.captured ? "captured" : "set", seconds_in(setting.time), {}, bad_.launch.site});
    }
    if (free != nullptr) {
      const char* how =
          free->implicit ? ", with its context or module, or by a call that was not seen" : "";
      finding_.related.push_back(
          {"freed", seconds_in(free->time) + how, {}, free->site.value_or(kNoId)});
    }
    const run::Id owner = memory_.last_owner(run_.process_of(bad_.launch), address_);
    if (owner != kNoId && owner > allocation.id && free != nullptr &&
        run_.allocations[owner].time >= free->time) {
      const run::Allocation& heir = run_.allocations[owner];
      finding_.summary += ", and has been reused";
      finding_.related.push_back({"reused",
                                  seconds_in(heir.time) + " for " + allocation_in_words(heir),
                                  {},
                                  heir.site.value_or(kNoId)});
      finding_.data.emplace_back("reused_by", int64_t{owner});
    }
    if (bad_.launch.node != kNoId) {
      const run_file::Graphs::Replay& replay = run_file::replay_of(run_, bad_.launch);
      finding_.related.push_back({"replayed", seconds_in(bad_.launch.time), {}, replay.site});
    }
  }

  void add_doubts() {
    const run_file::Pointer* pointer = bad_.bank.pointer_at(bad_.word.at);
    if (pointer != nullptr && pointer->end_of != kNoId && !memory_.free_of(pointer->end_of)) {
      finding_.evidence.push_back(
          {"or", fmt::format("the end of allocation {}, which would be legal", pointer->end_of)});
    }
    finding_.evidence.push_back(
        {"code", fmt::format("the kernel {} this word{}", bad_.word.is_named ? "reads" : "may read",
                             bad_.word.is_typed ? "" : ", which is not known to be a pointer")});
    if (bad_.is_habit) {
      finding_.evidence.push_back(
          {"but", "this kernel is also given such addresses that it leaves alone"});
    }
    if (bad_.fate == Fate::faulted) {
      finding_.evidence.push_back({"launch", "it faulted"});
    } else if (bad_.fate == Fate::in_flight_at_fault) {
      finding_.evidence.push_back({"launch", "it was in flight at the fault"});
    } else if (bad_.fate == Fate::unseen) {
      finding_.evidence.push_back({"launch", "no call shows that it ended well"});
    } else if (!bad_.flaw.may_pass) {
      finding_.evidence.push_back(
          {"launch", "it ended well, so this time it made no access there"});
    }
  }

  const run_file::Run& run_;
  const MemoryState& memory_;
  const BadPointer& bad_;
  const types::Variable& variable_;
  uint64_t address_;
  Finding finding_;
};

}  // namespace

Finding finding_of(const run_file::Run& run, const MemoryState& memory, const BadPointer& bad) {
  return PointerWording(run, memory, bad).finding();
}

}  // namespace cudatap::check
