#include "interposer/capture/bank_accesses.h"

namespace cudatap {

BankAccesses::Scope::Scope(BankAccesses& all, AddressRange snapshot,
                           std::span<const AddressRange> writes)
    : all_(all), snapshot_(snapshot), writes_(writes) {
  const std::lock_guard lock(all_.mutex_);
  for (Scope* other : all_.open_) {
    notice(*other);
    other->notice(*this);
  }
  all_.open_.push_back(this);
}

BankAccesses::Scope::~Scope() {
  const std::lock_guard lock(all_.mutex_);
  std::erase(all_.open_, this);
}

void BankAccesses::Scope::notice(const Scope& writer) {
  if (snapshot_.size == 0) return;
  for (const AddressRange& write : writer.writes_) {
    raced_ |= snapshot_.holds(write.start) || write.holds(snapshot_.start);
  }
}

bool BankAccesses::Scope::raced() const {
  const std::lock_guard lock(all_.mutex_);
  return raced_;
}

}  // namespace cudatap
