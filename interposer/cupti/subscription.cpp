#include "interposer/cupti/subscription.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "common/base/error.h"
#include "interposer/cupti/kernel_trace.h"
#include "interposer/driver/dynamic_loader.h"

namespace cudatap {
namespace {

constexpr const char* kProgramUsesIt = "the program uses it, so cudatap stepped aside";

// Global, since a program may subscribe before it first calls the driver.
std::atomic<bool> program_wants_cupti = false;

[[gnu::tls_model(
    "initial-exec")]] constinit thread_local const CuptiSubscription::CubinReport* current_report =
    nullptr;

}  // namespace

struct CuptiSubscription::Attachment {
  Attachment(const Recording& into, Series& late)
      : recording(into), api(CuptiApi::open()), trace(*api, into, late) {}

  static void CUPTIAPI on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data) {
    auto& attachment = *static_cast<Attachment*>(self);
    try {
      if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        attachment.trace.on_launch_call(*static_cast<const CUpti_CallbackData*>(data));
      } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && current_report != nullptr) {
        const auto& module = *static_cast<const CUpti_ModuleResourceData*>(
            static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
        (*current_report)(as_bytes({module.pCubin, module.cubinSize}));
      }
    } catch (const std::exception& failure) {
      attachment.recording.stop(failure);
    }
  }

  const Recording& recording;
  std::unique_ptr<const CuptiApi> api;
  KernelTrace trace;
  CUpti_SubscriberHandle subscriber = nullptr;
  bool tracing = false;
  bool lockout_noted = false;
};

CuptiSubscription::CuptiSubscription(const Recording& recording, Series& late)
    : recording_(recording), late_(late) {}

CuptiSubscription::~CuptiSubscription() = default;

void CuptiSubscription::note_unusable(const std::string& cause) {
  if (std::exchange(unusable_, true)) return;
  const Control& control = recording_.control();
  std::string lost = "code compiled from PTX is known by its PTX only";
  if (control.timing != 0) lost += "; --timing has no times from then on";
  if (control.verify != 0) lost += "; --verify counts nothing from then on";
  late_.remark(segment::Remark::Kind::note, "went without CUPTI (" + cause + "): " + lost);
}

bool CuptiSubscription::subscribe() {
  if (program_wants_cupti && recording_.control().cupti != CuptiMode::on) {
    note_unusable(kProgramUsesIt);
  }
  if (unusable_) return false;
  try {
    if (!attachment_) attachment_ = std::make_unique<Attachment>(recording_, late_);
    if (attachment_->subscriber == nullptr) {
      const CuptiApi& api = *attachment_->api;
      CUpti_SubscriberHandle subscriber = nullptr;
      api.check(api.subscribe(&subscriber, Attachment::on_callback, attachment_.get()));
      attachment_->subscriber = subscriber;
      api.check(api.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                    CUPTI_CBID_RESOURCE_MODULE_LOADED));
    }
  } catch (const Error& refusal) {
    unsubscribe();
    note_unusable(refusal.what());
    return false;
  }
  ++holders_;
  return true;
}

void CuptiSubscription::unsubscribe() {
  if (attachment_ && attachment_->subscriber != nullptr) {
    attachment_->api->unsubscribe(std::exchange(attachment_->subscriber, nullptr));
  }
}

void CuptiSubscription::start() {
  const Control& control = recording_.control();
  const bool traces = control.timing != 0 || control.verify != 0;
  if (!traces && control.cupti != CuptiMode::on) return;
  const std::lock_guard lock(mutex_);
  if (std::exchange(started_, true) || !subscribe() || !traces) return;
  try {
    attachment_->trace.start(attachment_->subscriber);
  } catch (const Error& refusal) {
    unsubscribe();
    note_unusable(refusal.what());
    return;
  }
  attachment_->tracing = true;

  // If this never runs, the run says that the count is unfinished. A forked child inherits the
  // handler, but not CUPTI's threads.
  static CuptiSubscription* tracing_subscription;
  static pid_t tracing_process;
  tracing_subscription = this;
  tracing_process = getpid();
  std::atexit([] {
    if (getpid() != tracing_process) return;
    const std::lock_guard exit_lock(tracing_subscription->mutex_);
    tracing_subscription->stop_trace(true);
  });
}

void CuptiSubscription::stop_trace(bool at_exit) {
  if (!attachment_ || !std::exchange(attachment_->tracing, false)) return;
  try {
    attachment_->trace.stop(at_exit);
    if (!at_exit) note_unusable(kProgramUsesIt);
  } catch (const std::exception& failure) {
    recording_.stop(failure);
  }
}

void CuptiSubscription::watch_loads(const std::function<void()>& load, const CubinReport& report,
                                    bool may_open) {
  std::unique_lock lock(mutex_);
  const bool watching = (attachment_ || may_open) && subscribe();
  lock.unlock();

  current_report = &report;
  load();
  current_report = nullptr;

  lock.lock();
  if (watching && --holders_ == 0) unsubscribe();
}

void CuptiSubscription::note_if_locked_out(const void* entry) {
  Dl_info theirs{};
  if (!attachment_ || in_same_object(entry, reinterpret_cast<void*>(attachment_->api->subscribe)) ||
      dladdr(entry, &theirs) == 0 || std::exchange(attachment_->lockout_noted, true)) {
    return;
  }
  try {
    late_.remark(segment::Remark::Kind::note,
                 std::string("the program's profiling fails, since cudatap has used another copy "
                             "of CUPTI: record with --cupti off, or CUDATAP_CUPTI_LIBRARY=") +
                     theirs.dli_fname);
  } catch (const std::exception& failure) {
    recording_.stop(failure);
  }
}

void CuptiSubscription::step_aside(CuptiSubscription* subscription, const void* entry) {
  program_wants_cupti = true;
  if (subscription == nullptr || subscription->recording_.control().cupti == CuptiMode::on) return;
  const std::lock_guard lock(subscription->mutex_);
  subscription->stop_trace(false);
  subscription->unsubscribe();
  subscription->note_if_locked_out(entry);
}

}  // namespace cudatap
