#include "cmd/log/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <cstdlib>
#include <string>

#include "common/base/printable.h"

namespace cudatap::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    auto sink = std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>(
        colour_declined() ? spdlog::color_mode::never : spdlog::color_mode::automatic);
    sink->set_pattern("%^cudatap:%$ %v");
    return spdlog::logger("cudatap", std::move(sink));
  }();
  return instance;
}

}  // namespace

bool colour_declined() {
  const char* value = std::getenv("NO_COLOR");
  return value != nullptr && *value != '\0';
}

void info(std::string_view message) {
  logger().info(printable_lines(message));
}

void warning(std::string_view message) {
  logger().warn("warning: " + printable_lines(message));
}

void error(std::string_view message) {
  logger().error(printable_lines(message));
}

void be_quiet() {
  logger().set_level(spdlog::level::warn);
}

bool is_quiet() {
  return !logger().should_log(spdlog::level::info);
}

}  // namespace cudatap::log
