#include "cmd/faults/bad_access.h"

#include <fmt/core.h>

#include "cmd/run_file/address_space.h"
#include "cmd/run_file/host_memory.h"
#include "cmd/types/field.h"
#include "cmd/wording/counts.h"

namespace cudatap::faults {
namespace {

using findings::Finding;
using run_file::kNoId;

// The GPU maps memory in pages of this size, so it faults only that far from an allocation.
constexpr uint64_t kPage = uint64_t{2} << 20;
constexpr uint64_t kWrap = uint64_t{1} << 32;
// Beyond it, an address is another pointer rather than an argument with a wild index.
constexpr uint64_t kFarthest = uint64_t{1} << 44;

// A word of the launch that the address can be told from.
struct Base {
  uint64_t word = 0;
  // kNoId for one that points into none.
  run::Id allocation = kNoId;
  bool is_freed = false;
  // The address is computed from it.
  bool is_origin = false;
  std::optional<uint32_t> argument;
  const types::Variable* variable = nullptr;
  const run_file::Bank* bank = nullptr;
  uint32_t at = 0;
};

class Explainer {
 public:
  Explainer(const types::TypedRun& typed, const run_file::Launch* launch,
            const run::FaultedWarp& warp)
      : typed_(typed), run_(typed.run()), launch_(launch), warp_(warp), access_(*warp.access) {
    if (launch == nullptr) return;
    spans_ = run_file::space_at(run_, *launch).spans();
    params_ = launch->params();
  }

  // The threads of a warp fault together. One whose page cannot be mapped is the cause.
  std::vector<const run::FaultedThread*> culprits() const {
    std::vector<const run::FaultedThread*> worst;
    int highest = 1;
    for (const run::FaultedThread& thread : warp_.threads) {
      const int guilt = thread.address ? guilt_of(thread) : 0;
      if (guilt > highest) worst.clear();
      highest = std::max(highest, guilt);
      if (guilt == highest) worst.push_back(&thread);
    }
    return worst;
  }

  bool must_fault(const run::FaultedThread& thread) const {
    return thread.address && guilt_of(thread) >= (is_misaligned() || access_.limit ? 1 : 2);
  }

  void explain(uint64_t address, Finding& finding) const {
    const std::string what = fmt::format("a {} of {}", access_.writes ? "write" : "read",
                                         count_of(access_.size, "byte"));
    finding.data.emplace_back("address", fmt::format("{:#x}", address));
    if (is_misaligned()) {
      finding.summary =
          fmt::format("{} needs an address that is a multiple of {}, and got one that is {} more",
                      what, access_.size, address % access_.size);
      finding.data.emplace_back("alignment", int64_t{access_.size});
      finding.next_step = fmt::format(
          "start the data at a multiple of {} bytes, or read it in smaller pieces", access_.size);
    } else {
      finding.next_step = "check the index, and the bounds that it is held against";
    }
    std::string where = fmt::format("at {:#x} in {} memory", address, access_.space);
    if (is_narrow() && access_.limit && !is_misaligned()) {
      where += fmt::format(", of which the block has {:#x} bytes", *access_.limit);
    } else if (!is_narrow()) {
      where = against_arguments(address, finding);
    }
    if (!is_misaligned()) finding.summary = what + (where.starts_with("at ") ? " " : ", ") + where;
    finding.evidence.push_back(
        {"address",
         fmt::format("{:#x}{}{}", address, is_misaligned() && finding.offset ? ", " + where : "",
                     access_.may_be_later
                         ? "; the warp may have run further rounds of its loop first"
                         : "")});
  }

 private:
  bool is_misaligned() const { return warp_.kind == "misaligned_address"; }
  bool is_narrow() const { return access_.space == "shared" || access_.space == "local"; }

  const run_file::AddressSpace::Span* span_at(uint64_t address) const {
    const auto span =
        std::ranges::upper_bound(spans_, address, {}, &run_file::AddressSpace::Span::end);
    return span != spans_.end() && span->start <= address ? &*span : nullptr;
  }

  // A reserved range has memory only where that was mapped, and a tensor's block is never unmapped.
  bool is_backed(const run_file::AddressSpace::Span& span) const {
    return !span.freed && run_.allocations[span.allocation].kind != AllocationKind::reserved;
  }

