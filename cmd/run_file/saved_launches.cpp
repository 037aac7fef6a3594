#include "cmd/run_file/saved_launches.h"

#include <fmt/core.h>

#include "cmd/run_file/tables.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap::run_file {
namespace {

// Above any address that a process can have, and far from where sums would wrap.
constexpr uint64_t kEndOfAddresses = uint64_t{1} << 57;

template <class Stretch>
void check_bounds(const Stretch& stretch, const char* list) {
  if (stretch.address >= kEndOfAddresses || stretch.size >= kEndOfAddresses) {
    throw Error(fmt::format("one of its \"{}\" lies beyond all addresses", list));
  }
}

template <class Stretch>
void check_rising(const std::vector<Stretch>& stretches, const char* list) {
  uint64_t end = 0;
  for (const Stretch& stretch : stretches) {
    check_bounds(stretch, list);
    if (stretch.size == 0 || stretch.address < end) {
      throw Error(fmt::format("its \"{}\" are empty, overlap or are out of order", list));
    }
    end = stretch.end();
  }
}

}  // namespace

void add_saved_launch(Run& run, run::SavedLaunch saved) {
  check_rising(saved.buffers, "buffers");
  check_rising(saved.pieces, "pieces");
  for (const run::SavedVariable& variable : saved.variables) check_bounds(variable, "variables");
  for (const run::Piece& piece : saved.pieces) {
    if (piece.address / run::kGpuPage != (piece.end() - 1) / run::kGpuPage) {
      throw Error("one of its \"pieces\" crosses the end of a page");
    }
  }
  auto piece = saved.pieces.begin();
  for (const run::ReachedBuffer& buffer : saved.buffers) {
    for (uint64_t at = buffer.address; at < buffer.end(); at = piece->end()) {
      while (piece != saved.pieces.end() && piece->end() <= at) ++piece;
      if (piece == saved.pieces.end() || piece->address > at) {
        throw Error("its \"pieces\" do not cover its \"buffers\"");
      }
    }
  }
  const uint64_t launch = saved.launch;
  if (!made_if_absent(run.saved).all.emplace(launch, std::move(saved)).second) {
    throw Error(fmt::format("launch {} was saved before", launch));
  }
}

const run::SavedLaunch& saved_of(const Run& run, const Launch& launch) {
  if (!run.header.options.capture) {
    throw Error(run.path + " has no captured launch: record with --capture REGEX");
  }
  constexpr size_t kListed = 8;
  static const SavedLaunches kNone;
  const auto& all = (run.saved ? *run.saved : kNone).all;
  if (const auto found = all.find(launch.n); found != all.end()) {
    if (found->second.refused.empty()) return found->second;
    throw Error(fmt::format("launch {} could not be captured: {}", launch.n,
                            printable(found->second.refused)));
  }
  std::string others;
  size_t count = 0;
  for (const auto& [n, saved] : all) {
    if (saved.refused.empty() && count++ < kListed) {
      others += (others.empty() ? "" : ", ") + std::to_string(n);
    }
  }
  throw Error(fmt::format("launch {} was not captured; {}{}", launch.n,
                          count == 0 ? "none was" : "these were: " + others,
                          count > kListed ? fmt::format(" and {} more", count - kListed) : ""));
}

}  // namespace cudatap::run_file
