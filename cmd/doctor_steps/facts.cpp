#include "cmd/doctor_steps/facts.h"

#include <fcntl.h>

#include <cstdlib>
#include <sstream>

namespace cudatap::doctor {

FactWriter::FactWriter(const std::string& path) : file_(path, O_WRONLY | O_CREAT | O_EXCL) {}

void FactWriter::tell(const std::string& name, const std::string& value) {
  const std::string entry = name + '\0' + value + '\0';
  file_.write_at(size_, as_bytes(entry));
  size_ += entry.size();
}

Facts::Facts(const std::string& path) {
  if (!version_of(path)) return;
  std::istringstream text(read_file(path));
  for (std::string name; std::getline(text, name, '\0');) std::getline(text, all_[name], '\0');
}

std::string Facts::operator[](const std::string& name) const {
  const auto found = all_.find(name);
  return found != all_.end() ? found->second : "";
}

uint64_t Facts::number(const std::string& name) const {
  return std::strtoull((*this)[name].c_str(), nullptr, 10);
}

}  // namespace cudatap::doctor
