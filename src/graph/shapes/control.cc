#include "base/error.h"
#include "graph/graph.h"
#include "graph/shapes/rules.h"

namespace siskin::shapes {
namespace {

void expect_condition(const Type& type) {
  if (type.dtype != DType::Bool || type.is_container())
    invalid_model("a condition must be bool, but is {}", {to_string(type)});
  expect_one_element(type, "a condition");
}

}  // namespace

Type either(const Type& a, const Type& b) {
  expect_same_dtype(a, b);
  Type result = a.with_shape(has_no_items(a) ? b.shape : a.shape);
  result.optional = a.optional || b.optional;
  if (has_no_items(a) || has_no_items(b) || !a.shape) return result;
  if (!b.has_rank(a.shape->size())) return result.with_shape({});
  for (size_t i = 0; i < a.shape->size(); ++i) {
    if ((*a.shape)[i] != (*b.shape)[i]) (*result.shape)[i] = Dim::unknown();
  }
  return result;
}

Types branch(const Call& call) {
  expect_condition(call.input(0));
  if (call.regions().size() != 2 ||
      call.regions()[0]->results().size() != call.regions()[1]->results().size()) {
    invalid_model("the two branches must give the same number of results");
  }
  Types results;
  for (const Value if_true : call.regions()[0]->results()) {
    results.push_back(either(if_true.type(), call.regions()[1]->results()[results.size()].type()));
  }
  return results;
}

Types loop(const Call& call) {
  if (call.regions().size() != 1) invalid_model("a loop must have one body");
  const Region& body = *call.regions()[0];
  const size_t carried = body.own_parameter_count() - 1;
  if (body.own_parameter_count() == 0 || call.input_count() != 1 + body.parameter_count() ||
      body.results().size() <= carried) {
    invalid_model("a loop's body does not match its carried values");
  }
  if (call.has(0)) {
    expect_index_dtype(call.input(0));
    expect_one_element(call.input(0), "the trip count");
  }
  if (call.has(1)) expect_condition(call.input(1));
  expect_condition(body.results()[0].type());

  Types results;
  for (size_t i = 1; i < body.results().size(); ++i) {
    const Type& inner = body.results()[i].type();
    if (i <= carried) {
      expect_same_dtype(call.input(1 + i), body.parameter(i).type());
      results.push_back(either(call.input(1 + i), inner));
      continue;
    }
    if (inner.is_container()) invalid_model("a loop cannot stack {}", {to_string(inner)});
    expect_whole_bytes(inner);
    // A symbol of the body may stand for another number on each trip, or for none at all.
    Type& stacked = results.emplace_back(inner.with_shape(inner.shape));
    if (!stacked.shape) continue;
    for (Dim& dim : *stacked.shape) dim = dim.known() ? dim : Dim::unknown();
    stacked.shape->insert(stacked.shape->begin(), Dim::unknown());
  }
  return results;
}

}  // namespace siskin::shapes