  int guilt_of(const run::FaultedThread& thread) const {
    const uint64_t address = *thread.address;
    if (is_misaligned()) return address % access_.size != 0 ? 1 : 0;
    if (access_.limit) return address + access_.size > *access_.limit ? 1 : 0;
    if (is_narrow() || warp_.kind != "illegal_address" || thread.mapped) return 0;
    if (const auto* span = span_at(address); span != nullptr && is_backed(*span)) return 0;
    // Without the launch's allocations, only a dump with memory tells what was mapped.
    if (launch_ == nullptr)
      return std::ranges::any_of(warp_.threads, &run::FaultedThread::mapped) ? 2 : 0;
    const uint64_t page = address / kPage * kPage;
    const bool shares_page = std::ranges::any_of(spans_, [&](const auto& span) {
      return is_backed(span) && span.start < page + kPage && page < span.end;
    });
    return shares_page ? 1 : 2;
  }

  std::vector<Base> bases() const {
    std::vector<Base> all;
    const auto add = [&](const types::Variable& variable, const run_file::Bank& bank,
                         std::optional<uint32_t> argument) {
      for (uint32_t at = 0; at + run_file::kAddressSize <= variable.size; ++at) {
        if (!variable.may_point_at(at)) continue;
        const run_file::Pointer* pointer = variable.pointer_at(bank, at);
        // The upper half comes along with any address, and with no 32-bit index.
        const auto is_read = [&](uint32_t half) {
          return std::ranges::count(access_.from_params, variable.offset + at + half) != 0;
        };
        const bool is_origin = argument && (is_read(0) || is_read(4));
        if (pointer == nullptr && !is_origin) continue;
        all.push_back(
            {bank.word_at(variable.offset + at), pointer != nullptr ? pointer->allocation : kNoId,
             pointer != nullptr && pointer->freed != 0, is_origin, argument, &variable, &bank, at});
      }
    };
    const std::vector<types::Variable>& arguments = typed_.arguments(launch_->kernel);
    for (uint32_t i = 0; i < arguments.size(); ++i) add(arguments[i], params_, i);
    if (launch_->constants == kNoId) return all;
    for (const types::Variable& constant : typed_.constants(run_.module_of(*launch_).id)) {
      add(constant, run_.constant_banks[launch_->constants], std::nullopt);
    }
    return all;
  }

  std::pair<uint64_t, uint64_t> extent_of(const Base& base) const {
    if (base.allocation == kNoId) return {base.word, base.word};
    const uint64_t start = base.word - run_.offset_in(base.allocation, base.word);
    return {start, start + run_.allocations[base.allocation].size};
  }

  uint64_t distance(const Base& base, uint64_t address) const {
    const auto [start, end] = extent_of(base);
    return address < start ? start - address : address >= end ? address - end + 1 : 0;
  }

  std::optional<Base> nearest(uint64_t address) const {
    std::vector<Base> all = bases();
    // A word in no allocation may be a size, unless it is a pointer or the address is close to it.
    std::erase_if(all, [&](const Base& base) {
      return base.allocation == kNoId && !base.variable->holds_address_at(base.at) &&
             (base.word < kWrap || distance(base, address) > kWrap);
    });
    const auto best = std::ranges::min_element(all, {}, [&](const Base& base) {
      return std::tuple(!base.is_origin, distance(base, address), address - base.word);
    });
    return best != all.end() ? std::optional(*best) : std::nullopt;
  }

  std::string name_base(const Base& base, Finding& finding) const {
    const std::string path =
        base.variable->size == run_file::kAddressSize
            ? ""
            : types::field_with_bit({run_, *base.variable, base.bank}, uint64_t{base.at} * 8).path;
    finding.argument = base.argument;
    finding.offset = base.at;
    finding.field = base.variable->name + path;
    if (!base.argument) finding.symbol = base.variable->name;
    if (!base.argument) return "constant " + finding.field;
    if (base.variable->name.empty()) return fmt::format("argument {}{}", *base.argument, path);
    return fmt::format("argument {} ({})", *base.argument, finding.field);
  }

