// The inputs of bisect's test programs, and a digest by which their results are told apart.
#pragma once

#include <cstdint>
#include <vector>

#include "../scenario.h"

inline uint32_t next_random() {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return state ^ (state >> 15);
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* memory = allocate<T>(values.size());
  CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <class T>
T* zeros(size_t count) {
  return upload(std::vector<T>(count));
}

inline uint32_t* random_words(size_t count) {
  std::vector<uint32_t> words(count);
  for (uint32_t& word : words) word = next_random();
  return upload(words);
}

// From 0.5 to 1.5
template <class Real = float>
Real* random_reals(size_t count) {
  std::vector<Real> reals(count);
  for (Real& real : reals) real = static_cast<Real>(0.5 + next_random() / 4294967311.0);
  return upload(reals);
}

template <class T>
void print_digest(const T* memory, size_t count) {
  CHECK(cudaGetLastError());
  std::vector<unsigned char> bytes(count * sizeof(T));
  CHECK(cudaMemcpy(bytes.data(), memory, bytes.size(), cudaMemcpyDeviceToHost));
  uint64_t digest = 0;
  for (const unsigned char byte : bytes) digest = digest * 1099511628211 + byte;
  std::printf("%016llx\n", static_cast<unsigned long long>(digest));
}
