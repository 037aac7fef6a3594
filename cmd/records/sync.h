// The record of events and waits. docs/run-format.md gives each field's meaning.
#pragma once

#include "cmd/records/records.h"
#include "common/format/synchronisation.h"

namespace cudatap::run {

struct Sync {
  SyncCall call = SyncCall::record_event;
  Id process = 0;
  uint64_t time = 0;
  std::optional<Id> thread;
  std::optional<Id> stream;
  std::optional<Id> context;
  std::optional<uint64_t> mark;
  std::optional<uint64_t> began;
  bool shared = false;
  bool ends = false;
};

}  // namespace cudatap::run
