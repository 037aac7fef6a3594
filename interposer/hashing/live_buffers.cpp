#include "interposer/hashing/live_buffers.h"

#include <algorithm>
#include <utility>

namespace cudatap {
namespace {

using content::Span;

// A pool may take most of the GPU's memory. Of anything larger than these, only the aligned parts
// that pointers lead into are hashed. Host and managed memory come over the bus.
constexpr uint64_t kLargestWhole = uint64_t{8} << 30;
constexpr uint64_t kLargestWholeOnHost = uint64_t{256} << 20;
constexpr uint64_t kPartSize = uint64_t{128} << 20;

template <class Layer>
std::shared_ptr<LiveBuffer> holder_in(const Layer& layer, uint64_t address) {
  const auto after = layer.upper_bound(address);
  if (after == layer.begin() || address >= std::prev(after)->second->end()) return nullptr;
  return std::prev(after)->second;
}

template <class Layer>
std::vector<Span> spans_of(const Layer& layer) {
  std::vector<Span> spans;
  spans.reserve(layer.size());
  for (const auto& [start, buffer] : layer) spans.push_back({start, buffer->end()});
  return spans;
}

}  // namespace

void LiveBuffers::add(const segment::Allocation& allocation) {
  const AllocationKind kind = allocation.kind;
  if (allocation.size == 0) return;
  const auto buffer = std::make_shared<LiveBuffer>(LiveBuffer{allocation});
  buffer->is_written = !starts_unwritten(kind);
  Layer& layer = kind == AllocationKind::symbol || kind == AllocationKind::tensor ? inner_ : outer_;
  std::shared_ptr<LiveBuffer>& place = layer[buffer->start()];
  if (place) {
    // Asking for a symbol's or an imported buffer's address again allocates nothing.
    const bool only_asked = kind == AllocationKind::symbol || kind == AllocationKind::imported;
    const segment::Allocation& earlier = place->allocation;
    if (only_asked && earlier.kind == kind && earlier.size == allocation.size) return;
    place->is_freed = true;
  }
  place = buffer;
  if (kind == AllocationKind::tensor) {
    note_tensor(buffer->start(), buffer.get());
  } else {
    ++version_;
  }
  if (allocation.device_address != 0) device_addresses_[allocation.address] = buffer->start();
}

// `buffer` is what starts there now, or null.
void LiveBuffers::note_tensor(uint64_t start, const LiveBuffer* buffer) {
  if (version_of_spans_ != version_) return;
  auto place = std::ranges::lower_bound(inner_spans_, start, {}, &Span::start);
  if (place != inner_spans_.end() && place->start == start) place = inner_spans_.erase(place);
  if (buffer != nullptr) inner_spans_.insert(place, {start, buffer->end()});
}

void LiveBuffers::add_tensor(uint64_t address, uint64_t size) {
  const std::shared_ptr<LiveBuffer> around = holder_in(outer_, address);
  if (!around || size > around->end() - address) return;
  around->has_tensors = true;
  add({.kind = AllocationKind::tensor,
       .address = address,
       .size = size,
       .context = around->allocation.context});
}

void LiveBuffers::map(uint64_t address, uint64_t size, bool is_multicast) {
  mappings_[address] = address + size;
  if (is_multicast) multicast_mappings_[address] = address + size;
}

void LiveBuffers::unmap(uint64_t address, uint64_t size) {
  for (auto* mappings : {&mappings_, &multicast_mappings_}) {
    mappings->erase(mappings->lower_bound(address), mappings->lower_bound(address + size));
  }
}

std::shared_ptr<LiveBuffer> LiveBuffers::remove(uint64_t address) {
  const auto on_device = device_addresses_.extract(address);
  const auto entry = outer_.extract(on_device ? on_device.mapped() : address);
  if (!entry) return nullptr;
  ++version_;
  LiveBuffer& buffer = *entry.mapped();
  buffer.is_freed = true;
  auto inside = inner_.lower_bound(buffer.start());
  while (inside != inner_.end() && inside->first < buffer.end()) {
    inside->second->is_freed = true;
    inside = inner_.erase(inside);
  }
  return entry.mapped();
}

void LiveBuffers::remove_tensor(uint64_t address) {
  const auto entry = inner_.extract(address);
  if (!entry) return;
  entry.mapped()->is_freed = true;
  note_tensor(address, nullptr);
}

template <class Predicate>
void LiveBuffers::remove_if(const Predicate& gone) {
  ++version_;
  for (Layer* layer : {&inner_, &outer_}) {
    std::erase_if(*layer, [&](const auto& entry) {
      LiveBuffer& buffer = *entry.second;
      if (!gone(buffer.allocation)) return false;
      device_addresses_.erase(buffer.allocation.address);
      return buffer.is_freed = true;
    });
  }
}

void LiveBuffers::remove_context(uint32_t context) {
  remove_if([context](const segment::Allocation& allocation) {
    return allocation.context == context && dies_with_context(allocation.kind);
  });
}

void LiveBuffers::remove_owner(uint64_t owner) {
  remove_if([owner](const segment::Allocation& allocation) { return allocation.owner == owner; });
}

std::shared_ptr<LiveBuffer> LiveBuffers::find(uint64_t address) const {
  for (const uint64_t inside : {address, address - 1}) {
    if (auto buffer = holder_in(inner_, inside)) return buffer;
    if (auto buffer = holder_in(outer_, inside)) return buffer;
  }
  return nullptr;
}

void LiveBuffers::find_all(Bytes words, PointedBuffers& found) {
  // Most words are numbers, far from any buffer.
  Span all{UINT64_MAX, 0};
  for (const Layer* layer : {&inner_, &outer_}) {
    if (layer->empty()) continue;
    all = {std::min(all.start, layer->begin()->first),
           std::max(all.end, layer->rbegin()->second->end())};
  }
  for (size_t at = 0; at + content::kWord <= words.size(); at += content::kWord) {
    uint64_t word = 0;
    std::memcpy(&word, &words[at], sizeof word);
    if (word < all.start || word > all.end) continue;
    if (auto buffer = find(word)) {
      id_of(*buffer);
      found.list.push_back({word, std::move(buffer)});
    }
  }
}

uint32_t LiveBuffers::id_of(LiveBuffer& buffer) {
  if (buffer.id == segment::kNone) {
    calls_.append(segment::Buffer{buffer.allocation.address, buffer.allocation.kind});
    buffer.id = ids_++;
  }
  return buffer.id;
}

std::optional<Span> LiveBuffers::mapped_around(uint64_t address, Span within) const {
  auto first = mappings_.upper_bound(address);
  if (first == mappings_.begin() || address >= (--first)->second) return std::nullopt;
  uint64_t end = first->second;
  for (auto next = std::next(first); next != mappings_.end() && next->first == end; ++next) {
    end = next->second;
  }
  while (first != mappings_.begin() && std::prev(first)->second == first->first) --first;
  return Span{std::max(first->first, within.start), std::min(end, within.end)};
}

std::optional<Span> LiveBuffers::part_for(const PointedBuffer& pointer) const {
  const LiveBuffer& buffer = *pointer.buffer;
  const AllocationKind kind = buffer.allocation.kind;
  const uint64_t address = std::min(pointer.address, buffer.end() - 1);
  std::optional<Span> part = Span{buffer.start(), buffer.end()};
  if (buffer.is_freed || kind == AllocationKind::reserved) {
    // A tensor that was given back is still there while its segment is.
    const std::shared_ptr<LiveBuffer> around = holder_in(outer_, buffer.start());
    const bool may_be_there = !buffer.is_freed || kind == AllocationKind::tensor;
    if (!may_be_there || !around || around->end() < buffer.end()) return std::nullopt;
    if (around->allocation.kind == AllocationKind::reserved) part = mapped_around(address, *part);
  }
  const bool is_far = buffer.is_on_host() || kind == AllocationKind::managed;
  if (!part || part->end - part->start <= (is_far ? kLargestWholeOnHost : kLargestWhole)) {
    return part;
  }
  const uint64_t start = address - (address - buffer.start()) % kPartSize;
  return Span{std::max(start, part->start), std::min(start + kPartSize, part->end)};
}

std::vector<uint64_t> LiveBuffers::probes_of(Span part) const {
  std::vector<uint64_t> probes = {part.start};
  for (auto next = mappings_.upper_bound(part.start);
       next != mappings_.end() && next->first < part.end; ++next) {
    probes.push_back(next->first);
  }
  return probes;
}

bool LiveBuffers::has_multicast(Span part) const {
  const auto after = multicast_mappings_.lower_bound(part.end);
  return after != multicast_mappings_.begin() && std::prev(after)->second > part.start;
}

const std::vector<Span>& LiveBuffers::inner_spans() {
  if (std::exchange(version_of_spans_, version_) != version_) inner_spans_ = spans_of(inner_);
  return inner_spans_;
}

std::vector<Span> LiveBuffers::outer_spans() const {
  return spans_of(outer_);
}

}  // namespace cudatap
