#include "cmd/collect/graph_json.h"

namespace cudatap {

void write_json(JsonLine& line, const run::GraphLaunch& launch) {
  start_record(line, "graph_launch").field("thread", launch.thread).field("stream", launch.stream);
  line.field("time", launch.time).field("handle", Address{launch.handle});
  end_with_result(line, launch.result);
}

}  // namespace cudatap
