// The NVTX ranges that are open in this process. They are kept apart from the recorder, since a
// program may open one before its first call to the driver.
#pragma once

#include <pthread.h>

#include <atomic>
#include <string>
#include <vector>

#include "common/format/control.h"
#include "interposer/sink/brief_lock.h"
#include "interposer/sites/nvtx_strings.h"

namespace cudatap {

class Ranges {
 public:
  // Makes the process's one object, which is never destroyed. Further calls do nothing.
  static void start(Control& control);
  // Null until then.
  static Ranges* instance() { return instance_.load(std::memory_order_acquire); }

  NvtxHandle create_domain(std::string_view name);
  NvtxHandle register_string(NvtxHandle domain, std::string_view text);
  std::string text_of(NvtxHandle handle);

  // Each thread has a stack of these for each domain.
  void push(NvtxHandle domain, std::string name);
  void pop(NvtxHandle domain);
  // These belong to the process, and any thread may end one.
  uint64_t open(NvtxHandle domain, std::string name);
  void close(uint64_t id);

  // The rest is about the calling thread. This changes whenever names() does.
  uint64_t version() const;
  // Outermost first, each ending in NUL. One in a domain reads "domain:name".
  std::string names();
  // Whether it is inside the range that --range names.
  bool selects() const;

 private:
  struct Range {
    NvtxHandle domain;
    std::string name;
    bool wanted;
    // Of one that was opened.
    uint64_t id = 0;
    // Of one that was pushed: how many lie on top of it that were too deep to keep.
    uint64_t hidden = 0;
  };
  struct OfThread;

  explicit Ranges(Control& control);
  static void end_thread(void* pushed);
  static void continue_after_fork();

  Range make_range(NvtxHandle domain, std::string name);
  // These need the lock.
  std::string full_name(NvtxHandle domain, std::string_view name) const;
  bool is_wanted(NvtxHandle domain, std::string_view name) const;
  void note_other_name(const Range& range);

  static inline constinit std::atomic<Ranges*> instance_ = nullptr;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local OfThread own_;

  Control& control_;
  const std::string wanted_;
  pthread_key_t thread_key_{};
  // How many ranges of the wanted name are pushed, in all threads, and how many are opened.
  std::atomic<uint64_t> wanted_pushed_ = 0;
  std::atomic<uint64_t> wanted_opened_ = 0;
  std::atomic<uint64_t> opened_version_ = 0;

  BriefLock lock_;
  NvtxStrings strings_;
  std::vector<Range> opened_;
  std::vector<std::string> other_names_;
};

}  // namespace cudatap
