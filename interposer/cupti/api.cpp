#include "interposer/cupti/api.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <vector>

#include "common/base/error.h"
#include "interposer/cupti/loaded_copy.h"
#include "interposer/driver/dynamic_loader.h"
#include "interposer/driver/loader_walks.h"

namespace cudatap {
namespace {

constexpr const char* kSonames[] = {CUPTI_SONAME, "libcupti.so.13", "libcupti.so.12"};

void* try_open(const std::string& name, int flags = 0) {
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | flags);
  if (library == nullptr) dlerror();
  return library;
}

// Where pip has put CUPTI, if the process has loaded any Python package's library.
std::vector<std::string> python_package_folders() {
  std::string packages;
  walk_objects(
      [](dl_phdr_info* object, size_t, void* found) {
        const std::string_view path = object->dlpi_name;
        constexpr std::string_view kMark = "-packages/";
        const size_t mark = path.find(kMark);
        if (mark == std::string_view::npos) return 0;
        *static_cast<std::string*>(found) = path.substr(0, mark + kMark.size());
        return 1;
      },
      &packages);
  if (packages.empty()) return {};
  return {packages + "nvidia/cu13/lib/", packages + "nvidia/cuda_cupti/lib/"};
}

void* open_library() {
  if (const char* chosen = std::getenv("CUDATAP_CUPTI_LIBRARY")) {
    if (void* library = try_open(chosen)) return library;
    throw Error(std::string("CUDATAP_CUPTI_LIBRARY names ") + chosen + ", which does not load");
  }
  // The first copy of CUPTI that is used locks all others out for good, cuptiFinalize or not. So
  // the one that the program has loaded comes first, and then the one that it would load.
  if (void* library = loaded_cupti()) return library;
  std::vector<std::string> folders = python_package_folders();
  folders.emplace_back();
  for (const char* toolkit :
       {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), const_cast<char*>("/usr/local/cuda")}) {
    if (toolkit == nullptr) continue;
    folders.push_back(std::string(toolkit) + "/lib64/");
    folders.push_back(std::string(toolkit) + "/extras/CUPTI/lib64/");
  }
  for (const std::string& folder : folders) {
    for (const char* soname : kSonames) {
      if (void* library = try_open(folder + soname)) return library;
    }
  }
  throw Error(CUPTI_SONAME " was not found; set CUDATAP_CUPTI_LIBRARY to its path");
}

}  // namespace

void* loaded_cupti() {
  for (const char* soname : kSonames) {
    if (void* library = try_open(soname, RTLD_NOLOAD)) return library;
  }
  return nullptr;
}

std::unique_ptr<const CuptiApi> CuptiApi::open() {
  void* library = open_library();
  const auto find = [library]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(find_symbol(library, name));
    if (function == nullptr) throw Error(std::string("the CUPTI library has no ") + name);
  };
  auto api = std::make_unique<CuptiApi>();
  find(api->result_string, "cuptiGetResultString");
  find(api->subscribe, "cuptiSubscribe");
  find(api->unsubscribe, "cuptiUnsubscribe");
  find(api->enable_callback, "cuptiEnableCallback");
  find(api->timestamp, "cuptiGetTimestamp");
  find(api->register_buffers, "cuptiActivityRegisterCallbacks");
  find(api->enable_activity, "cuptiActivityEnable");
  find(api->disable_activity, "cuptiActivityDisable");
  find(api->flush, "cuptiActivityFlushAll");
  find(api->flush_period, "cuptiActivityFlushPeriod");
  find(api->next_record, "cuptiActivityGetNextRecord");
  find(api->dropped_records, "cuptiActivityGetNumDroppedRecords");
  return api;
}

void CuptiApi::check(CUptiResult result) const {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Error("another tool holds it");
  }
  const char* name = nullptr;
  result_string(result, &name);
  throw Error("it answered " + (name != nullptr ? name : "error " + std::to_string(result)));
}

}  // namespace cudatap
