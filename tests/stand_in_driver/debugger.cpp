// libcudadebugger.so.1, which the driver loads to have a core dump written.

#include <unistd.h>

#include <algorithm>
#include <cstdio>

// Returns whether it was written. As the real one, it takes no notice of what fclose says.
extern "C" bool write_dump(const char* path, const char* bytes, size_t size) {
  constexpr size_t kPiece = 11'840;
  FILE* file = std::fopen(path, "wb");
  if (file == nullptr) return false;
  // Its reader may not have woken yet, and a dump this short would not wait for that.
  if (size < kPiece) sleep(1);
  bool is_written = true;
  for (size_t at = 0; is_written && at < size; at += kPiece) {
    is_written = std::fwrite(bytes + at, std::min(kPiece, size - at), 1, file) == 1;
  }
  std::fclose(file);
  return is_written;
}
