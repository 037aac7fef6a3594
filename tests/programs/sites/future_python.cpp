// Makes a process look like a Python whose frames cudatap does not know.

extern "C" const char* Py_GetVersion() {
  return "3.99.0 (main)";
}
