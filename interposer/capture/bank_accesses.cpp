#include "interposer/capture/bank_accesses.h"

namespace cudatap {

BankAccesses::Scope::Scope(BankAccesses& all, Kind kind, uint64_t address, uint64_t size)
    : all_(all), kind_(kind), address_(address), size_(size) {
  const std::lock_guard lock(all_.mutex_);
  for (Scope* other : all_.open_) {
    const bool overlap =
        address_ - other->address_ < other->size_ || other->address_ - address_ < size_;
    if (overlap && other->kind_ != kind_) raced_ = other->raced_ = true;
  }
  all_.open_.push_back(this);
}

BankAccesses::Scope::~Scope() {
  const std::lock_guard lock(all_.mutex_);
  std::erase(all_.open_, this);
}

bool BankAccesses::Scope::raced() const {
  const std::lock_guard lock(all_.mutex_);
  return raced_;
}

}  // namespace cudatap
