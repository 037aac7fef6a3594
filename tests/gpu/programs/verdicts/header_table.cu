// A static constant of a header is uploaded in one file and read in another. Build it together with
// header_table_upload.cu.

#include "../scenario.h"
#include "header_table.h"

namespace {

__global__ void look_up(float* out) {
  out[threadIdx.x] = table[threadIdx.x];
}

template <bool kHealthy>
void header_table() {
  const float values[kTableSize] = {7, 8, 9};
  upload_in_other_file(values);
  if (kHealthy) CHECK(cudaMemcpyToSymbol(table, values, sizeof table));
  float* out = allocate<float>(kTableSize);
  look_up<<<1, kTableSize>>>(out);  // look-up
  std::printf("result=%d\n", static_cast<int>(fetch(out)));
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(
      argc, argv,
      {{"header-table", header_table<false>}, {"header-table-healthy", header_table<true>}});
}
