// An argument or a constant as rows of a table: its own, and one for each of its parts.
#pragma once

#include <vector>

#include "cmd/render/page.h"
#include "cmd/types/field.h"

namespace cudatap::render {

// Name, operand, type and value.
Row variable_columns(const char* first);

// "1 cfg", or its number alone where it has no name.
std::string argument_label(size_t index, const types::Variable& argument);

// `bank` is the hardware's number. `missing` stands in place of the value, if it is not empty.
void add_variable(const types::Value& value, const std::string& label, uint32_t bank,
                  const std::string& missing, std::vector<Row>& rows);

}  // namespace cudatap::render
