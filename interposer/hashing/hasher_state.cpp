#include "interposer/hashing/hasher_state.h"

namespace cudatap {

void Hasher::State::note(const std::string& cause) {
  if (noted.insert(cause).second) {
    calls.remark(segment::Remark::Kind::note, "some buffers were not hashed: " + cause);
  }
}

Hasher::State::Operation Hasher::State::operation_in(const StreamRef& stream) {
  Lock lock(mutex);
  std::shared_ptr<HashKernel>& known = kernels[stream.context.id];
  if (!known) known = std::make_shared<HashKernel>(driver, ring);
  auto operation = std::make_shared<HashedOperation>(driver, ring, known, stream);
  lock.unlock();
  const CUresult result = operation->kernel().load();
  if (result == CUDA_SUCCESS) return operation;
  lock.lock();
  note("the driver did not load cudatap's kernel (error " + std::to_string(result) +
       "); it must compile PTX, and be for CUDA 12.0 or later");
  return nullptr;
}

// Call it with the mutex.
bool Hasher::State::take_slot(HashedOperation& operation, const StreamRef& stream, size_t room) {
  HashKernel::Work& work = operation.work;
  const std::vector<content::Span>& spans = address_lists.of(buffers, work.table);
  std::vector<content::Span> reads;
  reads.reserve(work.ranges.size());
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

// Memory may be another device's, or mapped with no access yet, or a graph's that is not there now.
// Empty if the driver does not tell.
std::optional<bool> Hasher::State::can_read(content::Span span) {
  if (buffers.has_multicast(span)) return false;
  for (const uint64_t address : buffers.probes_of(span)) {
    unsigned flags = 0;
    const CUresult result =
        driver.pointer_attribute(&flags, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address);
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
                                  std::optional<content::Span> span) {
  PartToHash part{buffer, span.value_or(content::Span{buffer->start(), buffer->end()})};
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

}  // namespace cudatap
