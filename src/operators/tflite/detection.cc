#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "graph/ops/ordering.h"
#include "operators/formulas.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

Value column(Builder& b, Value rows, int64_t index) { return b.gather(rows, b.integer(index), 1); }

Value non_max_suppression(Builder& b, BoundNode& node) {
  const Value most = list_input(b, node, 2);
  const Value sigma = node.optional_input(5);
  const Values kept =
      b.add_all(op::Nms{.suppress_at_threshold = true},
                {b.unsqueeze(node.input(0), {0}), b.unsqueeze(node.input(1), {0, 1}), most,
                 node.input(3), node.input(4), sigma});
  Values results{b.cast(pad_to(b, column(b, kept[0], 2), 0, most), DType::Int32)};
  if (sigma) results.push_back(pad_to(b, kept[1], 0, most));
  results.push_back(b.cast(b.reshape(kept[2], Ints{}), DType::Int32));
  return node.set_outputs(results);
}

/// The corners [N, 4] of boxes that are given as (y, x, height, width) against their anchors.
Value decode_boxes(Builder& b, BoundNode& node) {
  const Value scales = float_list(b, {node.number("y_scale", 0), node.number("x_scale", 0),
                                      node.number("h_scale", 0), node.number("w_scale", 0)});
  const Value coded = b.slice(b.squeeze(node.input(0), {0}), 1, 0, 4) / scales;
  const Value anchors = node.input(2);
  const Value sizes = b.slice(anchors, 1, 2, 4);
  const Value centers = b.slice(coded, 1, 0, 2) * sizes + b.slice(anchors, 1, 0, 2);
  const Value halves = b.unary(UnaryKind::Exp, b.slice(coded, 1, 2, 4)) * sizes * 0.5;
  return b.concat({centers - halves, centers + halves}, 1);
}

/// Gives each detection's box [M], its classes and scores [M, K], and their number.
Values suppress(Builder& b, const BoundNode& node, Value boxes, Value scores, int64_t most,
                int64_t classes_each) {
  const int64_t most_of_a_class = node.integer("detections_per_class", 100);
  const auto run = [&](Value by_class, int64_t limit) {
    // A score that equals the threshold passes.
    const float floor = std::nextafter(node.number("nms_score_threshold", 0), -INFINITY);
    return b.add_all(
        op::Nms{},
        {b.unsqueeze(boxes, {0}), b.unsqueeze(b.transpose(by_class, {1, 0}), {0}), b.ints({limit}),
         float_list(b, {node.number("nms_iou_threshold", 0)}), float_list(b, {floor})});
  };
  if (!node.flag("use_regular_nms")) {
    const Value count = b.min(b.ints({classes_each}), b.dim_of(scores, 1));
    const Values best = b.add_all(op::TopK{}, {scores, count});
    const Values kept = run(b.slice(best[0], 1, 0, 1), most);
    const Value chosen = column(b, kept[0], 2);
    return {chosen, b.gather(best[1], chosen), b.gather(best[0], chosen), kept[2]};
  }
  const Values kept = run(scores, std::min(most_of_a_class, most));
  const Value found = b.less(coordinates(b, kept[1], 0), kept[2]);
  const Value ranked = b.select(found, kept[1], b.scalar(-INFINITY, DType::Float32));
  const Value count = b.min(b.ints({most}), b.dim_of(ranked, 0));
  const Values best = b.add_all(op::TopK{}, {ranked, count});
  const Value rows = b.gather(kept[0], best[1]);
  return {column(b, rows, 2), b.slice(rows, 1, 1, 2), b.unsqueeze(best[0], {1}),
          b.min(kept[2], count)};
}

Value detection_post_process(Builder& b, BoundNode& node) {
  const int64_t most = node.integer("max_detections");
  const int64_t classes_each = node.integer("max_classes_per_detection");
  const int64_t classes = node.integer("num_classes");
  if (most < 0 || classes_each < 1 || classes < 1) invalid_model("it has nothing to detect");
  const int64_t length = checked_multiply(most, classes_each);
  const Value boxes = decode_boxes(b, node);
  // A first class beyond those counted is the background.
  const Value scores = b.slice(b.squeeze(node.input(1), {0}), 1, -classes, INT64_MAX);
  const Values found = suppress(b, node, boxes, scores, most, classes_each);

  const Value is_found = b.less(coordinates(b, found[2], 0), found[3]);
  const Value slots = b.ints({node.flag("use_regular_nms") ? 1 : classes_each});
  // From [M, K, width] to [1, length, width], with zeros wherever nothing was found.
  const auto lay_out = [&](Value x, int64_t width) {
    const Value zero = b.scalar(0, DType::Float32);
    const Value shown = b.select(b.unsqueeze(is_found, {2}), b.cast(x, DType::Float32), zero);
    const Value all = b.broadcast(shown, b.concat({b.shape_of(found[2]), b.ints({1})}, 0));
    const Value rows = b.reshape(pad_to(b, all, 1, slots), Ints{-1, width});
    return b.reshape(pad_to(b, rows, 0, b.ints({length})),
                     width == 1 ? Ints{1, length} : Ints{1, length, width});
  };
  return node.set_outputs({lay_out(b.unsqueeze(b.gather(boxes, found[0]), {1}), 4),
                           lay_out(b.unsqueeze(found[1], {2}), 1),
                           lay_out(b.unsqueeze(found[2], {2}), 1),
                           b.cast(found[3], DType::Float32)});
}

constexpr Operator kTable[] = {
    {"NON_MAX_SUPPRESSION_V4", non_max_suppression},
    {"NON_MAX_SUPPRESSION_V5", non_max_suppression},
    {"TFLite_Detection_PostProcess", detection_post_process, kReal},
};

}  // namespace

constinit const Operators kDetection = kTable;

}  // namespace siskin::tflite
