// Launches kernels with arguments that the command line spells out, 8 bytes at a time.

#include <array>
#include <cstdint>
#include <sstream>
#include <vector>

#include "../gpu.h"

namespace {

constexpr size_t kBufferSize = 4096;
alignas(16) std::array<char, kBufferSize> static_data;

uint64_t canary() {
  uint64_t value = 0;  // NOLINT(misc-const-correctness): the asm writes it
  asm("mov %%fs:0x28, %0" : "=r"(value));
  return value;
}

class Words {
 public:
  // NAME, NAME+OFFSET or a number. After a colon, hexadecimal digits that replace its lowest.
  uint64_t parse(const std::string& text) const {
    const size_t colon = text.find(':');
    const size_t plus = text.find('+');
    uint64_t value = start_of(text.substr(0, std::min(colon, plus)));
    if (plus != std::string::npos) value += std::stoull(text.substr(plus + 1), nullptr, 0);
    if (colon == std::string::npos) return value;
    const size_t bits = 4 * (text.size() - colon - 1);
    return value >> bits << bits | std::stoull(text.substr(colon + 1), nullptr, 16);
  }

 private:
  uint64_t start_of(const std::string& name) const {
    if (name == "canary") return canary();
    if (name == "data") return address_of(static_data.data());
    if (name == "heap") return address_of(heap_.data());
    if (name == "stack") return address_of(__builtin_frame_address(0));
    if (name == "code") return reinterpret_cast<uint64_t>(&canary);
    if (name == "x") return x_;
    if (name == "y") return y_;
    return std::stoull(name, nullptr, 0);
  }

  std::vector<char> heap_ = std::vector<char>(kBufferSize);
  CUdeviceptr x_ = allocate(kBufferSize);
  CUdeviceptr y_ = allocate(kBufferSize);
};

// Each parameter starts at the next word, and a struct goes on into those after it.
CUresult launch_with(CUfunction kernel, std::vector<uint64_t> words) {
  constexpr size_t kMostParameters = 32;
  constexpr size_t kMostWords = 4096 + kMostParameters;
  words.resize(kMostWords);
  std::array<void*, kMostParameters> slots{};
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = &words[i];
  return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, slots.data(), nullptr);
}

}  // namespace

// IMAGE STEP...: a step is "KERNEL WORD...", or "set CONSTANT NUMBER". A word may be &CONSTANT.
SCENARIO(steps) {
  start();
  CUmodule module = load(word(0));
  const Words words;
  for (int index = 1; index < word_count(); ++index) {
    std::istringstream step(word(index));
    std::string name;
    step >> name;
    if (name == "set") {
      int value = 0;
      step >> name >> value;
      upload(symbol(module, name.c_str()), value);
      continue;
    }
    std::vector<uint64_t> arguments;
    for (std::string text; step >> text;) {
      arguments.push_back(text.starts_with('&') ? symbol(module, text.substr(1).c_str())
                                                : words.parse(text));
    }
    CHECK(launch_with(function(module, name.c_str()), arguments));
  }
  CHECK(cuCtxSynchronize());
  tell("canary", static_cast<long long>(canary() >> 8));
  for (const char* name : {"data", "heap", "stack", "code", "x"}) {
    tell(name, static_cast<long long>(words.parse(name)));
  }
}
