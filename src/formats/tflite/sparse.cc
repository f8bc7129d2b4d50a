#include "formats/tflite/sparse.h"

#include <algorithm>
#include <cstring>

namespace siskin::tflite {
namespace {

/// One level of the tree in which the elements are stored: an axis of blocks, or one within them.
struct Level {
  int64_t size = 0;
  /// In elements of the dense tensor.
  int64_t stride = 0;
  bool is_compressed = false;
  Ints segments;
  Ints indices;
};

Ints read_list(const File& file, const stored::Opaque* table, uint8_t type) {
  using enum FlatBuffer::Slot;
  SourceAttribute list;
  file.flat.read_field(table, 0, type == 1 ? Ints : type == 2 ? UShorts : Bytes, list);
  return std::move(list.ints);
}

struct Walk {
  void check(bool holds) const {
    if (!holds) file.flat.refuse("a sparse tensor's indices do not fit its shape and elements");
  }

  /// `parent` counts the nodes of the level above, and `place` is where its elements start.
  void visit(size_t depth, int64_t parent, int64_t place) {
    if (depth == levels.size()) {
      check(parent < elements.shape[0]);
      const size_t width = size_of(dense.dtype);
      std::memcpy(&dense.bytes()[static_cast<size_t>(place) * width],
                  &elements.bytes()[static_cast<size_t>(parent) * width], width);
      return;
    }
    const Level& level = levels[depth];
    int64_t first = parent * level.size;
    int64_t end = first + level.size;
    if (level.is_compressed) {
      check(parent + 1 < std::ssize(level.segments));
      first = level.segments[static_cast<size_t>(parent)];
      end = level.segments[static_cast<size_t>(parent) + 1];
      check(first >= 0 && first <= end && end <= std::ssize(level.indices));
    }
    for (int64_t child = first; child < end; ++child) {
      const int64_t index =
          level.is_compressed ? level.indices[static_cast<size_t>(child)] : child - first;
      check(index >= 0 && index < level.size);
      visit(depth + 1, child, place + index * level.stride);
    }
  }

  const File& file;
  const Tensor& elements;
  Tensor dense;
  std::vector<Level> levels;
};

}  // namespace

Tensor densify(const File& file, const stored::Sparsity& sparsity, const Tensor& elements,
               const Ints& shape) {
  Walk walk{file, elements, Tensor::allocate(elements.dtype, shape), {}};
  std::ranges::fill(walk.dense.bytes(), std::byte{0});
  if (walk.dense.count() == 0) return walk.dense;

  const Ints order = file.flat.ints(sparsity.order());
  const Ints block_map = file.flat.ints(sparsity.block_map());
  const size_t rank = shape.size();
  walk.check(block_map.size() <= rank && order.size() == rank + block_map.size() &&
             order.size() == length_of(sparsity.axes()));
  // The tensor's axes, and after them those within a block.
  std::vector<Level> axes(order.size());
  for (size_t axis = rank, stride = 1; axis-- > 0; stride *= static_cast<size_t>(shape[axis])) {
    axes[axis].size = shape[axis];
    axes[axis].stride = stride;
  }
  std::vector<bool> seen(order.size());
  for (uint32_t depth = 0; depth < order.size(); ++depth) {
    walk.check(order[depth] >= 0 && order[depth] < std::ssize(order));
    const auto place = static_cast<size_t>(order[depth]);
    walk.check(!seen[place]);
    seen[place] = true;
    const stored::SparseAxis& given = *sparsity.axes()->Get(depth);
    Level& level = axes[place];
    level.is_compressed = given.is_compressed() != 0;
    level.segments = read_list(file, given.segments(), given.segments_type());
    level.indices = read_list(file, given.indices(), given.indices_type());
    if (place < rank) continue;
    const int64_t blocked = block_map[place - rank];
    walk.check(blocked >= 0 && blocked < std::ssize(shape) && given.dense_size() > 0);
    Level& outer = axes[static_cast<size_t>(blocked)];
    level.size = given.dense_size();
    walk.check(outer.size % level.size == 0);
    level.stride = outer.stride;
    outer.size /= level.size;
    outer.stride *= level.size;
  }
  for (const int64_t place : order)
    walk.levels.push_back(std::move(axes[static_cast<size_t>(place)]));
  walk.visit(0, 0, 0);
  return walk.dense;
}

}  // namespace siskin::tflite
