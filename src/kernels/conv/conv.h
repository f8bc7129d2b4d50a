#pragma once

#include <array>
#include <optional>

#include "kernels/gemm/weights.h"
#include "kernels/kernel.h"
#include "kernels/sliding_axis.h"

// The ways to do a convolution. `conv.cc` chooses among them.

namespace siskin::conv {

/// A convolution or a transposed one over three axes, of which the first may be of size 1.
struct Geometry {
  explicit Geometry(const TaskBuilder& b, int64_t group_count);

  size_t batch;
  SlidingAxis z;
  SlidingAxis y;
  SlidingAxis x;
  size_t groups;
  size_t in_channels;
  size_t out_channels;

  [[nodiscard]] bool is_pointwise() const {
    return z.is_pointwise() && y.is_pointwise() && x.is_pointwise();
  }
  [[nodiscard]] size_t taps() const {
    return static_cast<size_t>(z.kernel) * static_cast<size_t>(y.kernel) *
           static_cast<size_t>(x.kernel);
  }
  /// The lines along x in the whole output.
  [[nodiscard]] size_t output_lines() const {
    return batch * static_cast<size_t>(z.output) * static_cast<size_t>(y.output);
  }

  struct Line {
    size_t image;
    int z;
    int y;
  };
  [[nodiscard]] Line output_line(size_t index) const {
    const auto height = static_cast<size_t>(y.output);
    const auto depth = static_cast<size_t>(z.output);
    return {index / height / depth, static_cast<int>(index / height % depth),
            static_cast<int>(index % height)};
  }
  /// The offset of a line along x in the input.
  [[nodiscard]] size_t input_offset(size_t image, int at_z, int at_y) const {
    const size_t plane = image * static_cast<size_t>(z.input) + static_cast<size_t>(at_z);
    return (plane * static_cast<size_t>(y.input) + static_cast<size_t>(at_y)) *
           static_cast<size_t>(x.input) * in_channels;
  }
};

/// Operand 1 as a matrix for each group, without a bias.
gemm::WeightLayout group_matrices(const Call& call, int64_t groups);
std::optional<PackedWeights> pack_dense(const Call& call);
void prepare_dense(TaskBuilder& b, const Geometry& g);

bool is_depthwise(const Call& call);
PackedWeights pack_depthwise(const Call& call);
void prepare_depthwise(TaskBuilder& b, const Geometry& g);

bool is_pruned(const Call& call);
PackedWeights pack_pruned(const Call& call);
void prepare_pruned(TaskBuilder& b, const Geometry& g);

bool winograd_pays(const Call& call);
PackedWeights pack_winograd(const Call& call);
void prepare_winograd(TaskBuilder& b, const Geometry& g);

}  // namespace siskin::conv
