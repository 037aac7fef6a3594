#include "cmd/render/html/columns.h"

#include <nlohmann/json.hpp>

#include "cmd/render/html/store.h"

namespace cudatap::render::html {

Columns::Columns(const Row& heading) {
  for (const Cell& cell : heading) columns_.push_back({cell.text});
}

void Columns::add(const Row& cells) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    Column& column = columns_[i];
    const auto next = static_cast<uint32_t>(column.indices.size());
    column.cells.push_back(column.indices.try_emplace(inked(cells[i]), next).first->second);
  }
}

nlohmann::json Columns::json() const {
  nlohmann::json list = nlohmann::json::array();
  for (const Column& column : columns_) {
    std::vector<std::string> texts(column.indices.size());
    for (const auto& [text, index] : column.indices) texts[index] = text;
    list.push_back({{"name", column.name}, {"texts", texts}, {"cells", column.cells}});
  }
  return list;
}

}  // namespace cudatap::render::html
