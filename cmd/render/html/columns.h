// A long table by its columns, each with every text once, so that a search reads each only once.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <unordered_map>

#include "cmd/render/page.h"

namespace cudatap::render::html {

class Columns {
 public:
  explicit Columns(const Row& heading);

  // It has a cell for each column.
  void add(const Row& cells);

  // A list of {name, texts, cells}, where `cells` has an index into `texts` for each row.
  nlohmann::json json() const;

 private:
  struct Column {
    std::string name;
    std::unordered_map<std::string, uint32_t> indices;
    std::vector<uint32_t> cells;
  };

  std::vector<Column> columns_;
};

}  // namespace cudatap::render::html
