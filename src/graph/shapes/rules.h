#pragma once

#include "graph/primitives.h"

namespace siskin::shapes {

#define SISKIN_DECLARE(name, rule, ...) Types rule(const Call& call);
SISKIN_PRIMITIVES(SISKIN_DECLARE)
#undef SISKIN_DECLARE

// The checks that rules share. Each fails with `InvalidModel`, and passes what it cannot know.

void expect_same_dtype(const Type& a, const Type& b);
void expect_index_dtype(const Type& type);
/// A short list of integers, such as a shape or axes.
void expect_index_list(const Type& type);
void expect_one_element(const Type& type, const char* what);
/// Movement kernels copy whole bytes.
void expect_whole_bytes(const Type& type);
/// The better known of two dimensions that must be equal.
Dim unify(Dim a, Dim b, const char* what);
/// The shape, as symbols if it is unknown.
Shape shape_of_rank(const Type& type, size_t rank, const char* what);
/// An operand, if it is there, has the first operand's element type and this shape.
void expect_operand(const Call& call, size_t index, const Shape& shape, const char* what);
/// The entries of a list, as symbols where only their number is known.
std::optional<Shape> entries_of(const Type& list);
/// NumPy's rule.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// What holds of a value that is one of the two.
Type either(const Type& a, const Type& b);
/// The one dimension of a container that is known to be empty, which agrees with any other.
extern const Dim kNoItems;
bool has_no_items(const Type& type);
/// The single result of a rule.
Types one(Type type);

}  // namespace siskin::shapes
