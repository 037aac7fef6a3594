// Prepares what the program inherits from cudatap, by changing cudatap's own process.
#pragma once

#include <string>
#include <vector>

namespace cudatap {

// Puts the variables back as they were, so that no tool that cudatap runs later joins the
// recording.
class SavedVariables {
 public:
  SavedVariables();
  ~SavedVariables();
  SavedVariables(const SavedVariables&) = delete;
  SavedVariables& operator=(const SavedVariables&) = delete;

 private:
  // putenv keeps the pointers, and those that the process started with last.
  std::vector<char*> entries_;
};

// The path of the library that is preloaded. Throws Error if it is not there.
std::string installed_library();

void set_variable(const char* name, const std::string& value);

// Sets the variables that load the library into the program and lead it to `recording`. If the
// loader could not take the library's path, a link in `scratch_folder` stands in.
void export_recording(const std::string& recording, const std::string& scratch_folder);

// Switches address randomisation off, unless `keep` or the system forbids that. Returns whether
// it is on.
bool settle_address_randomisation(bool keep);

// Occupies those of descriptors 0 to 2 that are closed, so that no file of cudatap's takes its
// messages. The program finds them closed, as they were.
void guard_standard_descriptors();

}  // namespace cudatap
