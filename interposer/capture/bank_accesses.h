// Notices when one thread writes to a constant bank while another launches a kernel that reads it.
//
// The snapshot and the launch are two calls. A write that gets between them would make the snapshot
// show a value that the kernel never saw. Locking the writer out could deadlock the program, so the
// overlap is only noticed, and that snapshot counts as unknown.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

namespace cudatap {

class BankAccesses {
 public:
  enum class Kind { launch, write };

  // An access to `size` bytes from `address`, for as long as the object lives.
  class Scope {
   public:
    [[gnu::noinline]] Scope(BankAccesses& all, Kind kind, uint64_t address, uint64_t size);
    [[gnu::noinline]] ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    // Whether an access of the other kind has overlapped it so far.
    [[gnu::noinline]] bool raced() const;

   private:
    BankAccesses& all_;
    Kind kind_;
    uint64_t address_;
    uint64_t size_;
    bool raced_ = false;
  };

 private:
  std::mutex mutex_;
  std::vector<Scope*> open_;
};

}  // namespace cudatap
