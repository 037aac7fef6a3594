#include "interposer/saving/saver.h"

#include "common/base/checked_reader.h"
#include "common/base/socket.h"
#include "common/format/results.h"
#include "interposer/capture/function_attributes.h"

namespace cudatap {
namespace {

namespace protocol = saving_protocol;

// A kernel that takes longer is more likely waiting for the host, which is waiting here.
constexpr std::chrono::seconds kLongestSavedKernel{60};

// cudatap has said, or will say, why the launch was not saved.
struct HungUp : Error {
  using Error::Error;
};

ByteBuffer next_order(const Descriptor& socket, Descriptor& passed) {
  try {
    return receive_message(socket, protocol::kLongestMessage, &passed);
  } catch (const SystemError& failure) {
    throw HungUp(failure.what());
  }
}

}  // namespace

Saver& Saver::of(Recorder& recorder) {
  return recorder.made_once(recorder.saver);
}

void Saver::refuse(uint64_t launch, const std::string& why) const {
  Tail wish;
  wish.add(protocol::Wish{.launch = launch, .process = recorder_.process});
  wish.add_string("").add_string(why).add_string("");
  try {
    const Descriptor socket = connect_in(recorder_.recording.folder(), protocol::kSocket);
    send_message(socket, wish.bytes());
    receive_message(socket, 0);
  } catch (const Error&) {
    // It closes the connection once it has noted the reason, or it is gone.
    return;
  }
}

Hash Saver::ptx_of(const Module& module, const LaunchToSave& launch, const std::string& kernel) {
  const std::lock_guard lock(mutex_);
  const auto known = ptx_.find(module.id);
  if (known != ptx_.end()) return known->second;
  return ptx_[module.id] = module.image->store_ptx(launch.stream.context.sm, kernel);
}

Tail Saver::wish_for(const LaunchToSave& launch, const std::string& doubt) {
  const KernelRef& kernel = launch.kernel;
  const KernelOrigin origin =
      recorder_.kernels.origin_of(launch.request.function, launch.stream.context);
  const Module* module = origin.module.get();
  if (module == nullptr || !module->code) throw Error("its code could not be found");
  if (kernel.parameters == nullptr) throw Error("the driver does not tell of its parameters");
  ReadableMemory readable;
  const Arguments arguments(launch.request.arguments, kernel.parameters, readable);
  if (const char* flaw = flaw_of(launch.request, arguments)) throw Error(flaw);
  const ByteBuffer bank = arguments.bank();

  std::vector<protocol::Attribute> attributes;
  for (const CUfunction_attribute id : kSettableAttributes) {
    if (int value = 0; driver_.function_attribute.ok(&value, id, kernel.function)) {
      attributes.push_back({id, value});
    }
  }
  protocol::Wish fixed{.launch = launch.number,
                       .cubin = module->code->cubin,
                       .ptx = ptx_of(*module, launch, origin.name),
                       .process = recorder_.process,
                       .bank_size = static_cast<uint32_t>(bank.size()),
                       .attributes = static_cast<uint32_t>(attributes.size()),
                       .is_node = launch.is_node,
                       .has_multicast = recorder_.has_multicast};
  driver_.get_limit(&fixed.stack_size, CU_LIMIT_STACK_SIZE);
  driver_.get_limit(&fixed.heap_size, CU_LIMIT_MALLOC_HEAP_SIZE);
  Tail wish;
  wish.add(fixed).add_string(origin.name).add_string("").add_string(doubt);
  wish.add_bytes(bank).add_bytes(std::as_bytes(std::span(attributes)));
  const ModuleCode& code = *module->code->reader;
  for (const bool is_constant : {false, true}) {
    for (const Variable& variable : is_constant ? code.constants() : code.globals()) {
      CUdeviceptr address = 0;
      size_t size = 0;
      if (driver_.module_global.ok(&address, &size, module->handle, variable.name.c_str())) {
        wish.add(protocol::Variable{address, size, is_constant}).add_string(variable.name);
      }
    }
  }
  return wish;
}

std::byte* Saver::staging(Descriptor passed) {
  const std::lock_guard lock(mutex_);
  if (staging_.data() == nullptr) {
    staging_ = Mapping(File("the memory for --capture", std::move(passed)), Mapping::Access::write,
                       0, protocol::kStagingSize);
  }
  return staging_.data();
}

protocol::Reading Saver::begin_read(const protocol::Read& read, std::byte* staging,
                                    CUstream stream) const {
  using protocol::Reading;
  if (uint64_t{read.offset} + read.size > protocol::kStagingSize) return Reading::failed;
  unsigned access = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
  driver_.pointer_attribute(&access, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, read.address);
  if (access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE) return Reading::out_of_reach;
  CUdevice own = 0;
  int owner = 0;
  unsigned type = 0;
  unsigned is_managed = 0;
  if (driver_.context_device.ok(&own) &&
      driver_.pointer_attribute.ok(&owner, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, read.address) &&
      owner != own &&
      driver_.pointer_attribute.ok(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, read.address) &&
      driver_.pointer_attribute.ok(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, read.address) &&
      type == CU_MEMORYTYPE_DEVICE && is_managed == 0) {
    return Reading::of_peer;
  }
  // This kind of copy refuses an address that is gone, where another takes it for the host's.
  return driver_.copy_to_host_async.ok(staging + read.offset, read.address, read.size, stream)
             ? Reading::done
             : Reading::failed;
}

// As the program would be told, also while a core dump is written.
CUresult Saver::state_of(CUstream stream) const {
  const uint32_t before = CrashWatch::dumps() != 0 ? CrashWatch::settle() : 0;
  const CUresult result = driver_.query_stream(stream);
  return CrashWatch::dumps() != 0 ? CrashWatch::corrected("cuStreamQuery", result, before) : result;
}

void Saver::serve_reads(const Descriptor& socket, CUstream stream) {
  for (bool is_first = true;; is_first = false) {
    Descriptor passed;
    const ByteBuffer order = next_order(socket, passed);
    if (order.empty()) return;
    std::byte* room = staging(std::move(passed));
    // That is refused where it holds already, which is until the context that did it ends.
    if (is_first) driver_.host_register(room, protocol::kStagingSize, CU_MEMHOSTREGISTER_PORTABLE);
    std::vector<protocol::Reading> readings;
    for (CheckedReader reads(order, "cudatap's list"); reads.remaining() != 0;) {
      readings.push_back(begin_read(reads.next<protocol::Read>(), room, stream));
    }
    CUresult result = CUDA_ERROR_NOT_READY;
    comes_in_time([&] { return (result = state_of(stream)) != CUDA_ERROR_NOT_READY; });
    if (result != CUDA_SUCCESS) std::ranges::fill(readings, protocol::Reading::failed);
    send_message(socket, std::as_bytes(std::span(readings)));
  }
}

SavedLaunch::SavedLaunch(Recorder& recorder, const LaunchToSave& launch)
    : saver_(Saver::of(recorder)), stream_(launch.stream) {
  const ContextScope in_context(saver_.driver_, stream_.context.handle);
  const RelaxedCaptureScope relaxed(saver_.driver_);
  try {
    save_inputs(launch);
    return;
  } catch (const HungUp&) {
    socket_ = Descriptor();
  } catch (const Error& failure) {
    socket_ = Descriptor();
    saver_.refuse(launch.number, failure.what());
  }
  idleness_ = {};
}

void SavedLaunch::save_inputs(const LaunchToSave& launch) {
  if (!launch.kernel.settled || !stream_.settled) throw Error("the driver does not describe it");
  // Without cudatap at the other end, there is no reason to wait.
  socket_ = connect_in(saver_.recorder_.recording.folder(), protocol::kSocket);
  if (auto idleness = saver_.recorder_.idle_wait->wait(stream_)) idleness_ = std::move(*idleness);
  const CUresult earlier = saver_.state_of(stream_.handle);
  if (earlier == CUDA_ERROR_NOT_READY) throw Error("the work before it did not end in time");
  if (earlier != CUDA_SUCCESS) throw Error("the GPU had faulted before it");
  const char* doubt = idleness_ ? "" : "other streams may have been running while it was captured";
  send_message(socket_, saver_.wish_for(launch, doubt).bytes());
  saver_.serve_reads(socket_, stream_.handle);
}

protocol::Ending SavedLaunch::await_end() {
  CUresult result = CUDA_ERROR_NOT_READY;
  const auto has_ended = [&] {
    return (result = saver_.state_of(stream_.handle)) != CUDA_ERROR_NOT_READY;
  };
  if (comes_in_time(has_ended)) return {result, protocol::Ending::Kind::finished};
  // It may be waiting for another thread's launch.
  idleness_ = {};
  const bool is_over = comes_in_time(has_ended, kLongestSavedKernel - kLongestWaitForGpu);
  return {result,
          is_over ? protocol::Ending::Kind::finished : protocol::Ending::Kind::still_running, 1};
}

void SavedLaunch::returned(CUresult result) {
  if (socket_.fd() < 0) return;
  const ContextScope in_context(saver_.driver_, stream_.context.handle);
  const RelaxedCaptureScope relaxed(saver_.driver_);
  // With CUDA_LAUNCH_BLOCKING, the call itself tells of a fault.
  const bool has_run = result == CUDA_SUCCESS || ends_context(result);
  try {
    send_message(socket_,
                 bytes_of(has_run ? await_end()
                                  : protocol::Ending{result, protocol::Ending::Kind::rejected}));
    saver_.serve_reads(socket_, stream_.handle);
  } catch (const Error&) {
    // cudatap sees the connection end, and notes that the outputs are missing.
    return;
  }
}

}  // namespace cudatap
