// TMA descriptors, known by their bytes and told as the arguments that encoded them.
#pragma once

#include <string>
#include <vector>

#include "cmd/types/field.h"

namespace cudatap::types {

// Whether the 128 bytes at `at` are what one of the run's cuTensorMapEncode calls made.
bool is_descriptor(const Value& value, uint32_t at);

// Whether both are descriptors, and reach the same elements in the same way but for their boxes.
bool differ_in_tiles_alone(const run_file::Run& run, Bytes descriptor,
                           const run_file::Run& other_run, Bytes other);

struct EncodingCall {
  struct Argument {
    std::string name;
    std::string value;

    bool operator==(const Argument&) const = default;
  };

  std::string function;
  std::vector<Argument> arguments;
};

inline constexpr std::string_view kTensorAddress = "globalAddress";

EncodingCall encoding_call(const Value& value, const Field& descriptor);

}  // namespace cudatap::types
