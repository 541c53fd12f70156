#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "reference/call.h"

// What the references for convolutions share.
namespace wgk::reference {

/// Windows that slide over an image. Each list has an entry for each spatial axis.
struct Windows {
  Shape image;
  Shape kernel;
  Shape grid;  ///< How many windows there are.
  Integers strides;
  Integers dilations;
  Integers pads_before;
};

/// Reads the attributes strides, dilations, pads and auto_pad.
[[nodiscard]] Windows windows_over(const Call& call, const Shape& image, const Shape& kernel);

/// For each tap, then each window: the tap's index in the image, or -1 in the padding.
[[nodiscard]] Integers tap_indices(const Windows& windows);

struct ConvGeometry {
  std::int64_t images = 0;
  std::int64_t groups = 1;
  std::int64_t in_channels = 0;   ///< Of one group.
  std::int64_t out_channels = 0;  ///< Of one group.
  Windows windows;

  [[nodiscard]] Shape output_shape() const;
};

[[nodiscard]] Shape planes_of(std::int64_t images, std::int64_t channels, const Shape& image);
[[nodiscard]] Shape spatial_sizes(const Shape& shape);

/// Throws Error unless `x`, `w` and the attributes make a convolution.
[[nodiscard]] ConvGeometry conv_geometry(const Call& call, const Shape& x, const Shape& w);

/// The element that `tap` of `window` reads from `plane`, which counts x's images and channels.
using TapReader = std::function<double(std::int64_t plane, std::int64_t tap, std::int64_t window)>;

/// The sums of products, in the layout of the output. `read` is called from several threads.
[[nodiscard]] std::vector<double> convolve(const ConvGeometry& geometry, const TapReader& read,
                                           const std::vector<double>& w);

/// The same over `x`, padded with zeros.
[[nodiscard]] std::vector<double> convolve(const ConvGeometry& geometry,
                                           const std::vector<double>& x,
                                           const std::vector<double>& w);

}  // namespace wgk::reference
