#include "cmd/commands/bank.h"

#include <algorithm>
#include <iostream>

#include "cmd/chosen_kernel/chosen_kernel.h"
#include "cmd/log/log.h"
#include "cmd/render/banks/bank_json.h"
#include "cmd/render/banks/bank_text.h"
#include "cmd/render/output.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/elf.h"

namespace cudatap {
namespace {

constexpr int kUnanswered = 2;

std::vector<std::string> questions_on_standard_input(const banks::BankMap& map) {
  std::vector<std::string> questions;
  for (std::string line; std::getline(std::cin, line);) {
    if (is_question(map, line)) questions.push_back(line);
  }
  if (questions.empty()) throw Error("standard input has no constant operand and no name");
  return questions;
}

std::vector<banks::Answer> answers_to(const banks::BankMap& map,
                                      const std::vector<std::string>& words) {
  std::vector<banks::Answer> answers;
  for (const std::string& given : questions_in(map, words)) {
    for (const std::string& question :
         given == "-" ? questions_on_standard_input(map) : std::vector{given}) {
      std::ranges::move(answer(map, question), std::back_inserter(answers));
    }
  }
  return answers;
}

std::vector<std::string> remarks_on(const ChosenKernel& chosen, const banks::BankMap& map) {
  std::vector<std::string> remarks = map.remarks();
  // Only a binary has initial constants, and only a binary can be unlinked.
  if (chosen.initial_constants() != nullptr && !CubinElf(chosen.cubin()).is_linked()) {
    remarks.emplace_back(
        "this code is not linked yet. The device link moves what is in banks 2 and 3, and until "
        "then cuobjdump prints their operands as c[0x0][0x0]. An indexed operand may also reach "
        "the constants of other files");
  }
  return remarks;
}

}  // namespace

int bank_command(const BankArguments& arguments) {
  if (arguments.choice.file == "-" && std::ranges::count(arguments.words, "-") != 0) {
    throw Error("standard input cannot give both the run and the operands: name one's file");
  }
  const ChosenKernel chosen(arguments.choice);
  const banks::BankMap map(chosen.typed(), chosen.kernel(), chosen.launch(),
                           chosen.initial_constants());
  const std::vector<banks::Answer> answers = answers_to(map, arguments.words);
  const std::vector<std::string> remarks = remarks_on(chosen, map);
  render::Output output;
  if (arguments.json) {
    output.write(render::bank_json(map, remarks, answers));
  } else {
    render::Page page(render::wants_colour());
    render::add_bank_heading(map, remarks, page);
    if (answers.empty()) render::add_bank_map(map, page);
    for (const banks::Answer& answer : answers) {
      if (answer.explanation.problem.empty()) render::add_bank_answer(answer, page);
    }
    output.write(page.take());
  }
  output.flush();
  int exit_code = 0;
  for (const banks::Answer& answer : answers) {
    if (answer.explanation.problem.empty()) continue;
    log::error(printable(answer.explanation.problem));
    exit_code = kUnanswered;
  }
  return exit_code;
}

}  // namespace cudatap
