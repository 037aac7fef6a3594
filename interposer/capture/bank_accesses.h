// Notices when one thread writes to a constant bank while another launches a kernel that reads it.
//
// The snapshot and the launch are two calls. A write that gets between them would make the snapshot
// show a value that the kernel never saw. Locking the writer out could deadlock the program, so the
// overlap is only noticed, and that snapshot counts as unknown.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace cudatap {

struct AddressRange {
  uint64_t start = 0;
  uint64_t size = 0;

  bool holds(uint64_t address) const { return address - start < size; }
};

class BankAccesses {
 public:
  // Accesses, for as long as the object lives. It keeps the view of `writes`.
  class Scope {
   public:
    [[gnu::noinline]] Scope(BankAccesses& all, AddressRange snapshot,
                            std::span<const AddressRange> writes);
    [[gnu::noinline]] ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    // Whether another scope has written to the snapshot's range so far.
    [[gnu::noinline]] bool raced() const;

   private:
    void notice(const Scope& writer);

    BankAccesses& all_;
    AddressRange snapshot_;
    std::span<const AddressRange> writes_;
    bool raced_ = false;
  };

 private:
  std::mutex mutex_;
  std::vector<Scope*> open_;
};

}  // namespace cudatap
