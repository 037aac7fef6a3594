#include "interposer/sites/ranges.h"

#include <algorithm>
#include <mutex>

#include "common/base/error.h"

namespace cudatap {
namespace {

// For a thread, and for the process. A program may leave ranges open without end.
constexpr size_t kMostOpenRanges = 64;

}  // namespace

struct Ranges::OfThread {
  // A thread_local with a destructor would be gone before the exit handlers have run.
  std::vector<Range>* pushed;
  uint64_t version;
  uint32_t wanted;
  bool has_pushed_wanted;
};

constinit thread_local Ranges::OfThread Ranges::own_{};

Ranges::Ranges(Control& control) : control_(control), wanted_(control.range.data()) {
  if (pthread_key_create(&thread_key_, end_thread) != 0) {
    throw Error("no thread-specific key is left for the NVTX ranges");
  }
}

void Ranges::start(Control& control) {
  static std::once_flag once;
  std::call_once(once, [&control] {
    instance_ = new Ranges(control);
    pthread_atfork([] { instance()->lock_.lock(); }, [] { instance()->lock_.unlock(); },
                   continue_after_fork);
  });
}

void Ranges::continue_after_fork() {
  instance()->wanted_pushed_ = own_.wanted;
  instance()->lock_.unlock();
}

void Ranges::end_thread(void* pushed) {
  instance()->wanted_pushed_ -= own_.wanted;
  own_ = {.version = own_.version + 1, .has_pushed_wanted = own_.has_pushed_wanted};
  delete static_cast<std::vector<Range>*>(pushed);
}

NvtxHandle Ranges::create_domain(std::string_view name) {
  const std::lock_guard lock(lock_);
  return strings_.keep(name, true);
}

NvtxHandle Ranges::register_string(NvtxHandle domain, std::string_view text) {
  const std::lock_guard lock(lock_);
  return strings_.keep(text, is_wanted(domain, text));
}

std::string Ranges::text_of(NvtxHandle handle) {
  const std::lock_guard lock(lock_);
  return std::string(strings_.text_of(handle));
}

std::string Ranges::full_name(NvtxHandle domain, std::string_view name) const {
  std::string full(strings_.text_of(domain));
  return full.append(full.empty() ? "" : ":").append(name);
}

bool Ranges::is_wanted(NvtxHandle domain, std::string_view name) const {
  return !wanted_.empty() && wanted_.ends_with(name) &&
         (name == wanted_ || full_name(domain, name) == wanted_);
}

void Ranges::note_other_name(const Range& range) {
  // Libraries use domains, and must leave room for the program's own names.
  const size_t room = control_.other_ranges.size() / (range.domain == 0 ? 1 : 2);
  if (control_.other_range_count >= room) return;
  std::string name = full_name(range.domain, range.name);
  if (std::ranges::count(other_names_, name) != 0) return;
  if (const uint32_t index = control_.other_range_count++; index < control_.other_ranges.size()) {
    name.copy(control_.other_ranges[index].data(), control_.other_ranges[index].size());
  }
  other_names_.push_back(std::move(name));
}

Ranges::Range Ranges::make_range(NvtxHandle domain, std::string name) {
  Range range{domain, std::move(name), false};
  if (wanted_.empty()) return range;
  const std::lock_guard lock(lock_);
  range.wanted = is_wanted(domain, range.name);
  if (range.wanted) {
    control_.range_opened = 1;
  } else {
    note_other_name(range);
  }
  return range;
}

void Ranges::push(NvtxHandle domain, std::string name) {
  if (own_.pushed == nullptr) {
    own_.pushed = new std::vector<Range>;
    pthread_setspecific(thread_key_, own_.pushed);
  }
  std::vector<Range>& pushed = *own_.pushed;
  Range range = make_range(domain, std::move(name));
  if (pushed.size() >= kMostOpenRanges && (!range.wanted || own_.wanted != 0)) {
    const auto below = std::ranges::find(pushed.rbegin(), pushed.rend(), domain, &Range::domain);
    if (below != pushed.rend()) return void(++below->hidden);
  }
  if (pushed.emplace_back(std::move(range)).wanted) {
    own_.has_pushed_wanted = true;
    ++own_.wanted;
    ++wanted_pushed_;
  }
  ++own_.version;
}

void Ranges::pop(NvtxHandle domain) {
  if (own_.pushed == nullptr) return;
  std::vector<Range>& pushed = *own_.pushed;
  const auto top = std::ranges::find(pushed.rbegin(), pushed.rend(), domain, &Range::domain);
  if (top == pushed.rend()) return;
  if (top->hidden != 0) return void(--top->hidden);
  if (top->wanted) {
    --own_.wanted;
    --wanted_pushed_;
  }
  pushed.erase(std::next(top).base());
  ++own_.version;
}

uint64_t Ranges::open(NvtxHandle domain, std::string name) {
  Range range = make_range(domain, std::move(name));
  const std::lock_guard lock(lock_);
  if (opened_.size() == kMostOpenRanges) {
    auto oldest = std::ranges::find(opened_, false, &Range::wanted);
    if (oldest == opened_.end()) oldest = opened_.begin();
    wanted_opened_ -= oldest->wanted;
    opened_.erase(oldest);
  }
  wanted_opened_ += range.wanted;
  range.id = ++opened_version_;
  return opened_.emplace_back(std::move(range)).id;
}

void Ranges::close(uint64_t id) {
  const std::lock_guard lock(lock_);
  const auto range = std::ranges::find(opened_, id, &Range::id);
  if (range == opened_.end()) return;
  wanted_opened_ -= range->wanted;
  opened_.erase(range);
  ++opened_version_;
}

uint64_t Ranges::version() const {
  return own_.version + opened_version_.load(std::memory_order_relaxed);
}

std::string Ranges::names() {
  std::string names;
  const auto add = [&](const Range& range) {
    names.append(full_name(range.domain, range.name)).push_back('\0');
  };
  const std::lock_guard lock(lock_);
  std::ranges::for_each(opened_, add);
  if (own_.pushed != nullptr) std::ranges::for_each(*own_.pushed, add);
  return names;
}

// A thread that never pushes the name may well work for one that does, as PyTorch's backward pass.
bool Ranges::selects() const {
  return wanted_opened_ != 0 || (own_.has_pushed_wanted ? own_.wanted != 0 : wanted_pushed_ != 0);
}

}  // namespace cudatap
