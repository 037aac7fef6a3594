// Answers what a user types or pastes: operands, lines of disassembly and names.
#pragma once

#include "cmd/banks/bank_map.h"

namespace cudatap::banks {

// For one operand or one name.
struct Answer {
  // The name, or the line that the operand stands in.
  std::string question;
  // Of an operand. For a name, only the entries or the problem are set.
  Explanation explanation;
  bool is_operand = false;
};

// The words of a command line, with those put together again that the shell took apart.
std::vector<std::string> questions_in(const BankMap& map, const std::vector<std::string>& words);

// Whether a line of a listing asks for anything. Most have no constant operand.
bool is_question(const BankMap& map, std::string_view line);

// At least one. What is wrong with the question is the answer's problem.
std::vector<Answer> answer(const BankMap& map, std::string_view question);

}  // namespace cudatap::banks
