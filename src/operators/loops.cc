#include "operators/loops.h"

#include "graph/shapes/rules.h"

namespace siskin {
namespace {

/// Each guess multiplies the work on the loops inside, so both are bounded.
constexpr int kMostGuesses = 3;
constexpr size_t kDeepestGuess = 3;

/// Whether all that `assumed` claims is true of the next trip's value too. A symbol that did not
/// come from the initial value claims nothing.
bool holds_again(const Type& assumed, const Type& initial, const Type& next) {
  if (!assumed.shape || shapes::has_no_items(next)) return true;
  if (shapes::has_no_items(assumed) || !next.has_rank(assumed.shape->size())) return false;
  for (size_t i = 0; i < assumed.shape->size(); ++i) {
    const Dim dim = (*assumed.shape)[i];
    const bool is_free = !dim.known() && (assumed.is_container() || dim != (*initial.shape)[i]);
    if (!is_free && dim != (*next.shape)[i]) return false;
  }
  return true;
}

}  // namespace

Body loop_body(Builder& b, const Values& carried,
               FunctionRef<Values(Builder&, const Values&)> fill) {
  Types parameters{Type(DType::Int64, Shape())};
  for (const Value value : carried)
    parameters.push_back(value.type().with_shape(value.type().shape));
  for (int guesses = b.depth() < kDeepestGuess ? kMostGuesses : 0;; --guesses) {
    for (size_t i = 1; guesses == 0 && i < parameters.size(); ++i) parameters[i].shape.reset();
    Body body = b.body(parameters, fill);
    const Values& results = body.region->results();
    bool is_proven = true;
    for (size_t i = 1; i < std::min(parameters.size(), results.size()); ++i) {
      const Type& next = results[i].type();
      if (holds_again(parameters[i], carried[i - 1].type(), next)) continue;
      parameters[i] = shapes::either(parameters[i], next);
      is_proven = false;
    }
    if (is_proven) return body;
  }
}

}  // namespace siskin
