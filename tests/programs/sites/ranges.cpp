// Scenarios with NVTX ranges. Each launch is a tag(0, N), with N counted in the scenario's order.

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "../gpu.h"

namespace {

class Tags {
 public:
  void next(CUstream stream = nullptr) {
    CHECK(cuCtxSetCurrent(context_));
    launch_on(stream, tag_, 0, count_++);
  }

 private:
  CUcontext context_ = start();
  CUfunction tag_ = function(load(), "tag");
  int count_ = 0;
};

struct Event : nvtxEventAttributes_t {
  Event() : nvtxEventAttributes_t{.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE} {}
  explicit Event(const char* text) : Event() {
    messageType = NVTX_MESSAGE_TYPE_ASCII;
    message.ascii = text;
  }
  explicit Event(const wchar_t* text) : Event() {
    messageType = NVTX_MESSAGE_TYPE_UNICODE;
    message.unicode = text;
  }
  explicit Event(nvtxStringHandle_t text) : Event() {
    messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    message.registered = text;
  }
};

void push_in(nvtxDomainHandle_t domain, const Event& event) {
  nvtxDomainRangePushEx(domain, &event);
}

long peak_kilobytes() {
  rusage usage{};
  CHECK(getrusage(RUSAGE_SELF, &usage));
  return usage.ru_maxrss;
}

}  // namespace

SCENARIO(nested_ranges) {
  nvtxRangePushA("set-up");
  Tags tags;
  tags.next();
  nvtxRangePop();
  tags.next();
  for (int step = 0; step < 2; ++step) {
    nvtxRangePushA("step");
    tags.next();
    nvtxRangePushA("inner");
    tags.next();
    nvtxRangePop();
    nvtxRangePop();
    tags.next();
  }
}

SCENARIO(forms_of_ranges) {
  Tags tags;
  const Event narrow("event");
  const Event wide(L"wide event");
  nvtxRangePushW(L"wide \u00e9\u4e2d\U0001f600");
  nvtxRangePushEx(&narrow);
  nvtxRangePushEx(&wide);
  tags.next();
  for (int pop = 0; pop < 5; ++pop) nvtxRangePop();

  const nvtxRangeId_t first = nvtxRangeStartA("first");
  const nvtxRangeId_t second = nvtxRangeStartW(L"second");
  const nvtxRangeId_t third = nvtxRangeStartEx(&narrow);
  nvtxRangeEnd(first);
  tags.next();
  nvtxRangeEnd(third);
  nvtxRangeEnd(second);
  nvtxRangeEnd(second);

  nvtxDomainHandle_t solver = nvtxDomainCreateA("solver");
  nvtxDomainHandle_t io = nvtxDomainCreateW(L"io");
  push_in(solver, Event(nvtxDomainRegisterStringA(solver, "sweep")));
  push_in(io, Event(nvtxDomainRegisterStringW(io, L"read")));
  const nvtxRangeId_t in_domain = nvtxDomainRangeStartEx(io, &narrow);
  tags.next();
  nvtxDomainRangePop(nvtxDomainCreateA("solver"));
  nvtxDomainRangeEnd(io, in_domain);
  nvtxRangePop();
  tags.next();
}

SCENARIO(odd_ranges) {
  Tags tags;
  constexpr size_t kPage = 4096;
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* const forbidden = pages + kPage;
  CHECK(mprotect(forbidden, kPage, PROT_NONE));
  std::memset(pages, 'x', kPage);
  const Event no_message;

  dlerror();
  errno = EDOM;
  const int depth = nvtxRangePushA(nullptr);
  nvtxRangePushA(forbidden);
  nvtxRangePushEx(nullptr);
  nvtxRangePushEx(&no_message);
  nvtxRangePushA(forbidden - 3);
  nvtxRangePushA(pages);
  const auto schema = static_cast<long long>(nvtxPayloadSchemaRegister(nullptr, nullptr));
  tell("errno", errno);
  tell("dlerror", dlerror() != nullptr);
  tell("schema", schema);
  tell("push", depth);
  tags.next();
  tell("pop", nvtxRangePop());
}

SCENARIO(deep_ranges) {
  Tags tags;
  for (int depth = 0; depth < 1000; ++depth) nvtxRangePushA(std::to_string(depth).c_str());
  tags.next();
  for (int depth = 1000; depth > 501; --depth) nvtxRangePop();
  tags.next();
  nvtxRangePop();
  tags.next();
  for (int depth = 500; depth > 2; --depth) nvtxRangePop();
  tags.next();
}

SCENARIO(ranges_and_threads) {
  Tags tags;
  const auto on_a_thread = [](const auto& body) { std::thread(body).join(); };
  const auto work = [&] { tags.next(); };
  on_a_thread(work);
  nvtxRangePushA("step");
  on_a_thread(work);
  on_a_thread([&] {
    nvtxRangePushA("step");
    tags.next();
    nvtxRangePop();
    tags.next();
  });
  nvtxRangePop();
  on_a_thread([] { nvtxRangePushA("step"); });
  on_a_thread(work);
  const nvtxRangeId_t id = nvtxRangeStartA("step");
  tags.next();
  on_a_thread([&] {
    tags.next();
    nvtxRangeEnd(id);
  });
  tags.next();
}

SCENARIO(ranges_and_graphs) {
  Tags tags;
  CUstream stream = create_stream();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  tags.next(stream);
  nvtxRangePushA("layer");
  tags.next(stream);
  nvtxRangePop();
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiate(&executable, graph, 0));
  CHECK(cuGraphLaunch(executable, stream));
  nvtxRangePushA("step");
  CHECK(cuGraphLaunch(executable, stream));
  nvtxRangePop();
  CHECK(cuCtxSynchronize());
}

// One capture begins before the range, and another inside it.
SCENARIO(range_between_captures) {
  Tags tags;
  CUstream streams[] = {create_stream(), create_stream()};
  CHECK(cuStreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_RELAXED));
  nvtxRangePushA("layer");
  CHECK(cuStreamBeginCapture(streams[1], CU_STREAM_CAPTURE_MODE_RELAXED));
  for (CUstream stream : streams) tags.next(stream);
  nvtxRangePop();
  for (CUstream stream : streams) {
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiate(&executable, graph, 0));
    CHECK(cuGraphLaunch(executable, stream));
  }
  CHECK(cuCtxSynchronize());
}

// Each name is new, and none of the opened ranges is ever ended.
SCENARIO(endless_names) {
  Tags tags;
  const std::string padding(400, '.');
  const long before = peak_kilobytes();
  for (int step = 0; step < 100'000; ++step) {
    const std::string name = std::to_string(step) + padding;
    nvtxRangeStartA(name.c_str());
    push_in(nullptr, Event(nvtxDomainRegisterStringA(nullptr, name.c_str())));
  }
  tell("grown_kilobytes", peak_kilobytes() - before);
  tags.next();
  push_in(nullptr, Event(nvtxDomainRegisterStringA(nullptr, "late")));
  tags.next();
}
