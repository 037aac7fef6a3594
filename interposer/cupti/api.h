// CUPTI's functions, from a library that is opened on demand.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <memory>
#include <string>

namespace cudatap {

struct CuptiApi {
  // Throws Error if there is no usable CUPTI.
  static std::unique_ptr<const CuptiApi> open();

  // Throws Error, with CUPTI's name for `result`, unless that is success.
  void check(CUptiResult result) const;

  decltype(&cuptiGetResultString) result_string;
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiGetTimestamp) timestamp;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers;
  decltype(&cuptiActivityEnable) enable_activity;
  decltype(&cuptiActivityDisable) disable_activity;
  decltype(&cuptiActivityFlushAll) flush;
  decltype(&cuptiActivityFlushPeriod) flush_period;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records;
};

}  // namespace cudatap
