// print_in_flight RUN [TIME...]: for each time, or else for the run's end, a line with the launches
// of process 0 that are in flight.

#include <cstdio>
#include <cstdlib>

#include "cmd/ordering/in_flight.h"
#include "cmd/run_reader/reader.h"

int main(int argc, char** argv) {
  using namespace cudatap;
  const run_file::Run run = run_file::read_run(argv[1], run_file::Detail::timeline);
  std::vector<ordering::Moment> moments;
  for (int i = 2; i < argc || i == 2; ++i) {
    moments.push_back({0, i < argc ? std::strtoull(argv[i], nullptr, 10) : UINT64_MAX});
  }
  for (const std::vector<uint64_t>& launches : ordering::in_flight(run, moments)) {
    for (const uint64_t n : launches) std::printf("%lu ", n);
    std::printf("\n");
  }
}
