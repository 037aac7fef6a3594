#include "cmd/doctor/host_checks.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "cmd/collect/recording_folder.h"
#include "cmd/launch/environment.h"
#include "cmd/wording/counts.h"

namespace cudatap::doctor {
namespace {

// What one context's constants may take on their way from the GPU.
constexpr uint64_t kWantedRoom = uint64_t{64} << 20;

void inspect_ring_folder(const std::string& folder, Check& check) {
  check.path = std::filesystem::path(folder).parent_path();
  struct statfs system {};
  if (statfs(folder.c_str(), &system) != 0) throw SystemError("cannot examine " + check.path);
  if (system.f_type != TMPFS_MAGIC) {
    throw Error(check.path + " is not a tmpfs, and the driver pins no file on a disk");
  }
  const uint64_t room = system.f_bavail * system.f_bsize;
  File(folder + "/trial", O_RDWR | O_CREAT).reserve(0, system.f_bsize);
  // A tmpfs with no limit reports no blocks.
  if (system.f_blocks == 0) {
    check.passes(check.path + " is a tmpfs with no limit");
    return;
  }
  check.passes(fmt::format("{} is a tmpfs with {} MiB free", check.path, grouped(room >> 20)));
  if (room < kWantedRoom) check.status = Status::limited;
}

}  // namespace

Check check_library(Trials& trials) {
  Check check{.name = "library"};
  const char* const cost = "nothing can be recorded or probed; run files can still be read";
  try {
    check.path = installed_library();
  } catch (const Error& absence) {
    return check.becomes(Status::missing, absence.what())
        .costs(cost, "install cudatap again; when you move it, move bin/ and lib/ together");
  }
  const Attempt attempt = trials.record({}, {"library", check.path});
  if (attempt.failure.empty() && attempt.facts.number("loaded") != 0) {
    return check.passes(check.path + " was preloaded into a program");
  }
  return check
      .becomes(Status::failed, check.path + " was not seen to load: " +
                                   (attempt.failure.empty() ? attempt.printed : attempt.failure))
      .costs(cost, "unless that names another cause, install cudatap again");
}

Check check_shared_memory(Trials& trials) {
  Check check{.name = "shm"};
  std::optional<RecordingFolder> folder;
  try {
    folder = RecordingFolder::create(trials.new_path(".json"), {});
    inspect_ring_folder(folder->ring_folder(), check);
  } catch (const Error& failure) {
    check.becomes(Status::failed, failure.what());
  }
  if (folder) folder->remove();
  if (check.status == Status::ok) return check;
  return check.costs(
      "where it has no room, launches lack their __constant__ data and their hashes",
      "give /dev/shm a tmpfs with 64 MiB free for each context, as with docker run --shm-size=1g");
}

Check check_address_randomisation() {
  Check check{.name = "aslr"};
  if (!settle_address_randomisation(false)) {
    return check.passes("address randomisation can be switched off");
  }
  return check.becomes(Status::limited, "address randomisation cannot be switched off")
      .costs("addresses change from run to run; diff does not rely on them",
             "allow the personality system call, which Docker's default seccomp profile restricts");
}

Check check_python_stacks() {
  Check check{.name = "stacks"};
  char source = 1;
  char copy = 0;
  const iovec from{&source, 1};
  const iovec to{&copy, 1};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 && copy == source) {
    return check.passes("process_vm_readv is allowed, with which --stacks reads other threads");
  }
  return check.becomes(Status::limited, "this system forbids process_vm_readv")
      .costs("with --stacks, the launches of PyTorch's backward pass get no Python line",
             "allow that system call, as with docker run --cap-add SYS_PTRACE");
}

}  // namespace cudatap::doctor
