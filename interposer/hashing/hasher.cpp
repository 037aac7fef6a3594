#include "interposer/hashing/hasher.h"

#include <algorithm>
#include <set>

#include "interposer/hashing/address_covers.h"
#include "interposer/hashing/hash_kernel.h"
#include "interposer/hashing/host_spans.h"
#include "interposer/hashing/live_buffers.h"

namespace cudatap {
namespace {

using content::Span;

struct PartToHash {
  std::shared_ptr<LiveBuffer> buffer;
  Span span;
  segment::BufferPart record;
  bool may_hold_leftovers;
};

// What a copy or a memset is about to do.
struct WriteToHash {
  WriteKind kind;
  uint64_t to;
  uint64_t from;
  uint64_t width;
  uint64_t rows;
  uint64_t pitch;
  // False for a copy in three dimensions, whose record lacks the distance between its slices.
  bool is_placed;
};

// The driver waits for a context's kernels before it frees these.
bool is_freed_in_order(AllocationKind kind) {
  return kind == AllocationKind::device || kind == AllocationKind::pitched ||
         kind == AllocationKind::managed || kind == AllocationKind::pinned;
}

}  // namespace

// The kernels of one launch or write, of which those from before it are queued.
class HashedOperation {
 public:
  HashedOperation(const Driver& driver, DigestRing& ring, std::shared_ptr<HashKernel> kernel,
                  const StreamRef& stream)
      : driver_(driver), ring_(ring), kernel_(std::move(kernel)), context_(stream.context.handle) {
    work.stream = stream.handle;
  }

  // If its record could not be written, nothing was queued, and nobody must wait for it.
  ~HashedOperation() {
    if (!work.slot || work.slot->is_closed) return;
    HashKernel::skip(work, false);
    HashKernel::skip(work, true);
    ring_.close(*work.slot);
  }
  HashedOperation(const HashedOperation&) = delete;
  HashedOperation& operator=(const HashedOperation&) = delete;

  HashKernel& kernel() const { return *kernel_; }

  void finish(CUresult result, bool waits) {
    const ContextScope in_context(driver_, context_);
    if (result == CUDA_SUCCESS) {
      kernel_->run(work, true);
    } else {
      HashKernel::skip(work, true);
    }
    ring_.close(*work.slot);
    if (waits) ring_.wait_for_digests(work.slot);
  }

  HashKernel::Work work;

 private:
  const Driver& driver_;
  DigestRing& ring_;
  std::shared_ptr<HashKernel> kernel_;
  CUcontext context_;
};

struct Hasher::State {
  using Lock = std::unique_lock<std::mutex>;
  using Operation = std::shared_ptr<HashedOperation>;

  State(const Recording& recording, const Driver& own, Series& to_calls, Series& late,
        uint32_t process)
      : driver(own),
        calls(to_calls),
        ring(own, late, digests_path(recording.folder(), process)),
        buffers(to_calls) {}

  Operation start_launch(const LaunchToHash& launch);
  Operation start_write(const WriteToHash& write, const StreamRef& stream,
                        const PointedBuffers* pointed);

  Operation operation_in(const StreamRef& stream);
  bool take_slot(HashedOperation& operation, const StreamRef& stream, size_t room = 0);
  ByteBuffer read_constants(const ConstantBank& bank, const StreamRef& stream);
  std::vector<PartToHash> parts_for(const PointedBuffers& pointed);
  PartToHash part_of(const std::shared_ptr<LiveBuffer>& buffer, std::optional<Span> span);
  std::optional<bool> can_read(Span span);
  void note(const std::string& cause);

