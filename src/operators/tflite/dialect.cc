#include "operators/tflite/dialect.h"

namespace siskin::tflite {

const Operator* find_operator(const SourceNode& node) {
  for (const Operators* family :
       {&kProducts, &kArithmetic, &kMovement, &kWindows, &kReductions, &kIndexing, &kRecurrent,
        &kControl, &kLookups, &kSignals, &kDetection, &kMediaPipe}) {
    for (const Operator& op : *family) {
      if (node.op != op.name) continue;
      // A complex number is held as one 64-bit integer, which these only move.
      if (family == &kMovement || family == &kControl) {
        std::ignore = node.consume("complex", SourceAttribute::Kind::Int);
      }
      return &op;
    }
  }
  return nullptr;
}

}  // namespace siskin::tflite