  // The offset of an element of 1 to 16 bytes, or of a byte, whose 32-bit index went negative.
  bool has_wrapped(const Base& base, uint64_t address) const {
    const auto [start, end] = extent_of(base);
    for (uint64_t size = 1; size <= 16 && address < start; size *= 2) {
      const uint64_t meant = address + size * kWrap;
      if (meant >= base.word + size * (kWrap / 2) && meant < end) return true;
    }
    return false;
  }

  std::string against_arguments(uint64_t address, Finding& finding) const {
    if (launch_ == nullptr) return fmt::format("at {:#x}", address);
    const std::optional<Base> base = nearest(address);
    const auto* span = span_at(address);
    const std::string own = span == nullptr ? ""
                                            : fmt::format("allocation {}{}", span->allocation,
                                                          span->freed ? ", which was freed" : "");
    if (!base || distance(*base, address) > (base->is_origin ? kFarthest : 16 * kWrap)) {
      if (!own.empty()) return fmt::format("at {:#x} bytes into {}", address - span->base, own);
      return address < kPage ? fmt::format("at {:#x}, as through a null pointer", address)
                             : fmt::format("at {:#x}, which is near no argument", address);
    }
    const std::string name = name_base(*base, finding);
    const auto offset = static_cast<int64_t>(address - base->word);
    finding.data.emplace_back("offset", offset);
    std::string sum = fmt::format("at {} {} {}", name, offset < 0 ? '-' : '+',
                                  count_of(offset < 0 ? base->word - address : offset, "byte"));
    if (base->allocation == kNoId || base->is_freed) {
      const bool is_host = run_file::host_memory_of(run_, *launch_).range_of(base->word) != nullptr;
      finding.next_step = "pass a pointer to live memory that the GPU can reach";
      return sum + (base->is_freed    ? ", which points to freed memory"
                    : base->word == 0 ? ", which is null"
                    : is_host         ? ", which points to the host's memory"
                                      : ", which points into no allocation");
    }
    const auto [start, end] = extent_of(*base);
    finding.evidence.push_back(
        {"argument",
         fmt::format("{} is allocation {} + {:#x}, of {}{}", name, base->allocation,
                     base->word - start, count_of(end - start, "byte"),
                     base->is_origin
                         ? ""
                         : "; it is the nearest, and the address may come from elsewhere")});
    if (!own.empty() && span->allocation != base->allocation)
      finding.evidence.push_back({"lies in", own});
    if (has_wrapped(*base, address)) {
      finding.next_step = "the address fits a 32-bit index that has wrapped: compute it in 64 bits";
    }
    if (address < start)
      return fmt::format("{} before the start of {}", count_of(start - address, "byte"), name);
    if (address < end) return sum;
    finding.data.emplace_back("past_end", static_cast<int64_t>(address - end));
    return address == end
               ? "right at the end of " + name
               : fmt::format("{} past the end of {}", count_of(address - end, "byte"), name);
  }

  const types::TypedRun& typed_;
  const run_file::Run& run_;
  const run_file::Launch* launch_;
  const run::FaultedWarp& warp_;
  const run::FaultedAccess& access_;
  std::vector<run_file::AddressSpace::Span> spans_;
  run_file::Bank params_;
};

}  // namespace

const run::FaultedThread* explain_access(const types::TypedRun& typed,
                                         const run_file::Launch* launch,
                                         const run::FaultedWarp& warp, Finding& finding) {
  if (!warp.access) return nullptr;
  const Explainer explainer(typed, launch, warp);
  const std::vector<const run::FaultedThread*> culprits = explainer.culprits();
  if (culprits.empty()) return nullptr;
  explainer.explain(*culprits[0]->address, finding);
  finding.data.emplace_back("bad_threads_in_warp", static_cast<int64_t>(culprits.size()));
  return culprits[0];
}

std::function<bool(const run::FaultedThread&)> bad_address_test(const types::TypedRun& typed,
                                                                const run_file::Launch& launch,
                                                                const run::FaultedWarp& warp) {
  return [explainer = Explainer(typed, &launch, warp)](const run::FaultedThread& thread) {
    return explainer.must_fault(thread);
  };
}

}  // namespace cudatap::faults
