#include "operators/onnx/spatial_attributes.h"

#include "base/error.h"
#include "base/limits.h"

namespace siskin::onnx {

std::vector<SpatialAxis> spatial_axes(const BoundNode& node, int64_t count) {
  if (count < 1 || count > static_cast<int64_t>(kMaxRank)) {
    invalid_model("it has {} spatial axes", {count});
  }
  const auto entry = [&](const char* name, int64_t index, int64_t size, int64_t least) {
    const Ints& list = node.ints(name);
    const int64_t given = std::ssize(list) == size ? list[static_cast<size_t>(index)] : least - 1;
    if (!list.empty() && (given < least || given > kMaxTensorBytes)) {
      invalid_model("the {} {} are not {} numbers of at least {}",
                    {name, to_string(list), size, least});
    }
    return list.empty() ? least : given;
  };
  std::vector<SpatialAxis> axes(static_cast<size_t>(count));
  int64_t i = 0;
  for (SpatialAxis& axis : axes) {
    axis = {entry("strides", i, count, 1), entry("dilations", i, count, 1),
            entry("pads", i, 2 * count, 0), entry("pads", count + i, 2 * count, 0)};
    ++i;
  }
  return axes;
}

}  // namespace siskin::onnx
