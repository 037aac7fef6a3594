#include "cmd/render/html/launch_views.h"

#include <fmt/core.h>

#include "cmd/render/html/code_views.h"
#include "cmd/render/launch_text.h"

namespace cudatap::render::html {
namespace {

// Of bank maps and margins. It bounds the time that they take.
constexpr uint64_t kCodeRows = 5'000'000;

// Equal for two launches of a kernel whose arguments read the same.
Hash arguments_key(const run_file::Launch& launch) {
  const run_file::Bank bank = launch.params();
  std::string key(as_text(bytes_of(launch.details)));
  key.append(as_text(bank.bytes)).append(as_text(std::as_bytes(bank.pointers)));
  return hash_of(as_bytes(key));
}

// The positions of each kernel's launches. Kernels with few come first, and leave rows to the
// others.
std::vector<std::vector<size_t>> positions_by_kernel(const ShownRun& shown) {
  std::vector<std::vector<size_t>> kernels(shown.typed.run().kernels.size());
  for (size_t i = 0; i < shown.launches.size(); ++i)
    kernels[shown.launches[i]->kernel].push_back(i);
  std::erase_if(kernels, [](const auto& positions) { return positions.empty(); });
  std::ranges::stable_sort(kernels, {}, [](const auto& positions) { return positions.size(); });
  return kernels;
}

class LaunchViews {
 public:
  LaunchViews(const ShownRun& shown, Store& store)
      : shown_(shown), typed_(shown.typed), store_(store), code_(shown, store) {}

  // Kernel by kernel, since like pieces compress well only if they lie close.
  std::vector<Piece> add_all() {
    std::vector<Piece> views(shown_.launches.size());
    const std::vector<std::vector<size_t>> kernels = positions_by_kernel(shown_);
    uint64_t rows_left = kCodeRows;
    size_t kernels_left = kernels.size();
    for (const std::vector<size_t>& positions : kernels) {
      const bool is_notable = std::ranges::any_of(
          positions, [this](size_t i) { return shown_.notable.contains(shown_.launches[i]->n); });
      code_.start_kernel(is_notable, rows_left / kernels_left--);
      arguments_.clear();
      for (const size_t i : positions) views[i] = add(*shown_.launches[i]);
      rows_left -= std::min(rows_left, code_.rows_taken());
    }
    return views;
  }

 private:
  Piece add(const run_file::Launch& launch) {
    const Hash key = arguments_key(launch);
    const Piece facts =
        store_.add_text([&](Page& page) { add_launch_facts(typed_, launch, page); });
    const auto [arguments, is_new] = arguments_.try_emplace(key);
    if (is_new) {
      arguments->second =
          store_.add_text([&](Page& page) { add_arguments(typed_, launch, false, page); });
    }
    const Piece constants = constants_of(launch);
    const Piece buffers =
        store_.add_text([&](Page& page) { add_buffers_and_notes(typed_, launch, page); });
    const CodeView code = code_.add(launch, key);
    return store_.add(fmt::format("[{},{},{},{},{},{},{},{}]", facts, arguments->second, constants,
                                  buffers, code.banks, code.sass_heading, code.listing,
                                  code.margins));
  }

  Piece constants_of(const run_file::Launch& launch) {
    const run_file::Run& run = typed_.run();
    const auto write = [&](Page& page) { add_constants(typed_, launch, page); };
    if (run.constant_use(launch) != ConstantUse::read) return store_.add_text(write);
    const auto [entry, is_new] =
        constants_.try_emplace({run.module_of(launch).id, launch.constants});
    if (is_new) entry->second = store_.add_text(write);
    return entry->second;
  }

  const ShownRun& shown_;
  const types::TypedRun& typed_;
  Store& store_;
  CodeViews code_;
  // Of the current kernel.
  std::unordered_map<Hash, Piece> arguments_;
  // By module and bank.
  std::map<std::pair<run::Id, run::Id>, Piece> constants_;
};

}  // namespace

std::vector<Piece> add_launch_views(const ShownRun& shown, Store& store) {
  return LaunchViews(shown, store).add_all();
}

}  // namespace cudatap::render::html
