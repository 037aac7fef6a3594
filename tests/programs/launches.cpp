// Scenarios of loading code and launching it, well and badly.

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>

#include "arguments.h"
#include "gpu.h"

namespace {

constexpr size_t kPage = 4096;

// The arguments of `add`, in both forms that the driver takes.
struct AddArguments {
  int a;
  int b;
  CUdeviceptr sum;
  size_t size = 16;
  void* slots[3] = {&a, &b, &sum};
  void* extra[5] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &a, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                    CU_LAUNCH_PARAM_END};
};

// The image is overwritten and freed before the first launch, as the driver allows.
CUfunction load_add(const std::string& file, const std::string& call) {
  std::string image = built_file(file);
  CUmodule module = nullptr;
  CUlibrary library = nullptr;
  // What the CUDA runtime hands over in place of the fat binary itself.
  const struct {
    unsigned magic, version;
    const void *data, *unused;
  } wrapper = {0x466243b1, 1, image.data(), nullptr};

  if (call == "cuModuleLoad") {
    CHECK(cuModuleLoad(&module, built_path(file).c_str()));
  } else if (call == "cuModuleLoadData") {
    CHECK(cuModuleLoadData(&module, image.c_str()));
  } else if (call == "cuModuleLoadDataEx") {
    CHECK(cuModuleLoadDataEx(&module, image.c_str(), 0, nullptr, nullptr));
  } else if (call == "cuModuleLoadFatBinary") {
    CHECK(cuModuleLoadFatBinary(&module, image.c_str()));
  } else if (call == "cuLibraryLoadFromFile") {
    CHECK(cuLibraryLoadFromFile(&library, built_path(file).c_str(), nullptr, nullptr, 0, nullptr,
                                nullptr, 0));
  } else {
    const void* code = call == "wrapper" ? static_cast<const void*>(&wrapper) : image.c_str();
    CHECK(cuLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
  }
  explicit_bzero(image.data(), image.size());

  if (call == "cuLibraryGetModule") CHECK(cuLibraryGetModule(&module, library));
  if (module != nullptr) return function(module, kAdd);
  CUfunction add = kernel(library, kAdd);
  if (call == "cuKernelGetFunction") {
    CHECK(cuKernelGetFunction(&add, reinterpret_cast<CUkernel>(add)));
  }
  return add;
}

}  // namespace

// A B [FILE]
SCENARIO(add) {
  start();
  const CUdeviceptr sum = allocate();
  launch(function(load(word(2, "kernels.cubin")), kAdd), number(0), number(1), sum);
  tell("sum", download(sum));
  tell("address", static_cast<long long>(sum));
}

// FILE CALL...: launch i adds i and 100, from FILE loaded by the i-th CALL.
SCENARIO(load) {
  start();
  const CUdeviceptr sum = allocate();
  for (int index = 0; index + 1 < word_count(); ++index) {
    launch(load_add(word(0), word(index + 1)), index, 100, sum);
    CHECK(download(sum) != index + 100);
  }
  tell("cupti_loaded", dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD) != nullptr);
}

// Launch i adds i and 100: five ways with a CUfunction, then the same with a CUkernel.
SCENARIO(every_call) {
  start();
  AddArguments arguments = {0, 100, allocate()};
  tell("address", static_cast<long long>(arguments.sum));
  const auto check = [&](CUresult result) {
    CHECK(result);
    CHECK(download(arguments.sum) != arguments.a++ + 100);
  };
  const CUlaunchConfig config = {4, 3, 2, 8, 7, 6, 256};
  for (CUfunction add : {function(load(), kAdd), kernel(load_library(), kAdd)}) {
    check(cuLaunchKernel(add, 4, 3, 2, 8, 7, 6, 256, nullptr, arguments.slots, nullptr));
    check(cuLaunchKernel(add, 4, 3, 2, 8, 7, 6, 256, nullptr, nullptr, arguments.extra));
    check(cuLaunchKernelEx(&config, add, arguments.slots, nullptr));
    check(cuLaunchKernelEx(&config, add, nullptr, arguments.extra));
    check(cuLaunchCooperativeKernel(add, 4, 3, 2, 8, 7, 6, 256, nullptr, arguments.slots));
  }
}

