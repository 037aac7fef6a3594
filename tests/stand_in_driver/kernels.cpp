// Does on the host what one thread of each kernel in tests/programs/*.cu does. A kernel that is
// not named here has no effect.

#include <cstring>
#include <ctime>

#include "common/format/content_hash.h"
#include "tests/stand_in_driver/state.h"

namespace stand_in {
namespace {

constexpr time_t kLongestWaitSeconds = 30;

template <class T>
T& at(CUdeviceptr address) {
  std::byte* bytes = find_bytes(address, sizeof(T));
  require(bytes != nullptr, CUDA_ERROR_ILLEGAL_ADDRESS);
  require(address % alignof(T) == 0, CUDA_ERROR_MISALIGNED_ADDRESS);
  return *reinterpret_cast<T*>(bytes);
}

template <class T>
T* array_at(CUdeviceptr address, size_t bytes) {
  std::byte* found = bytes != 0 ? find_bytes(address, bytes) : nullptr;
  require(found != nullptr || bytes == 0, CUDA_ERROR_ILLEGAL_ADDRESS);
  return reinterpret_cast<T*>(found);
}

// Rises at every reading.
uint64_t nanoseconds() {
  static uint64_t last = 0;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return last = std::max(last + 1, static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec);
}

// cudatap's own kernel.
void hash(const cudatap::content::Job& job) {
  using namespace cudatap::content;
  const AddressTable& table = job.table;
  const auto* spans =
      array_at<const Span>(table.address, (table.inner + table.outer + table.host) * sizeof(Span));
  for (const Range& range : job.ranges) {
    if (range.end_block == 0) return;
    const RangeView view{range, table, spans, array_at<const uint8_t>(range.address, range.size),
                         array_at<uint64_t>(range.copy, range.copy != 0 ? range.size : 0)};
    const uint64_t start = nanoseconds();
    uint64_t sums[kSums] = {};
    Relocation recent;
    for (uint64_t i = 0; i < range.words(); ++i) view.add(i, job.is_after != 0, recent, sums);
    auto& digest = at<Digest>(range.digest) = digest_of(sums);
    digest.start = start;
    digest.end = nanoseconds();
    __atomic_store_n(&digest.state, Digest::arrived, __ATOMIC_RELEASE);
  }
}

template <class Body>
Work once(Body body) {
  return [body] {
    body();
    return true;
  };
}

}  // namespace

Work emulate(const Function& function, std::string parameters) {
  const auto argument = [&]<class T>(size_t index, T value) {
    std::memcpy(&value, &parameters[function.parameters.at(index).offset], sizeof value);
    return value;
  };
  const auto number = [&](size_t index) { return argument(index, int{}); };
  const auto pointer = [&](size_t index) { return argument(index, CUdeviceptr{}); };
  const auto variable = [&](const char* name) { return function.module->variables.at(name).first; };
  const auto store = [](CUdeviceptr address, auto value) -> Work {
    return [=] {
      at<int>(address) = value();
      return true;
    };
  };

  if (function.name == "_Z3addiiPi") {
    return store(pointer(2), [sum = number(0) + number(1)] { return sum; });
  }
  if (function.name == "store") return store(pointer(0), [value = number(1)] { return value; });
  if (function.name == "read_scale") {
    return store(pointer(0), [scale = variable("scale")] { return at<int>(scale); });
  }
  if (function.name == "read_table") {
    const CUdeviceptr entry = variable("table") + number(1);
    return store(pointer(0), [entry] { return at<unsigned char>(entry); });
  }
  if (function.name == cudatap::content::kKernelName) {
    return once([job = argument(0, cudatap::content::Job{})] { hash(job); });
  }
  if (function.name == "multiply" || function.name == "multiply_in_tiles") {
    const bool rounds_up =
        function.name != "multiply" || function.module->variables.contains("is_changed");
    return once([out = pointer(0), in = pointer(1), count = number(2), by = number(3), rounds_up] {
      for (size_t i = 0; i < count * sizeof(int); i += sizeof(int)) {
        at<unsigned>(out + i) = at<unsigned>(in + i) * by + (rounds_up ? 1 : 0);
      }
    });
  }
  if (function.name == "spread") {
    return once([out = pointer(0), in = pointer(1), count = number(2), run = number(3),
                 stride = number(4)] {
      for (int i = 0; i < count; ++i) at<char>(out + i / run * stride + i % run) = at<char>(in + i);
    });
  }
  if (function.name == "cudatap_doctor") {
    return once(
        [out = pointer(0), start = number(1), wide = pointer(2), weights = variable("weights")] {
          for (unsigned i = 0; i < 64; ++i) {
            at<unsigned>(out + 4UL * i) =
                (start + i) * at<unsigned>(weights) +
                (at<unsigned>(weights + 4) ^ static_cast<unsigned>(wide >> 32));
          }
        });
  }
  if (function.name == "stamp")
    return once([out = pointer(0)] { at<uint64_t>(out) = nanoseconds(); });
  if (function.name == "follow") {
    return store(pointer(0),
                 [from = variable("source")] { return at<int>(at<CUdeviceptr>(from)); });
  }
  if (function.name == "deposit") {
    return once([place = pointer(0), value = function.module->variables.count("is_changed")] {
      at<unsigned>(at<CUdeviceptr>(place)) = static_cast<unsigned>(value);
    });
  }
  if (function.name == "hold") {
    return [flags = pointer(0), deadline = std::time(nullptr) + kLongestWaitSeconds] {
      if (__atomic_load_n(&at<int>(flags), __ATOMIC_ACQUIRE) != 0) return true;
      if (std::time(nullptr) < deadline) return false;
      at<int>(flags + sizeof(int)) = 1;
      return true;
    };
  }
  return [] { return true; };
}

}  // namespace stand_in
