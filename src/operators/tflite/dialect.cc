#include "operators/tflite/dialect.h"

namespace siskin::tflite {

const Operator* find_operator(const SourceNode& node) {
  if (const Operator* op = find_among({kMovement, kControl}, node.op)) {
    // A complex number is held as one 64-bit integer, which these only move.
    std::ignore = node.consume("complex", SourceAttribute::Kind::Int);
    return op;
  }
  return find_among({kProducts, kArithmetic, kWindows, kReductions, kIndexing, kRecurrent, kLookups,
                     kComplex, kRandom, kDetection, kMediaPipe},
                    node.op);
}

}  // namespace siskin::tflite
