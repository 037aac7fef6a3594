// Makes a program out of small named scenarios: PROGRAM NAME [WORDS...] runs one.
#pragma once

#include <string>

struct Scenario {
  Scenario(const char* name, void (*body)());
};

#define SCENARIO(name)                                         \
  static void scenario_##name();                               \
  static const Scenario name##_listed(#name, scenario_##name); \
  static void scenario_##name()

// The words after the scenario's name, counted from 0.
int word_count();
std::string word(int index, const char* fallback = "");
int number(int index, int fallback = 0);

// Prints NAME=VALUE for the test to read, at once, since the scenario may be about to crash.
void tell(const std::string& name, long long value);

// Says READY on stdout and waits for a line on stdin.
void wait_for_test();

std::string program_path();
// The path and the content of a file that was built beside the program, or that has a full path.
std::string built_path(const std::string& name);
std::string built_file(const std::string& name);

// Ends the program with exit code 99 unless the result is 0.
#define CHECK(call) check_result(call, #call)
void check_result(long long result, const char* call);
