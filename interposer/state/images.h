// Leads from the driver's module, library and kernel handles to the image behind them.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "interposer/cupti/subscription.h"
#include "interposer/state/contexts.h"
#include "interposer/state/loaded_image.h"

namespace cudatap {

using ImageRef = std::shared_ptr<LoadedImage>;

class Images {
 public:
  Images(Contexts& contexts, CuptiSubscription& cupti) : contexts_(contexts), cupti_(cupti) {}

  // `handle` is a CUmodule, CUlibrary or CUkernel. A null image leaves it unknown.
  void note(const void* handle, ImageRef image);
  ImageRef of(const void* handle);
  // Returns the handles that led to it.
  std::vector<const void*> forget(const ImageRef& image);

  // Runs `call`, in which the driver may load `image` into the current context. Where only CUPTI
  // can tell which cubin that makes, it watches. `handle` is the library or kernel that is used, or
  // null.
  void while_loading(const void* handle, const ImageRef& image, const std::function<void()>& call);
  // Runs before each of those. It is set before any.
  std::function<void(const void* handle)> before_loading;

 private:
  Contexts& contexts_;
  CuptiSubscription& cupti_;
  std::mutex mutex_;
  std::unordered_map<const void*, ImageRef> images_;
};

}  // namespace cudatap
