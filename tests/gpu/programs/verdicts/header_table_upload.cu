// The file in which header_table.cu has the table uploaded.

#include "../scenario.h"
#include "header_table.h"

void upload_in_other_file(const float* values) {
  CHECK(cudaMemcpyToSymbol(table, values, sizeof table));  // upload
}
