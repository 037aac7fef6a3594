#include "cmd/log/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <cstdlib>
#include <string>

namespace cudatap::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    const char* no_colour = std::getenv("NO_COLOR");
    const bool plain = no_colour != nullptr && *no_colour != '\0';
    auto sink = std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>(
        plain ? spdlog::color_mode::never : spdlog::color_mode::automatic);
    sink->set_pattern("%^cudatap:%$ %v");
    return spdlog::logger("cudatap", std::move(sink));
  }();
  return instance;
}

}  // namespace

void info(std::string_view message) {
  logger().info(message);
}

void warning(std::string_view message) {
  logger().warn("warning: " + std::string(message));
}

void error(std::string_view message) {
  logger().error(message);
}

void be_quiet() {
  logger().set_level(spdlog::level::warn);
}

}  // namespace cudatap::log