  const Driver& driver;
  const HashDriver hash_driver;
  Series& calls;
  DigestRing ring;
  // For all below. It is held from when buffers are chosen until their slot is taken, so a thread
  // that frees one either comes before that or finds the slot.
  std::mutex mutex;
  LiveBuffers buffers;
  HostSpans host_spans;
  std::map<uint32_t, std::shared_ptr<HashKernel>> kernels;
  // By their address.
  std::map<uint64_t, ByteBuffer> last_constants;
  std::set<CUmemGenericAllocationHandle> multicast_objects;
  std::set<std::string> noted;
};

void Hasher::State::note(const std::string& cause) {
  if (noted.insert(cause).second) {
    calls.remark(segment::Remark::Kind::note, "some buffers were not hashed: " + cause);
  }
}

Hasher::State::Operation Hasher::State::operation_in(const StreamRef& stream) {
  Lock lock(mutex);
  std::shared_ptr<HashKernel>& known = kernels[stream.context.id];
  if (!known) known = std::make_shared<HashKernel>(driver, hash_driver, ring);
  auto operation = std::make_shared<HashedOperation>(driver, ring, known, stream);
  lock.unlock();
  const CUresult result = operation->kernel().load();
  if (result == CUDA_SUCCESS) return operation;
  lock.lock();
  note("the driver did not load cudatap's kernel (error " + std::to_string(result) +
       "); it must compile PTX, and be as new as the CUDA that cudatap was built with");
  return nullptr;
}

// Call it with the mutex.
bool Hasher::State::take_slot(HashedOperation& operation, const StreamRef& stream, size_t room) {
  HashKernel::Work& work = operation.work;
  std::vector<Span> spans;
  buffers.list(work.table, spans);
  work.table.host = host_spans.append_to(spans);
  cover(spans, work.table);

  std::vector<Span> reads;
  for (const content::Range& range : work.ranges) {
    reads.push_back({range.address, range.address + range.size});
  }
  work.slot = ring.take(stream, std::move(reads), spans, room);
  if (!work.slot) {
    note("no pinned memory was free for their hashes; /dev/shm must be a tmpfs with room");
    return false;
  }
  work.table.address = work.slot->spans_on_device;
  if (operation.kernel().reserve(work)) return true;
  note("too many streams were busy at once");
  HashKernel::skip(work, false);
  operation.finish(CUDA_ERROR_NOT_READY, false);
  return false;
}

// The GPU has the constants, so this waits for the stream. If that takes long, the last ones serve.
ByteBuffer Hasher::State::read_constants(const ConstantBank& bank, const StreamRef& stream) {
  const Operation operation = operation_in(stream);
  Lock lock(mutex);
  if (!operation) return {};
  HashKernel::Work& work = operation->work;
  work.ranges.emplace_back();
  if (!take_slot(*operation, stream, bank.size)) return last_constants[bank.address];
  lock.unlock();

  // The digest of no bytes tells that the copy before it has arrived.
  HashKernel::skip(work, true);
  const bool is_queued =
      driver.copy_to_host_async.ok(work.slot->room, bank.address, bank.size, stream.handle);
  const bool has_arrived = operation->kernel().run(work, false) == CUDA_SUCCESS && is_queued &&
                           ring.wait_for_digests(work.slot);
  const ByteBuffer fresh(work.slot->room, work.slot->room + (has_arrived ? bank.size : 0));
  ring.close(*work.slot);
  lock.lock();
  if (has_arrived) last_constants[bank.address] = fresh;
  return last_constants[bank.address];
}

// Memory may be another device's, or mapped with no access yet, or a graph's that is not there now.
// Empty if the driver does not tell.
std::optional<bool> Hasher::State::can_read(Span span) {
  if (buffers.has_multicast(span)) return false;
  for (const uint64_t address : buffers.probes_of(span)) {
    unsigned flags = 0;
    const CUresult result =
        hash_driver.pointer_attribute(&flags, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE) {
      note("the driver does not tell whether they can be read (error " + std::to_string(result) +
           ")");
      return std::nullopt;
    }
    if ((flags & CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ) == 0) return false;
  }
  return true;
}

PartToHash Hasher::State::part_of(const std::shared_ptr<LiveBuffer>& buffer,
                                  std::optional<Span> span) {
  PartToHash part{buffer, span.value_or(Span{buffer->start(), buffer->end()})};
  part.record = {.offset = part.span.start - buffer->start(),
                 .size = part.span.end - part.span.start,
                 .buffer = buffers.id_of(*buffer),
                 .is_released = buffer->is_freed};
  part.may_hold_leftovers = !buffer->is_written || buffer->is_freed;
  if (buffer->has_tensors) {
    part.record.skip = Skip::no_tensor;
  } else if (const std::optional<bool> readable = span ? can_read(*span) : false;
             readable != true) {
    part.record.skip = readable ? Skip::no_access : Skip::failed;
  }
  return part;
}

// Those that are skipped come last.
std::vector<PartToHash> Hasher::State::parts_for(const PointedBuffers& pointed) {
  std::vector<PartToHash> parts;
  std::set<std::pair<const LiveBuffer*, uint64_t>> seen;
  for (const PointedBuffer& pointer : pointed.list) {
    const std::optional<Span> span =
        pointer.buffer->has_tensors ? std::nullopt : buffers.part_for(pointer);
    if (seen.emplace(pointer.buffer.get(), span ? span->start : 0).second) {
      parts.push_back(part_of(pointer.buffer, span));
    }
  }
  std::ranges::stable_sort(parts, {}, [](const PartToHash& part) { return part.record.skip; });
  return parts;
}

Hasher::State::Operation Hasher::State::start_launch(const LaunchToHash& launch) {
  const KernelRef& kernel = launch.kernel;
  const ContextScope in_context(driver, launch.stream.context.handle);
  Operation operation = operation_in(launch.stream);
  if (!operation) return nullptr;
  ByteBuffer constants;
  if (kernel.reads_bank && kernel.bank.size >= content::kWord) {
    constants = read_constants(kernel.bank, launch.stream);
  }

  Lock lock(mutex);
  PointedBuffers pointed;
  if (launch.buffers != nullptr) {
    pointed = *launch.buffers;
  } else {
    buffers.find_all(launch.parameters, pointed);
  }
  buffers.find_all(constants, pointed);
  std::vector<PartToHash> parts = parts_for(pointed);
  HashKernel::Work& work = operation->work;
  std::vector<size_t> to_copy;
  for (const PartToHash& part : parts) {
    if (part.record.skip != Skip::none) break;
    if (part.may_hold_leftovers) to_copy.push_back(work.ranges.size());
    work.ranges.push_back({part.span.start, part.record.size});
  }
  if (parts.empty() || !take_slot(*operation, launch.stream)) return nullptr;
  lock.unlock();

  operation->kernel().place_copies(work, std::move(to_copy));
  Tail tail;
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i].record.has_changes = i < work.ranges.size() && work.ranges[i].copy != 0;
    tail.add(parts[i].record);
  }
  calls.append(
      segment::HashedLaunch{work.slot->address, launch.number, static_cast<uint32_t>(parts.size())},
      tail.bytes());
  operation->kernel().run(work, false);
  return operation;
}