SCENARIO(legacy_calls) {
  start();
  CUfunction add = function(load(), kAdd);
  CUdeviceptr sum = allocate();
  tell("address", static_cast<long long>(sum));
  CHECK(cuFuncSetBlockShape(add, 8, 4, 2));
  CHECK(cuFuncSetSharedSize(add, 128));
  CHECK(cuParamSeti(add, 0, 10));
  CHECK(cuParamSeti(add, 4, 15));
  CHECK(cuParamSetv(add, 8, &sum, sizeof sum));
  CHECK(cuParamSetSize(add, 16));
  CHECK(cuLaunchGrid(add, 5, 3));
  tell("sum", download(sum));
  CHECK(cuParamSetf(add, 4, 1.0F));
  CHECK(cuLaunchGridAsync(add, 2, 1, create_stream()));
  CHECK(cuLaunch(add));
  CHECK(cuCtxSynchronize());
}

// PRIORITY
SCENARIO(attributes) {
  start();
  const CUdeviceptr window = allocate(kPage);
  tell("window", static_cast<long long>(window));
  CUlaunchAttribute attributes[3] = {};
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attributes[0].value.clusterDim = {2, 1, 1};
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
  // The bytes of the union that an attribute does not use differ from run to run.
  std::memset(&attributes[1].value, static_cast<int>(window >> 12), sizeof attributes[1].value);
  attributes[1].value.priority = number(0);
  attributes[2].id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW;
  attributes[2].value.accessPolicyWindow = {reinterpret_cast<void*>(window), 1024, 0.5F,
                                            CU_ACCESS_PROPERTY_PERSISTING,
                                            CU_ACCESS_PROPERTY_STREAMING};
  const CUlaunchConfig config = {4, 1, 1, 32, 1, 1, 0, create_stream(), attributes, 3};
  CHECK(cuLaunchKernelEx(&config, function(load(), "nothing"), nullptr, nullptr));
  CHECK(cuCtxSynchronize());
}

SCENARIO(parameter_shapes) {
  start();
  CUmodule module = load();
  const CUdeviceptr output = allocate(64);
  tell("output", static_cast<long long>(output));
  launch(function(module, "nothing"));
  launch(function(module, "_Z5mixedcdsfy8Settings"), 'x', -0.0, short{-2}, __builtin_nanf("0x1234"),
         ~0ULL - 1, Settings{7, 0.5F, reinterpret_cast<int*>(output + 12)});
  Largest largest{};
  for (size_t index = 0; index < sizeof largest; ++index) {
    largest.bytes[index] = static_cast<unsigned char>(index % 251);
  }
  launch(function(module, "largest"), largest);
  CHECK(cuCtxSynchronize());
}

// Tells the driver's answer to each launch, in order.
SCENARIO(rejected) {
  start();
  CUfunction add = function(load(), kAdd);
  AddArguments good = {1, 2, allocate()};
  const auto attempt = [](const char* name, CUfunction kernel, unsigned grid_y, unsigned block,
                          unsigned shared, void** slots, void** extra = nullptr) {
    tell(name, cuLaunchKernel(kernel, 1, grid_y, 1, block, 1, 1, shared, nullptr, slots, extra));
  };
  attempt("block", add, 1, 2048, 0, good.slots);
  attempt("grid", add, 70000, 1, 0, good.slots);
  attempt("empty_grid", add, 0, 1, 0, good.slots);
  attempt("shared", add, 1, 1, 1 << 20, good.slots);
  attempt("null_function", nullptr, 1, 1, 0, good.slots);
  static char junk[kPage];
  attempt("junk_function", reinterpret_cast<CUfunction>(junk), 1, 1, 0, good.slots);
  attempt("no_slots", add, 1, 1, 0, nullptr);
  void* with_null[] = {&good.a, nullptr, &good.sum};
  attempt("null_slot", add, 1, 1, 0, with_null);
  good.size = 24;
  attempt("long_buffer", add, 1, 1, 0, nullptr, good.extra);
  attempt("good", add, 1, 1, 0, good.slots);
  CHECK(cuCtxSynchronize());
}

