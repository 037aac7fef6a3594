#include "cmd/diff/pool_flow.h"

#include <charconv>
#include <map>
#include <optional>

#include "cmd/diff/mix.h"

namespace cudatap::diff {
namespace {

using run_file::kAddressSize;

// A read of more pieces than this is not followed, which keeps the time linear.
constexpr size_t kMostPieces = 64;
// Not every kernel tells the size of its items, so where an array ends is known only this well.
constexpr uint64_t kLargestItem = 16;

// An argument of a launch, or a side of a copy.
struct Access {
  // In the launches of its process. A copy has that of the next launch.
  uint64_t time = 0;
  // The pointer's place in the parameters. For a copy, it tells it from others of its time.
  uint64_t place = 0;
  uint64_t start = 0;
  uint64_t size = 0;
  // Null for a copy.
  uint64_t* key = nullptr;
};

// Follows the memory of one process.
class Flow {
 public:
  void read(const Access& access) {
    // What CuPy reads after a library's kernel had it, that kernel may have written.
    if (const auto handed = handed_.find(access.start); handed != handed_.end()) {
      Access output = handed->second;
      output.size = access.size;
      *output.key = 0;
      write(output);
    }
    link(access, true);
  }

  void write(const Access& access) {
    const uint64_t end = access.start + access.size;
    handed_.erase(handed_.lower_bound(access.start), handed_.lower_bound(end));
    split_at(access.start);
    split_at(end);
    pieces_.erase(pieces_.lower_bound(access.start), pieces_.lower_bound(end));
    pieces_[access.start] = {end, writes_.size()};
    writes_.push_back({access});
  }

  // For a kernel that tells neither how much of the memory it uses, nor how. What was written and
  // has not been read is no free block, so it is an input.
  void hand_over(const Access& access) {
    const auto piece = first_piece_from(access.start);
    const bool is_input = piece != pieces_.end() && piece->first <= access.start &&
                          !writes_[piece->second.write].is_read;
    link(access, is_input);
    if (!is_input) {
      Access& latest = handed_[access.start];
      if (latest.key != nullptr && latest.time == access.time) {
        twins_.emplace_back(latest.key, access.key);
      }
      latest = access;
    }
    if (piece != pieces_.end() && piece->first <= access.start) mark_slices_from(piece);
  }

  // A result that nothing uses may lie in any block.
  void finish() {
    for (const Write& write : std::span(writes_).subspan(first_followed_)) {
      const Access& access = write.access;
      if (!write.is_read && !write.may_be_slice && access.key != nullptr && *access.key == 0 &&
          access.start % PoolFlow::kBlockAlignment == 0) {
        *access.key = mix(0, access.size);
      }
    }
    for (auto twin = twins_.rbegin(); twin != twins_.rend(); ++twin) *twin->first = *twin->second;
  }

 private:
  struct Write {
    Access access;
    bool is_read = false;
    // Of an array that a library's kernel had.
    bool may_be_slice = false;
  };
  struct Piece {
    uint64_t end;
    size_t write;
  };
  using Pieces = std::map<uint64_t, Piece>;

  Pieces::iterator first_piece_from(uint64_t address) {
    const auto above = pieces_.upper_bound(address);
    return above != pieces_.begin() && std::prev(above)->second.end > address ? std::prev(above)
                                                                              : above;
  }

  void split_at(uint64_t address) {
    const auto piece = first_piece_from(address);
    if (piece == pieces_.end() || piece->first >= address) return;
    pieces_[address] = piece->second;
    piece->second.end = address;
  }

  // The array reaches as far as the write that made it, or as the unread writes that abut, if they
  // came later.
  void mark_slices_from(Pieces::iterator piece) {
    const size_t first = piece->second.write;
    uint64_t end = writes_[first].access.start + writes_[first].access.size;
    for (size_t count = 0; piece != pieces_.end() && piece->first <= end; ++piece) {
      if (++count > kMostPieces) return lose_track();
      Write& write = writes_[piece->second.write];
      if (piece->first == end && (write.is_read || piece->second.write < first)) return;
      write.may_be_slice = true;
      end = std::max(end, piece->second.end);
    }
  }

  void lose_track() { first_followed_ = writes_.size(); }

  // Gives the reader a key of all that it reads, and adds it to the keys of their writers.
  void link(const Access& reader, bool is_sure) {
    uint64_t key = 0;
    size_t count = 0;
    for (auto piece = first_piece_from(reader.start);
         piece != pieces_.end() && piece->first < reader.start + reader.size; ++piece) {
      if (++count > kMostPieces) return lose_track();
      if (count > 1 && reader.start + reader.size - piece->first < kLargestItem) break;
      Write& write = writes_[piece->second.write];
      const Access& writer = write.access;
      const uint64_t edge =
          mix(mix(mix(mix(1, reader.time - writer.time), reader.place), writer.place),
              reader.start - writer.start);
      key = mix(key, edge);
      if (!is_sure) continue;
      write.is_read = true;
      if (writer.key != nullptr) *writer.key = mix(*writer.key, edge);
    }
    if (reader.key != nullptr) *reader.key = key;
  }

