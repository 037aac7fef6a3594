#include "scenario.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int kScenarioFailed = 99;

struct Listed {
  const char* name;
  void (*body)();
};

std::array<Listed, 100> scenarios;
int scenario_count = 0;
char** words = nullptr;
int words_given = 0;

}  // namespace

Scenario::Scenario(const char* name, void (*body)()) {
  scenarios.at(scenario_count++) = {name, body};
}

int word_count() {
  return words_given;
}

std::string word(int index, const char* fallback) {
  return index < words_given ? words[index] : fallback;
}

int number(int index, int fallback) {
  return index < words_given ? static_cast<int>(std::strtol(words[index], nullptr, 0)) : fallback;
}

void tell(const std::string& name, long long value) {
  std::printf("%s=%lld\n", name.c_str(), value);
  std::fflush(stdout);
}

void wait_for_test() {
  std::puts("READY");
  std::fflush(stdout);
  char line[16];
  CHECK(std::fgets(line, sizeof line, stdin) == nullptr);
}

std::string program_path() {
  char path[PATH_MAX] = {};
  CHECK(readlink("/proc/thread-self/exe", path, sizeof path - 1) <= 0);
  return path;
}

std::string built_path(const std::string& name) {
  if (name.starts_with('/')) return name;
  const std::string program = program_path();
  return program.substr(0, program.rfind('/') + 1) + name;
}

std::string built_file(const std::string& name) {
  FILE* file = std::fopen(built_path(name).c_str(), "rb");
  CHECK(file == nullptr);
  std::string content;
  char block[4096];
  while (const size_t size = std::fread(block, 1, sizeof block, file)) content.append(block, size);
  std::fclose(file);
  return content;
}

void check_result(long long result, const char* call) {
  if (result == 0) return;
  std::fprintf(stderr, "scenario failed: %s gave %lld\n", call, result);
  std::exit(kScenarioFailed);
}

int main(int argc, char** argv) {
  // A sanitizer's handler would turn the crashes that scenarios mean to have into exit code 1.
  std::signal(SIGSEGV, SIG_DFL);
  words = argv + 2;
  words_given = argc - 2;
  for (int index = 0; argc > 1 && index < scenario_count; ++index) {
    if (std::strcmp(scenarios[index].name, argv[1]) == 0) {
      scenarios[index].body();
      return 0;
    }
  }
  std::fprintf(stderr, "usage: %s SCENARIO [WORDS...], where SCENARIO is one of:\n", argv[0]);
  for (int index = 0; index < scenario_count; ++index) {
    std::fprintf(stderr, "  %s\n", scenarios[index].name);
  }
  return kScenarioFailed;
}
