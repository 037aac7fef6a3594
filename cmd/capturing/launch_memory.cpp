#include "cmd/capturing/launch_memory.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "cmd/log/progress_bar.h"
#include "cmd/wording/counts.h"
#include "common/base/checked_reader.h"

namespace cudatap::capturing {
namespace {

using saving_protocol::Reading;

// For the program, and for the rest of the recording.
constexpr uint64_t kDiskLeftFree = uint64_t{128} << 20;

constexpr uint64_t kLargestEndedPart = uint64_t{32} << 20;

// Buffers, joined where they overlap, as parts of a free block can.
class Reached {
 public:
  bool has(const Region& buffer) const {
    const auto after = ends_.upper_bound(buffer.start);
    return after != ends_.begin() && std::prev(after)->second >= buffer.end;
  }

  void add(Region buffer) {
    auto old = ends_.upper_bound(buffer.start);
    if (old != ends_.begin() && std::prev(old)->second > buffer.start) --old;
    while (old != ends_.end() && old->first < buffer.end) {
      buffer = {std::min(buffer.start, old->first), std::max(buffer.end, old->second)};
      size_ -= old->second - old->first;
      old = ends_.erase(old);
    }
    ends_.emplace(buffer.start, buffer.end);
    size_ += buffer.size();
  }

  // Calls `visit(start, end)` for the parts of `piece` that are in one.
  template <class Visit>
  void for_each_in(const Region& piece, const Visit& visit) const {
    auto next = ends_.upper_bound(piece.start);
    if (next != ends_.begin() && std::prev(next)->second > piece.start) --next;
    for (; next != ends_.end() && next->first < piece.end; ++next) {
      visit(std::max(next->first, piece.start), std::min(next->second, piece.end));
    }
  }

  const std::map<uint64_t, uint64_t>& ends() const { return ends_; }
  uint64_t size() const { return size_; }

 private:
  std::map<uint64_t, uint64_t> ends_;
  uint64_t size_ = 0;
};

class InputSaver {
 public:
  InputSaver(const LiveMemory& memory, const Roots& roots, MemoryReader& reader, Store& store,
             uint64_t launch)
      : memory_(memory),
        roots_(roots),
        reader_(reader),
        store_(store),
        bar_(fmt::format("saving the inputs of launch {}", launch)) {}

  void save(run::SavedLaunch& saved) {
    // A packed struct may have a pointer at any multiple of 4.
    find_pointers(roots_.params, sizeof(uint32_t));
    find_pointers(std::as_bytes(std::span(roots_.used)), sizeof(uint64_t));
    const std::vector<Region> ended = ended_by_arguments();
    while (!found_.empty()) save_found();
    save_neighbours(ended);
    for (const auto& [start, end] : reached_.ends()) add_saved_parts(start, end, saved.buffers);
    for (const auto& [start, piece] : pieces_) saved.pieces.push_back(piece);
    if (has_failed_) saved.unsaved.emplace_back("the driver did not copy all that it points to");
  }

 private:
  // On any thread. `reached_` does not change meanwhile.
  void find_pointers(Bytes bytes, size_t step) {
    std::map<uint64_t, Region> found;
    Region last;
    for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += step) {
      uint64_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      if (!memory_.may_hold(word) || word - last.start < last.size()) continue;
      const std::optional<Region> buffer = memory_.buffer_at(word);
      if (!buffer) continue;
      last = *buffer;
      if (!reached_.has(last)) found.emplace(last.start, last);
    }
    const std::lock_guard lock(mutex_);
    found_.merge(found);
  }

  // Where one buffer ends as the next starts, a pointer may be meant as either. It is seldom the
  // end, so only the last part of that buffer is saved, and leads nowhere.
  std::vector<Region> ended_by_arguments() const {
    std::vector<Region> ended;
    for (size_t at = 0; at + sizeof(uint64_t) <= roots_.params.size(); at += sizeof(uint64_t)) {
      const auto word = CheckedReader(roots_.params, "the arguments").at<uint64_t>(at);
      const std::optional<Region> before = memory_.buffer_ending_at(word);
      if (!before) continue;
      ended.push_back({word - std::min(before->size(), kLargestEndedPart), word});
    }
    return ended;
  }

  bool is_shared(const Region& region) const {
    return region.kind == AllocationKind::imported ||
           (region.kind == AllocationKind::reserved && roots_.has_multicast);
  }

  void save_found() {
    Reached fresh;
    std::map<uint64_t, Region> wanted;
    for (const auto& [start, buffer] : std::exchange(found_, {})) {
      if (is_shared(buffer)) {
        throw Error(fmt::format("it can reach memory at {:#x} that {}", start,
                                buffer.kind == AllocationKind::imported
                                    ? "belongs to another process or to a graphics API"
                                    : "may be a multicast object's"));
      }
      fresh.add(buffer);
      reached_.add(buffer);
      check_size(buffer);
      for (const Region& piece : memory_.pieces_over(buffer.start, buffer.end)) {
        wanted.emplace(piece.start, piece);
      }
    }
    read(wanted, &fresh);
  }

  void check_size(const Region& last) const {
    if (reached_.size() <= store_.cap) return;
    throw Error(fmt::format(
        "it can reach {} bytes or more, with a buffer of {}, and --max-capture allows {}; raise "
        "that, or have the program's allocator keep no pool",
        grouped(reached_.size()), grouped(last.size()), grouped(store_.cap)));
  }

