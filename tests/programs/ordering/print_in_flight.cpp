// print_in_flight RUN [TIME...]: for each time, or else for the run's end, a line with the launches
// of process 0 that are in flight.

#include <cstdio>
#include <cstdlib>

#include "cmd/ordering/in_flight.h"
#include "cmd/run_file/reader.h"

int main(int argc, char** argv) {
  using namespace cudatap;
  const run_file::Run run = run_file::read_run(argv[1], run_file::Detail::timeline);
  for (int i = 2; i < argc || i == 2; ++i) {
    const uint64_t time = i < argc ? std::strtoull(argv[i], nullptr, 10) : UINT64_MAX;
    for (const uint64_t n : ordering::in_flight(run, 0, time)) std::printf("%lu ", n);
    std::printf("\n");
  }
}
