#include "cmd/manuals/manuals.h"

#include <fcntl.h>

#include <filesystem>

#include "common/base/file.h"

namespace cudatap::manuals {

void write_all(const Outline& outline, const std::string& share) {
  const auto write_one = [&share](const char* place, const std::string& text) {
    const std::filesystem::path path = std::filesystem::path(share) / place;
    std::filesystem::create_directories(path.parent_path());
    File(path.string(), O_WRONLY | O_CREAT | O_TRUNC).write_at(0, as_bytes(text));
  };
  write_one("man/man1/cudatap.1", man_page(outline));
  write_one("bash-completion/completions/cudatap", bash_completion(outline));
  write_one("zsh/site-functions/_cudatap", zsh_completion(outline));
}

}  // namespace cudatap::manuals