SCENARIO(no_context) {
  start();
  CUfunction tag = kernel(load_library(), "tag");
  CHECK(cuCtxSetCurrent(nullptr));
  tell("result", try_launch(nullptr, tag, 1, 2));
}

// SIZE: of the buffer, for a kernel that takes 8 bytes.
SCENARIO(short_buffer) {
  start();
  AddArguments arguments = {1, 0x0302, 0, static_cast<size_t>(number(0))};
  CHECK(cuLaunchKernel(function(load(), "tag"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr,
                       arguments.extra));
  CHECK(cuCtxSynchronize());
}

// HOW [GRID]: a good launch of `tag`, then one whose second slot, or the array of slots, cannot be
// read. The driver crashes on that, unless an empty GRID makes it refuse first.
SCENARIO(unreadable_slot) {
  start();
  CUfunction tag = function(load(), "tag");
  auto* pages = static_cast<char*>(
      mmap(nullptr, 3 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* middle = pages + kPage;
  int first = 1;
  *middle = 2;
  void* slots[] = {&first, middle};
  CHECK(cuLaunchKernel(tag, 1, 1, 1, 1, 1, 1, 0, nullptr, slots, nullptr));
  CHECK(cuCtxSynchronize());

  const std::string how = word(0);
  void** array = slots;
  CHECK(how == "unmapped_since" ? munmap(middle, kPage) : mprotect(middle, kPage, PROT_NONE));
  if (how == "never_mapped") slots[1] = reinterpret_cast<void*>(0x1000);
  if (how == "device_memory") slots[1] = reinterpret_cast<void*>(allocate());
  if (how == "straddling") slots[1] = middle - 2;
  if (how == "short_array") {
    array = reinterpret_cast<void**>(middle) - 1;
    array[0] = &first;
  }
  tell("result", cuLaunchKernel(tag, number(1, 1), 1, 1, 1, 1, 1, 0, nullptr, array, nullptr));
}

// COUNT [EXTRA]: tag(0, i) for even i and add(i, 1) for odd i, and `nothing` before launch EXTRA.
SCENARIO(loop) {
  start();
  CUmodule module = load();
  CUfunction tag = function(module, "tag");
  CUfunction add = function(module, kAdd);
  const CUdeviceptr sum = allocate();
  for (int index = 0; index < number(0); ++index) {
    if (index == number(1, -1)) launch(function(module, "nothing"));
    index % 2 == 0 ? launch(tag, 0, index) : launch(add, index, 1, sum);
  }
  tell("sum", download(sum));
}

SCENARIO(past_the_hooks) {
  start();
  CUmodule module = load();
  void* back_door = nullptr;
  CHECK(cuGetProcAddress("cuStandInLaunch", &back_door, CUDA_VERSION, 0, nullptr));
  CHECK(back_door == nullptr);
  launch(function(module, "tag"), 0, 0);
  CHECK(reinterpret_cast<CUresult (*)(CUfunction)>(back_door)(function(module, "nothing")));
  CHECK(cuCtxSynchronize());
}

// Launches one function before its cluster size is set, and after each of two settings.
SCENARIO(cluster_sizes) {
  start();
  CUfunction nothing = function(load(), "nothing");
  for (const int width : {0, 2, 4}) {
    if (width != 0) {
      CHECK(cuFuncSetAttribute(nothing, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, width));
      CHECK(cuFuncSetAttribute(nothing, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 1));
      CHECK(cuFuncSetAttribute(nothing, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1));
    }
    CHECK(cuLaunchKernel(nothing, 8, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  }
  CHECK(cuCtxSynchronize());
}
