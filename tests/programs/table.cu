// A module whose constant bank is one table of TABLE_BYTES, or that has no constants.

#ifdef TABLE_BYTES
__constant__ unsigned char table[TABLE_BYTES];

extern "C" __global__ void read_table(int* out, int index) {
  *out = table[index];
}
#endif

extern "C" __global__ void store(int* address, int value) {
  *address = value;
}
