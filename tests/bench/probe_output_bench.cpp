// Feeds a ring from the CPU with the records of an FFMA, and prints how many a second get written.
//
// usage: probe_output_bench CUBIN json|text OUTPUT

#include <fcntl.h>
#include <sys/mman.h>

#include <bit>
#include <cstdio>

#include "../unit/probing/fake_gpu.h"
#include "cmd/probing/planner.h"
#include "cmd/probing/record_stream.h"
#include "cmd/render/probes/printer.h"
#include "common/format/probe_protocol.h"

namespace cudatap::probing {
namespace {

constexpr uint32_t kCapacity = 1 << 20;
constexpr uint32_t kRecords = 4'000'000;

void feed(FakeGpu& gpu, RecordShape shape) {
  std::vector<uint32_t> words(size_t{shape.whole} * probe_log::kWordsInChunk);
  for (uint32_t n = 0; n < kRecords; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    while (const auto position = n < kRecords ? gpu.claim(shape.whole) : std::nullopt) {
      words[1] = n % 256;
      words[2] = n / 256;
      std::fill(words.begin() + Record::kStartWords, words.end(),
                std::bit_cast<uint32_t>(static_cast<float>(n++) / 7));
      for (uint32_t index = 0; index < shape.whole; ++index) gpu.store(*position, 0, index, words);
    }
  }
}

double records_a_second(const Mapping& cubin, render::Notation& notation, const char* output) {
  Planner planner({{.where = "op:FFMA"}}, {});
  auto [kernel, code, plan] =
      planner.plan({.kernel = "_Z5floodPVfi", .cubin = cubin.bytes()}, hash_of(cubin.bytes()));
  std::vector<Site> planned = sites_of(plan, *code, kernel);
  const RecordShape shape = planned.at(0).shape();
  Sites sites;
  sites.add(std::move(planned));

  File file("/proc/self/fd/" + std::to_string(memfd_create("ring", 0)), O_RDWR);
  file.reserve(0, probe_protocol::ring_size(kCapacity));
  Mapping memory(file, Mapping::Access::write, 0, file.size());
  FakeGpu gpu(memory.data(), kCapacity);
  Control control;
  control.launches = 1;
  render::Destination destination(output);
  render::Printer printer(notation, destination, {});
  RecordStream stream("", control, sites, {},
                      [&printer](Batch batch) { printer.take(std::move(batch)); });
  stream.add_ring({.capacity = kCapacity, .memory = std::move(memory)});

  const uint64_t start = monotonic_time();
  stream.start();
  feed(gpu, shape);
  stream.finish();
  const auto written = static_cast<double>(printer.flush());
  return written * 1e9 / static_cast<double>(monotonic_time() - start);
}

}  // namespace
}  // namespace cudatap::probing

int main(int argc, char** argv) {
  using namespace cudatap;
  if (argc != 4) return 2;
  try {
    const auto notation = std::string_view(argv[2]) == "json" ? render::json_notation({}, {})
                                                              : render::text_notation(false);
    std::printf("%.0f\n", probing::records_a_second(Mapping(argv[1]), *notation, argv[3]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
