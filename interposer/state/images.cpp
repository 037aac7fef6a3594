#include "interposer/state/images.h"

namespace cudatap {

void Images::note(const void* handle, ImageRef image) {
  const std::lock_guard lock(mutex_);
  if (image) {
    images_[handle] = std::move(image);
  } else {
    images_.erase(handle);
  }
}

ImageRef Images::of(const void* handle) {
  const std::lock_guard lock(mutex_);
  const auto known = images_.find(handle);
  return known != images_.end() ? known->second : nullptr;
}

std::vector<const void*> Images::forget(const ImageRef& image) {
  const std::lock_guard lock(mutex_);
  std::vector<const void*> handles;
  for (const auto& [handle, known] : images_) {
    if (known == image) handles.push_back(handle);
  }
  for (const void* handle : handles) images_.erase(handle);
  return handles;
}

void Images::while_loading(const void* handle, const ImageRef& image,
                           const std::function<void()>& call) {
  if (before_loading) before_loading(handle);
  const unsigned sm = image ? contexts_.current().sm : 0;
  if (!image || !image->wants_report(sm)) {
    call();
    return;
  }
  // Opening CUPTI waits for the context, which a capture does not survive.
  cupti_.watch_loads(
      call, [&](Bytes cubin) { image->report(sm, cubin); }, !contexts_.any_capture_open());
}

}  // namespace cudatap
