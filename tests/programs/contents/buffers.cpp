// A scenario that does with buffers what its words say, one command a word, such as
// "device a 4096", "upload a+8 data.bin" and "launch multiply b a 1024 3".
//
// A place is a buffer's name, with or without "+OFFSET". The program ends by telling the first int
// of each buffer that it was told to `watch`.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>
#include <vector>

#include "caching_allocator.h"
#include "gpu.h"

namespace {

constexpr size_t kGranule = 2 << 20;

class Script {
 public:
  Script() { use_device(0); }

  void run(const std::string& command) {
    fields_ = std::istringstream(command);
    const std::string verb = text();
    if (!allocates(verb) && !writes(verb) && !runs(verb)) CHECK(CUDA_ERROR_NOT_FOUND);
  }

  void finish() {
    CHECK(cuCtxSynchronize());
    for (const auto& [name, address] : watched_) tell(name, download(address));
  }

 private:
  std::string text() {
    std::string field;
    fields_ >> field;
    return field;
  }
  size_t size() { return std::stoull(text()); }
  CUdeviceptr value_of(const std::string& field) const {
    if (std::isdigit(field[0]) != 0) return std::stoull(field);
    const size_t plus = field.find('+');
    return buffers_.at(field.substr(0, plus)) +
           (plus != std::string::npos ? std::stoull(field.substr(plus)) : 0);
  }
  CUdeviceptr place() { return value_of(text()); }
  static void* on_host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

  void use_device(CUdevice device) {
    start(device);
    load_kernels("contents/contents.cubin");
  }

  void load_kernels(const std::string& file) {
    module_ = load(file);
    for (const char* name :
         {"multiply", "multiply_in_tiles", "spread", "stamp", "follow", "deposit", "look"}) {
      kernels_[name] = function(module_, name);
    }
    buffers_["source"] = symbol(module_, "source");
    buffers_["heap"] = address_of(&kernels_.begin()->first);
    buffers_["code"] = address_of(reinterpret_cast<void*>(&std::puts));
  }

