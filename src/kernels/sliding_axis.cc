#include "kernels/sliding_axis.h"

#include "graph/shapes/geometry.h"

namespace siskin {

[[clang::minsize]] std::array<SlidingAxis, 3> sliding_axes(const Call& call) {
  const std::vector<WindowAxis> given = *window_axes(call);
  std::array<SlidingAxis, 3> axes;
  size_t next = axes.size() - given.size();
  for (const WindowAxis& axis : given) {
    const auto narrow = [](Dim dim) { return static_cast<int>(dim.value()); };
    axes[next++] = {narrow(axis.input),    narrow(axis.output),   narrow(axis.kernel),
                    narrow(axis.stride),   narrow(axis.dilation), narrow(axis.pad_before),
                    narrow(axis.pad_after)};
  }
  return axes;
}

}  // namespace siskin