  // An access that strays within a page does not fault, and so reads or changes what lies there.
  // Other code may use the module's other variables.
  void save_neighbours(const std::vector<Region>& ended) {
    std::set<uint64_t> pages;
    for (const auto& [start, piece] : pieces_) pages.insert(start / run::kGpuPage * run::kGpuPage);
    std::map<uint64_t, Region> wanted;
    const auto want = [&](uint64_t start, uint64_t end) {
      for (const Region& piece : memory_.pieces_over(start, end)) {
        if (!pieces_.contains(piece.start) && !is_shared(piece)) wanted.emplace(piece.start, piece);
      }
    };
    for (const uint64_t page : pages) want(page, page + run::kGpuPage);
    uint64_t room = store_.cap - reached_.size();
    std::vector<Region> others = ended;
    for (const uint64_t address : roots_.unused) {
      if (const std::optional<Region> variable = memory_.buffer_at(address))
        others.push_back(*variable);
    }
    for (const Region& other : others) {
      if (other.size() > room) continue;
      room -= other.size();
      want(other.start, other.end);
    }
    read(wanted, nullptr);
  }

  // It follows the pointers that are in `to_scan`.
  void read(const std::map<uint64_t, Region>& wanted, const Reached* to_scan) {
    std::vector<Region> list;
    for (const auto& [start, piece] : wanted) total_ += list.emplace_back(piece).size();
    const auto take = [&](size_t index, Reading reading, Bytes content) {
      const Region& piece = list[index];
      if (to_scan != nullptr && reading == Reading::of_peer) {
        throw Error(fmt::format("it can reach memory of another device, at {:#x}", piece.start));
      }
      if (to_scan != nullptr && reading == Reading::failed) has_failed_ = true;
      if (reading != Reading::done) return;
      const Hash hash = store_.writer.put(content);
      if (to_scan != nullptr) scan(piece, content, *to_scan);
      const std::lock_guard lock(mutex_);
      pieces_[piece.start] = {piece.start, static_cast<uint32_t>(piece.size()), hash};
    };
    reader_.read(list, take, [this](uint64_t size) {
      store_.check_room();
      bar_.show(done_ += size, total_);
    });
  }

  void scan(const Region& piece, Bytes content, const Reached& buffers) {
    buffers.for_each_in(piece, [&](uint64_t start, uint64_t end) {
      start = std::min(end, (start + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t));
      find_pointers(content.subspan(start - piece.start, end - start), sizeof(uint64_t));
    });
  }

  // A part of a reserved range may be mapped and yet closed to the device.
  void add_saved_parts(uint64_t start, uint64_t end,
                       std::vector<run::ReachedBuffer>& buffers) const {
    const size_t earlier = buffers.size();
    for (const Region& piece : memory_.pieces_over(start, end)) {
      if (!pieces_.contains(piece.start)) continue;
      const uint64_t from = std::max(start, piece.start);
      if (buffers.size() == earlier || buffers.back().end() != from) buffers.push_back({from});
      buffers.back().size = std::min(end, piece.end) - buffers.back().address;
    }
  }

  const LiveMemory& memory_;
  const Roots& roots_;
  MemoryReader& reader_;
  Store& store_;
  log::ProgressBar bar_;
  uint64_t done_ = 0;
  uint64_t total_ = 0;
  Reached reached_;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  // Both by their start.
  std::map<uint64_t, Region> found_;
  std::map<uint64_t, run::Piece> pieces_;
};

}  // namespace

void Store::check_room() const {
  if (writer.stored_size() > cap) {
    throw Error(
        fmt::format("the captures have reached the {} bytes of --max-capture", grouped(cap)));
  }
  struct statvfs disk {};
  if (statvfs(folder.c_str(), &disk) == 0 && disk.f_blocks != 0 &&
      disk.f_bavail * disk.f_frsize < kDiskLeftFree) {
    throw Error("the disk is nearly full");
  }
}

void save_inputs(const LiveMemory& memory, const Roots& roots, MemoryReader& reader, Store& store,
                 run::SavedLaunch& saved) {
  InputSaver(memory, roots, reader, store, saved.launch).save(saved);
}

void save_outputs(MemoryReader& reader, Store& store, run::SavedLaunch& saved) {
  std::vector<Region> list;
  uint64_t total = 0;
  for (const run::Piece& piece : saved.pieces) {
    total += list.emplace_back(Region{piece.address, piece.end()}).size();
  }
  std::vector<run::Piece> pieces = saved.pieces;
  const auto take = [&](size_t index, Reading reading, Bytes content) {
    run::Piece& piece = pieces[index];
    if (reading != Reading::done) {
      const auto buffer =
          std::ranges::upper_bound(saved.buffers, piece.address, {}, &run::ReachedBuffer::end);
      if (buffer != saved.buffers.end() && buffer->address < piece.end()) {
        throw Error(fmt::format("the memory at {:#x} was gone after the launch", piece.address));
      }
      // A neighbour that another thread has freed.
      piece.size = 0;
      return;
    }
    if (const Hash hash = store.writer.put(content); hash != piece.before) piece.after = hash;
  };
  log::ProgressBar bar(fmt::format("saving the outputs of launch {}", saved.launch));
  uint64_t done = 0;
  reader.read(list, take, [&](uint64_t size) {
    store.check_room();
    bar.show(done += size, total);
  });
  std::erase_if(pieces, [](const run::Piece& piece) { return piece.size == 0; });
  saved.pieces = std::move(pieces);
}

}  // namespace cudatap::capturing