  void map(CUdeviceptr address, const std::string& verb) {
    CUmemAllocationProp memory{.type = CU_MEM_ALLOCATION_TYPE_PINNED};
    memory.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemGenericAllocationHandle handle = 0;
    CHECK(cuMemCreate(&handle, kGranule, &memory, 0));
    if (verb == "map_multicast") CHECK(cuMulticastAddDevice(handle, 0));
    CHECK(cuMemMap(address, kGranule, 0, handle, 0));
    CHECK(cuMemRelease(handle));
    const CUmemAccessDesc access{memory.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (verb != "map_closed") CHECK(cuMemSetAccess(address, kGranule, &access, 1));
  }

  bool allocates(const std::string& verb) {
    if (verb == "device" || verb == "managed" || verb == "pinned" || verb == "async" ||
        verb == "reserved" || verb == "registered") {
      CUdeviceptr& address = buffers_[text()];
      const size_t bytes = size();
      if (verb == "device") address = allocate(bytes);
      if (verb == "managed") CHECK(cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
      if (verb == "pinned") address = address_of(pinned_ints(bytes / sizeof(int)));
      if (verb == "async") CHECK(cuMemAllocAsync(&address, bytes, stream_));
      if (verb == "reserved") CHECK(cuMemAddressReserve(&address, bytes, 0, 0, 0));
      if (verb == "registered") {
        address = address_of(host_memory_.emplace_back(bytes).data());
        CHECK(cuMemHostRegister(on_host(address), bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
      }
    } else if (verb == "tensor" || verb == "release") {
      CUdeviceptr& address = buffers_[text()];
      if (verb == "tensor") address = place();
      const long bytes = verb == "tensor" ? static_cast<long>(size()) : -1;
      c10::reportMemoryUsageToProfiler(on_host(address), bytes, 0, 0, c10::kCuda);
    } else if (verb == "map" || verb == "map_closed" || verb == "map_multicast") {
      map(place(), verb);
    } else if (verb == "imported") {
      CHECK(cuIpcOpenMemHandle(&buffers_[text()], {}, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    } else if (verb == "allow_peer") {
      CUcontext peer = nullptr;
      CHECK(cuDevicePrimaryCtxRetain(&peer, static_cast<CUdevice>(size())));
      CHECK(cuCtxEnablePeerAccess(peer, 0));
    } else if (verb == "unmap") {
      CHECK(cuMemUnmap(place(), kGranule));
    } else if (verb == "free") {
      CHECK(cuMemFree(place()));
    } else if (verb == "free_async") {
      CHECK(cuMemFreeAsync(place(), stream_));
    } else {
      return false;
    }
    return true;
  }

  bool writes(const std::string& verb) {
    if (verb == "upload" || verb == "upload_rows" || verb == "store") {
      const CUdeviceptr to = place();
      const std::string bytes = built_file(text());
      if (verb == "upload") CHECK(cuMemcpyHtoD(to, bytes.data(), bytes.size()));
      if (verb == "store") std::memcpy(on_host(to), bytes.data(), bytes.size());
      if (verb == "upload_rows") upload_rows(to, bytes);
    } else if (verb == "upload_address") {
      const CUdeviceptr to = place();
      upload(to, place());
    } else if (verb == "fill") {
      const CUdeviceptr to = place();
      const size_t bytes = size();
      CHECK(cuMemsetD8Async(to, static_cast<unsigned char>(size()), bytes, stream_));
    } else if (verb == "copy") {
      const CUdeviceptr to = place();
      const CUdeviceptr from = place();
      CHECK(cuMemcpyAsync(to, from, size(), stream_));
    } else if (verb == "poke") {
      // No hook sees this write.
      const CUdeviceptr to = place();
      CHECK(cuStreamWriteValue32(stream_, to, static_cast<uint32_t>(size()), 0));
    } else {
      return false;
    }
    return true;
  }

  void upload_rows(CUdeviceptr to, const std::string& bytes) {
    CUDA_MEMCPY2D shape{.srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = bytes.data()};
    shape.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    shape.dstDevice = to;
    shape.WidthInBytes = shape.srcPitch = size();
    shape.dstPitch = size();
    shape.Height = bytes.size() / shape.WidthInBytes;
    CHECK(cuMemcpy2D(&shape));
  }

  CUresult launch_kernel(unsigned threads) {
    CUfunction kernel = kernels_.at(text());
    // The driver reads as much of each as its parameter has.
    std::vector<uint64_t> values;
    for (std::string field; fields_ >> field;) values.push_back(value_of(field));
    std::vector<void*> slots;
    slots.reserve(values.size());
    for (uint64_t& value : values) slots.push_back(&value);
    return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, stream_, slots.data(), nullptr);
  }

  bool runs(const std::string& verb) {
    if (verb == "launch") {
      CHECK(launch_kernel(1));
    } else if (verb == "refused") {
      tell("refused", launch_kernel(0));
    } else if (verb == "repeat") {
      const size_t times = size();
      std::string command;
      std::getline(fields_, command);
      for (size_t i = 0; i < times; ++i) run(command);
    } else if (verb == "load") {
      load_kernels(text());
    } else if (verb == "stream") {
      CUstream& stream = streams_[text()];
      stream_ = stream != nullptr ? stream : stream = create_stream();
    } else if (verb == "capture") {
      CHECK(cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL));
    } else if (verb == "instantiate") {
      CUgraph graph = nullptr;
      CHECK(cuStreamEndCapture(stream_, &graph));
      CHECK(cuGraphInstantiateWithFlags(&graph_, graph, 0));
    } else if (verb == "replay") {
      CHECK(cuGraphLaunch(graph_, stream_));
    } else if (verb == "hold") {
      gate_.emplace_back(load(), stream_);
    } else if (verb == "open") {
      gate_.back().open();
    } else if (verb == "wait") {
      tell("waited", cuStreamSynchronize(stream_));
    } else if (verb == "use_device") {
      use_device(static_cast<CUdevice>(size()));
    } else if (verb == "reset") {
      CHECK(cuDevicePrimaryCtxReset(0));
      use_device(0);
    } else if (verb == "watch") {
      const std::string name = text();
      watched_[name] = value_of(name);
    } else if (verb == "die") {
      std::_Exit(0);
    } else {
      return false;
    }
    return true;
  }

  CUmodule module_ = nullptr;
  CUstream stream_ = nullptr;
  CUgraphExec graph_ = nullptr;
  std::istringstream fields_;
  std::map<std::string, CUfunction> kernels_;
  std::map<std::string, CUdeviceptr> buffers_;
  std::map<std::string, CUdeviceptr> watched_;
  std::map<std::string, CUstream> streams_;
  std::vector<std::vector<char>> host_memory_;
  std::vector<Gate> gate_;
};

}  // namespace

SCENARIO(script) {
  Script script;
  for (int i = 0; i < word_count(); ++i) script.run(word(i));
  script.finish();
}
