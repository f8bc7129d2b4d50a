#include "operators/webnn/borrowed.h"

#include "operators/onnx/dialect.h"
#include "operators/tflite/dialect.h"

namespace siskin::webnn {
namespace {

/// What ONNX's formulas take the node's version to be.
constexpr int64_t kOpset = 21;

/// Operators and attributes that go by another name. Any other operator only gains a capital.
constexpr std::string_view kOtherNames =
    " roundEven=Round prelu=PRelu matmul=MatMul lesser=Less lesserOrEqual=LessOrEqual"
    " notEqual=Equal logicalNot=Not logicalAnd=And logicalOr=Or logicalXor=Xor isInfinite=IsInf"
    " reduceProduct=ReduceProd cumulativeSum=CumSum triangular=Trilu"
    " keepDimensions=keepdims aTranspose=transA bTranspose=transB permutation=perm"
    " reversed=reverse blockSize=block_size cellClip=cell_clip projectionClip=proj_clip"
    " maxDetections=max_detections maxClassesPerDetection=max_classes_per_detection"
    " detectionsPerClass=detections_per_class numClasses=num_classes"
    " scoreThreshold=nms_score_threshold iouThreshold=nms_iou_threshold"
    " useRegularNms=use_regular_nms scaleX=x_scale scaleY=y_scale scaleW=w_scale scaleH=h_scale ";

std::string other_name(const std::string& name) {
  const size_t found = kOtherNames.find(" " + name + "=");
  if (found == std::string_view::npos) return name;
  const std::string_view rest = kOtherNames.substr(found + name.size() + 2);
  return std::string(rest.substr(0, rest.find(' ')));
}

}  // namespace

Borrowed::Borrowed(BoundNode& node, std::string_view op) : node_(node) {
  source_.op = op.empty() ? other_name(node.source().op) : std::string(op);
  source_.op[0] = static_cast<char>(source_.op[0] & ~0x20);
  source_.version = kOpset;
  for (const SourceAttribute& own : node.source().attributes) {
    SourceAttribute& copy = source_.attributes.emplace_back();
    copy.name = other_name(own.name);
    if (own.tensor || own.graph) continue;
    copy.kind = own.kind;
    copy.floats = own.floats;
    copy.ints = own.ints;
    copy.texts = own.texts;
  }
}

Borrowed& Borrowed::with(const char* attribute, Ints numbers) {
  SourceAttribute& added = source_.attributes.emplace_back();
  added.name = attribute;
  added.kind = SourceAttribute::Kind::Ints;
  added.ints = std::move(numbers);
  return *this;
}

Borrowed& Borrowed::with(const char* attribute, int64_t number) {
  with(attribute, Ints{number}).source_.attributes.back().kind = SourceAttribute::Kind::Int;
  return *this;
}

Values Borrowed::lower_all(Builder& b, Values inputs, size_t output_count) {
  source_.outputs.resize(output_count, kNoId);
  // Both have an LSTM, and only TFLite's is borrowed.
  const Operator* op = tflite::find_operator(source_);
  Values outputs =
      node_.lower_as(b, op ? *op : *onnx::find_operator(source_), std::move(inputs), &source_);
  auto copy = source_.attributes.begin();
  for (const SourceAttribute& own : node_.source().attributes) own.consumed |= (copy++)->consumed;
  return outputs;
}

Value as_in_onnx(Builder& b, BoundNode& node) {
  return Borrowed(node).lower(b, node.optional_inputs());
}

}  // namespace siskin::webnn
