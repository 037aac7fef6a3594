// A library whose one call is at the line that the build chooses.

extern "C" void call_back(void (*callback)()) {
#line LINE
  callback();
}