  std::vector<Write> writes_;
  // Those before it may have had readers that were not followed.
  size_t first_followed_ = 0;
  // By their starts. They do not overlap.
  Pieces pieces_;
  // The last kernel of a library to have each address.
  std::map<uint64_t, Access> handed_;
  // The keys of two arguments of one such launch that have the same address.
  std::vector<std::pair<uint64_t*, const uint64_t*>> twins_;
};

// The names of CuPy's ufuncs end in the type of their result, such as float32. Else it is 0.
uint64_t result_size(std::string_view kernel) {
  const size_t digits = kernel.find_last_not_of("0123456789") + 1;
  const std::string_view type = kernel.substr(0, digits);
  uint64_t bits = 0;
  if (type.ends_with("int") || type.ends_with("float") || type.ends_with("complex")) {
    std::from_chars(kernel.data() + digits, kernel.data() + kernel.size(), bits);
  }
  return bits / 8;
}

struct Extent {
  uint64_t start;
  uint64_t size;
  bool has_gaps;
};

// A CArray is an address, the number of items, and the length and the stride of each dimension.
std::optional<Extent> array_in(const run_file::Bank& bank, run::Parameter parameter,
                               uint64_t known_item_size) {
  constexpr uint32_t kPair = 2 * kAddressSize;
  constexpr uint64_t kLargest = uint64_t{1} << 48;
  if (parameter.size == 0 || parameter.size % kPair != 0) return std::nullopt;
  const uint32_t rank = parameter.size / kPair - 1;
  const auto word = [&](uint32_t index) {
    return bank.word_at(parameter.offset + index * kAddressSize);
  };
  Extent extent{word(0), 1, false};
  uint64_t items = 1;
  uint64_t item_size = known_item_size != 0 || rank == 0 ? known_item_size : UINT64_MAX;
  for (uint32_t i = 0; i < rank; ++i) {
    const uint64_t length = word(2 + i);
    const bool runs_back = static_cast<int64_t>(word(2 + rank + i)) < 0;
    const uint64_t stride = runs_back ? -word(2 + rank + i) : word(2 + rank + i);
    if (length == 0 || stride > kLargest / length) return std::nullopt;
    items *= length;
    extent.size += (length - 1) * stride;
    if (runs_back) extent.start -= (length - 1) * stride;
    if (length > 1 && known_item_size == 0) item_size = std::min(item_size, stride);
  }
  if (items != word(1) || extent.start > kLargest * 2) return std::nullopt;
  extent.has_gaps = items > 1 && extent.size != (items - 1) * item_size + 1;
  if (items > 1 && !extent.has_gaps && item_size > 0) extent.size = items * item_size;
  return extent;
}

// CuPy's kernels take their inputs first, and their output as the last array.
void follow(const run_file::Run& run, const run_file::Launch& launch, uint64_t time, uint64_t* keys,
            Flow& flow) {
  const run::Kernel& kernel = run.kernels[launch.kernel];
  const run_file::Bank bank = launch.params();
  std::optional<std::pair<Access, bool>> last_array;
  for (const run_file::Pointer& pointer : bank.pointers) {
    if (pointer.unread || !kernel.params) continue;
    Access access{time, pointer.at, bank.word_at(pointer.at), 1,
                  keys + (&pointer - bank.pointers.data())};
    const auto parameter =
        std::ranges::lower_bound(*kernel.params, uint32_t{pointer.at}, {}, &run::Parameter::offset);
    const bool starts_parameter =
        parameter != kernel.params->end() && parameter->offset == pointer.at;
    const auto array =
        starts_parameter ? array_in(bank, *parameter, result_size(kernel.name)) : std::nullopt;
    if (!array) {
      flow.hand_over(access);
      continue;
    }
    if (last_array) flow.read(last_array->first);
    access.start = array->start;
    access.size = array->size;
    last_array = {access, array->has_gaps};
  }
  if (!last_array) return;
  // What lies in its gaps stays.
  if (last_array->second) flow.read(last_array->first);
  flow.write(last_array->first);
}

void follow(const run_file::Transfer& transfer, uint64_t time, uint64_t number, Flow& flow) {
  const uint64_t place = mix(number, transfer.size);
  if (transfer.from != 0) flow.read({time, place, transfer.from, transfer.size});
  if (transfer.to != 0) flow.write({time, place, transfer.to, transfer.size});
}

}  // namespace

bool PoolFlow::uses_cupy(const run_file::Run& run) {
  return std::ranges::any_of(
      run.kernels, [](const run::Kernel& kernel) { return kernel.name.starts_with("cupy_"); });
}

PoolFlow::PoolFlow(const run_file::Run& run) : run_(&run) {
  size_t count = 0;
  for (const run_file::Launch& launch : run.launches) {
    first_keys_.push_back(count);
    count += launch.pointer_count;
  }
  keys_.resize(count);

  struct Process {
    Flow flow;
    uint64_t time = 0;
    std::vector<const run_file::Transfer*> transfers;
    size_t next_transfer = 0;

    void follow_transfers_up_to(uint64_t launch) {
      for (uint64_t number = 0; next_transfer < transfers.size() &&
                                transfers[next_transfer]->first_launch_after <= launch;) {
        follow(*transfers[next_transfer++], time, number++, flow);
      }
    }
  };
  std::vector<Process> processes(run.processes.size());
  for (const run_file::Transfer& transfer : run.transfers) {
    processes[transfer.process].transfers.push_back(&transfer);
  }
  for (size_t i = 0; i < run.launches.size(); ++i) {
    Process& process = processes[run.process_of(run.launches[i])];
    process.follow_transfers_up_to(run.launches[i].n);
    follow(run, run.launches[i], process.time++, keys_.data() + first_keys_[i], process.flow);
  }
  for (Process& process : processes) {
    process.follow_transfers_up_to(UINT64_MAX);
    process.flow.finish();
  }
}

uint64_t PoolFlow::key_of(const run_file::Launch& launch, const run_file::Pointer& pointer) const {
  if (!may_move(pointer)) return 0;
  return keys_[first_keys_[&launch - run_->launches.data()] +
               (&pointer - launch.params().pointers.data())];
}

}  // namespace cudatap::diff
