#include "interposer/sites/call_sites.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "interposer/sites/native_stacks.h"
#include "interposer/sites/python_stacks.h"

namespace cudatap {
namespace {

// What the collector has been told of a thread. After fork, the survivor's is of another series.
struct LastSite {
  const CallSites* among = nullptr;
  uint64_t ranges_version = 0;
  segment::Site site;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local LastSite last_site;

}  // namespace

struct CallSites::Stacks {
  explicit Stacks(Series& calls) : records(calls), native(calls, records) {}

  void take(segment::Site& site) {
    if (python) python->take(site);
    // From the interpreter outwards, the Python stack tells more.
    site.native = native.take(site.python != segment::kNone ? python->interpreter() : nowhere);
  }

  const LoadedObject nowhere;
  StackRecords records;
  NativeStacks native;
  std::optional<PythonStacks> python;
};

CallSites::CallSites(const Recording& recording, Series& calls)
    : filters_(recording.control().range[0] != '\0'), calls_(calls) {
  if (const char* tool = std::getenv(kNvtxVariable); names_another_tool(tool)) {
    remarks_.push_back(std::string("NVTX ranges are not recorded: ") + kNvtxVariable +
                       " gives them to " + tool);
  }
  if (recording.control().stacks != 0) {
    stacks_ = std::make_unique<Stacks>(calls);
    std::string obstacle;
    if (const std::optional<CPython> python = CPython::find(obstacle)) {
      stacks_->python.emplace(*python, calls, stacks_->records);
    } else if (!obstacle.empty()) {
      remarks_.push_back("Python's stacks are not recorded: " + obstacle);
    }
  }
  is_needed_ = filters_ || stacks_ || !remarks_.empty();
}

CallSites::~CallSites() = default;

SiteRef CallSites::find(uint32_t thread) {
  LastSite& last = last_site;
  if (last.among != this) {
    last = {this};
    const std::lock_guard lock(mutex_);
    for (const std::string& remark : std::exchange(remarks_, {})) {
      calls_.remark(segment::Remark::Kind::note, remark);
    }
  }
  segment::Site site{.ranges = last.site.ranges};
  Ranges* ranges = Ranges::instance();
  if (const uint64_t version = ranges != nullptr ? ranges->version() : 0;
      std::exchange(last.ranges_version, version) != version) {
    site.ranges = id_of_ranges(ranges->names());
  }
  if (stacks_) stacks_->take(site);
  if (site != last.site) {
    last.site = site;
    calls_.append(segment::ThreadSite{thread, id_of(site)});
  }
  return {!filters_ || (ranges != nullptr && ranges->selects())};
}

uint32_t CallSites::id_of_ranges(const std::string& names) {
  if (names.empty()) return segment::kNone;
  const std::lock_guard lock(mutex_);
  return ranges_.id_of(hash_of(as_bytes(names)), [&](uint32_t) {
    calls_.append(segment::Ranges{static_cast<uint32_t>(std::ranges::count(names, '\0'))},
                  as_bytes(names));
  });
}

uint32_t CallSites::id_of(const segment::Site& site) {
  if (site == segment::Site{}) return segment::kNone;
  const std::lock_guard lock(mutex_);
  return sites_.id_of(hash_of(bytes_of(site)), [&](uint32_t) { calls_.append(site); });
}

}  // namespace cudatap