Hasher::State::Operation Hasher::State::start_write(const WriteToHash& write,
                                                    const StreamRef& stream,
                                                    const PointedBuffers* pointed) {
  const auto buffer_at = [&](uint64_t address) -> std::shared_ptr<LiveBuffer> {
    std::shared_ptr<LiveBuffer> buffer = pointed == nullptr ? buffers.find(address) : nullptr;
    for (size_t i = 0; pointed != nullptr && i < pointed->list.size(); ++i) {
      if (pointed->list[i].address == address) buffer = pointed->list[i].buffer;
    }
    return buffer && address < buffer->end() && !buffer->has_tensors ? buffer : nullptr;
  };
  // Host memory that no launch has pointed to is only where results go.
  const auto is_wanted = [](const std::shared_ptr<LiveBuffer>& buffer) {
    return buffer && (!buffer->is_on_host() || buffer->id != segment::kNone);
  };
  Lock lock(mutex);
  if (write.width == 0 || write.rows == 0 || !is_wanted(buffer_at(write.to))) return nullptr;
  lock.unlock();
  const ContextScope in_context(driver, stream.context.handle);
  Operation operation = operation_in(stream);
  lock.lock();
  const std::shared_ptr<LiveBuffer> target = buffer_at(write.to);
  if (!operation || !target) return nullptr;

  const bool has_gaps = write.rows > 1 && (write.pitch != write.width || !write.is_placed);
  const uint64_t size =
      std::min(write.pitch * (write.rows - 1) + write.width, target->end() - write.to);
  const PartToHash part = part_of(target, Span{write.to, write.to + size});
  segment::HashedWrite record{.target = part.record, .source = segment::kNone, .kind = write.kind};
  record.has_gaps = has_gaps;
  // The driver refuses a write that reaches unmapped memory, and then nothing is hashed.
  record.is_hashed = write.is_placed && part.record.skip == Skip::none;
  bool brings_leftovers = false;
  if (const auto source = buffer_at(write.from); source && !source->is_on_host()) {
    record.kind = WriteKind::device;
    record.source = buffers.id_of(*source);
    record.source_offset = write.from - source->start();
    brings_leftovers = !source->is_written;
  }
  const bool covers_all = !has_gaps && size == target->allocation.size;
  target->is_written = !brings_leftovers && (covers_all || target->is_written);

  HashKernel::Work& work = operation->work;
  work.ranges = {
      {write.to, record.is_hashed != 0 ? size : 0, write.width, has_gaps ? write.pitch : 0}};
  if (!take_slot(*operation, stream)) return nullptr;
  lock.unlock();
  record.slot = work.slot->address;
  calls.append(record);
  HashKernel::Work only_the_time = work;
  only_the_time.ranges[0].size = 0;
  operation->kernel().run(only_the_time, false);
  return operation;
}

Hasher::Hasher(const Recording& recording, const Driver& driver, Series& calls, Series& late,
               Contexts& /*contexts*/, uint32_t process) {
  if (recording.control().hash != 0) {
    state_ = std::make_unique<State>(recording, driver, calls, late, process);
  }
}

Hasher::~Hasher() = default;

