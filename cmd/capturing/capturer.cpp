#include "cmd/capturing/capturer.h"

#include <sys/stat.h>

#include "cmd/collect/saved_log.h"
#include "common/base/socket.h"
#include "common/driver/result_name.h"

namespace cudatap::capturing {

struct Capturer::Wish {
  explicit Wish(ByteBuffer received) : message(std::move(received)) {
    CheckedReader reader(message, "a request of the library");
    fixed = reader.next<saving_protocol::Wish>();
    kernel = reader.next_string();
    refusal = reader.next_string();
    doubt = reader.next_string();
    params = reader.take(fixed.bank_size);
    for (uint32_t i = 0; i < fixed.attributes; ++i) {
      const auto attribute = reader.next<saving_protocol::Attribute>();
      attributes.push_back({attribute.id, attribute.value});
    }
    while (reader.remaining() != 0) {
      const auto variable = reader.next<saving_protocol::Variable>();
      variables.push_back({std::string(reader.next_string()), variable.address, variable.size,
                           variable.is_constant != 0});
    }
  }

  ByteBuffer message;
  saving_protocol::Wish fixed{};
  std::string kernel;
  std::string refusal;
  std::string doubt;
  Bytes params;
  std::vector<run::FunctionAttribute> attributes;
  std::vector<run::SavedVariable> variables;
};

Capturer::Capturer(const std::string& folder, uint64_t cap)
    : folder_(folder), store_(folder + kSavedFolder, cap) {
  if (mkdir(store_.folder.c_str(), S_IRWXU) != 0)
    throw SystemError("cannot create " + store_.folder);
}

const KernelNeeds& Capturer::needs_of(const Wish& wish) {
  const bool has_cubin = wish.fixed.cubin != Hash{};
  const std::pair key((has_cubin ? wish.fixed.cubin : wish.fixed.ptx).hex(), wish.kernel);
  if (const auto known = needs_.find(key); known != needs_.end()) return known->second;
  const Mapping code(folder_ + '/' + key.first + (has_cubin ? kCubinSuffix : kImageSuffix));
  return needs_[key] = has_cubin ? needs_in_cubin(code.bytes(), wish.kernel)
                                 : needs_in_ptx(as_text(code.bytes()), wish.kernel);
}

void Capturer::save_before(const Descriptor& socket, const Wish& wish, run::SavedLaunch& saved) {
  if (!wish.refusal.empty()) throw Error(wish.refusal);
  const KernelNeeds& needs = needs_of(wish);
  if (!needs.refusal.empty()) throw Error(needs.refusal);
  store_.check_room();
  saved.doubts = needs.doubts;
  saved.unsaved = needs.unsaved;
  if (!wish.doubt.empty()) saved.doubts.push_back(wish.doubt);
  saved.function_attributes = wish.attributes;
  saved.stack_size = wish.fixed.stack_size;
  saved.heap_size = wish.fixed.heap_size;
  saved.variables = wish.variables;
  if (wish.fixed.ptx != Hash{}) {
    saved.ptx =
        store_.writer.put(Mapping(folder_ + '/' + wish.fixed.ptx.hex() + kImageSuffix).bytes());
  }

  Roots roots{.params = wish.params, .has_multicast = wish.fixed.has_multicast != 0};
  for (const run::SavedVariable& variable : wish.variables) {
    if (variable.size == 0) continue;
    const bool is_used = variable.is_constant
                             ? needs.may_read_constants
                             : !needs.globals || needs.globals->contains(variable.name);
    (is_used ? roots.used : roots.unused).push_back(variable.address);
  }
  const uint32_t process = wish.fixed.process;
  const LiveMemory memory = processes_.try_emplace(process, folder_, process)
                                .first->second.now(wish.variables, wish.fixed.is_node != 0);
  MemoryReader reader(socket, staging_);
  save_inputs(memory, roots, reader, store_, saved);
  saved.no_outputs = "the program ended while it ran";
  write_saved_log(folder_, saved, wish.fixed.cubin);
}

void Capturer::save_after(const Descriptor& socket, run::SavedLaunch& saved) {
  using Kind = saving_protocol::Ending::Kind;
  saving_protocol::Ending ending{};
  try {
    send_message(socket, {});
    const ByteBuffer message = receive_message(socket, sizeof ending);
    ending = CheckedReader(message, "a request of the library").next<saving_protocol::Ending>();
  } catch (const SystemError&) {
    return;
  }
  if (ending.kind == Kind::rejected) {
    saved = {.launch = saved.launch,
             .refused = "the driver rejected it with " + result_name(ending.result)};
    return;
  }
  if (ending.kind == Kind::still_running) {
    saved.no_outputs = "it was still running after a minute, and the program was let go on";
    return;
  }
  saved.no_outputs.clear();
  saved.result = ending.result;
  if (ending.was_shared != 0) {
    saved.doubts.emplace_back(
        "it took so long that other threads' launches were let run beside it");
  }
  if (ending.result != 0) return;
  const std::lock_guard lock(mutex_);
  try {
    MemoryReader reader(socket, staging_);
    save_outputs(reader, store_, saved);
    store_.writer.keep_new();
  } catch (const Error& failure) {
    store_.writer.remove_new();
    saved.no_outputs = failure.what();
  }
}

void Capturer::serve(const Descriptor& socket) {
  const Wish wish(receive_message(socket, saving_protocol::kLongestMessage));
  run::SavedLaunch saved{.launch = wish.fixed.launch};
  std::unique_lock lock(mutex_);
  try {
    save_before(socket, wish, saved);
    store_.writer.keep_new();
    lock.unlock();
    save_after(socket, saved);
  } catch (const Error& failure) {
    if (lock) store_.writer.remove_new();
    saved = {.launch = saved.launch, .refused = failure.what()};
  }
  if (!lock) lock.lock();
  try {
    write_saved_log(folder_, saved, wish.fixed.cubin);
  } catch (const Error& failure) {
    saved.refused = failure.what();
  }
  if (!saved.refused.empty()) return tally_.refused[saved.refused].push_back(saved.launch);
  ++tally_.saved;
  if (!saved.no_outputs.empty()) tally_.without_outputs[saved.no_outputs].push_back(saved.launch);
}

Tally Capturer::tally() const {
  Tally tally = tally_;
  tally.stored_size = store_.writer.stored_size();
  return tally;
}

}  // namespace cudatap::capturing