void Hasher::follow(Modules& modules) {
  if (!is_on()) return;
  modules.on_variable([this](const segment::Allocation& variable) { allocated(variable); });
}

void Hasher::prepare(const StreamRef& stream) {
  if (!is_on() || !stream.settled) return;
  const ContextScope in_context(state_->driver, stream.context.handle);
  state_->operation_in(stream);
}

void Hasher::allocated(const segment::Allocation& allocation) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.add(allocation);
}

void Hasher::tensor_allocated(uint64_t address, uint64_t size) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.add_tensor(address, size);
}

void Hasher::mapped(uint64_t address, uint64_t size, CUmemGenericAllocationHandle memory) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.map(address, size, state_->multicast_objects.contains(memory));
}

void Hasher::set_multicast(CUmemGenericAllocationHandle memory, bool is_multicast) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  if (is_multicast) {
    state_->multicast_objects.insert(memory);
  } else {
    state_->multicast_objects.erase(memory);
  }
}

void Hasher::context_ended(uint32_t context) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.remove_context(context);
  state_->kernels.erase(context);
  state_->ring.retire(context);
}

// A stale pointer can have made the hash kernel read memory that the program does not know is in
// use, so the program's own care does not keep it there.
void Hasher::freeing(uint64_t address, uint32_t stream) {
  if (!is_on()) return;
  State::Lock lock(state_->mutex);
  const std::shared_ptr<LiveBuffer> buffer = state_->buffers.remove(address);
  lock.unlock();
  if (!buffer) return;
  const segment::Allocation& freed = buffer->allocation;
  const bool driver_waits = stream == segment::kNone && is_freed_in_order(freed.kind);
  state_->ring.wait_for_readers({buffer->start(), buffer->end()}, [&](const auto& slot) {
    return slot.is_closed &&
           (slot.stream == stream || (driver_waits && slot.context == freed.context));
  });
}

void Hasher::freeing_tensor(uint64_t address) {
  if (!is_on()) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.remove_tensor(address);
}

void Hasher::unmapping(uint64_t address, uint64_t size) {
  if (!is_on()) return;
  State::Lock lock(state_->mutex);
  state_->buffers.unmap(address, size);
  lock.unlock();
  state_->ring.wait_for_readers({address, address + size}, [](const auto&) { return false; });
}

void Hasher::unloading(const LoadedImage* image) {
  if (!is_on() || image == nullptr) return;
  const State::Lock lock(state_->mutex);
  state_->buffers.remove_owner(address_of(image));
}

void Hasher::wait_for_all() {
  if (is_on()) state_->ring.wait_for_readers({0, UINT64_MAX}, [](const auto&) { return false; });
}

std::shared_ptr<const PointedBuffers> Hasher::buffers_now(Bytes parameters) {
  if (!is_on()) return nullptr;
  auto pointed = std::make_shared<PointedBuffers>();
  const State::Lock lock(state_->mutex);
  state_->buffers.find_all(parameters, *pointed);
  return pointed;
}

HashedLaunch::HashedLaunch(Hasher& hasher, const LaunchToHash& launch) {
  if (launch.stream.settled && launch.kernel.settled) {
    operation_ = hasher.state_->start_launch(launch);
  }
}

void HashedLaunch::returned(CUresult result) const {
  if (operation_) operation_->finish(result, false);
}

HashedWrite::HashedWrite(Hasher& hasher, const segment::Copy& copy, const StreamRef& stream,
                         const PointedBuffers* buffers) {
  if (!hasher.is_on() || !stream.settled || copy.to.memory == MemoryKind::array) return;
  const bool from_array = copy.from.memory == MemoryKind::array;
  const bool from_device = from_array || copy.from.memory == MemoryKind::device;
  operation_ =
      hasher.state_->start_write({from_device ? WriteKind::device : WriteKind::host,
                                  copy.to.address, from_array ? 0 : copy.from.address, copy.width,
                                  copy.height * copy.depth, copy.to.pitch, copy.depth == 1},
                                 stream, buffers);
  // The program may go on to use the buffer in any stream, or on the host.
  waits_ = copy.submission.async == 0 && (!from_device || copy.to.memory == MemoryKind::host);
}

HashedWrite::HashedWrite(Hasher& hasher, const segment::Memset& fill, const StreamRef& stream,
                         const PointedBuffers* buffers) {
  if (!hasher.is_on() || !stream.settled) return;
  operation_ =
      hasher.state_->start_write({WriteKind::memset, fill.address, 0,
                                  fill.width * fill.element_size, fill.height, fill.pitch, true},
                                 stream, buffers);
}

void HashedWrite::returned(CUresult result) const {
  if (operation_) operation_->finish(result, waits_);
}

}  // namespace cudatap
