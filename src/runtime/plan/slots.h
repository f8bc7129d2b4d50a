#pragma once

#include <vector>

#include "runtime/plan/plan.h"

// What planning and revising know of values.

namespace siskin {

/// What follows from shapes alone is computed while planning, and kept, up to this size.
inline constexpr size_t kMaxFoldedBytes = 4096;

/// Whether planning has the contents.
inline bool is_known(const Type& type) { return type.data || type.ints(); }
/// Sets its bytes too.
void set_type(Slot& slot, Type type);
/// Computes small results of known operands at once.
void fold(const Call& call, Types& results);
/// The slots' types, as `Call` takes them.
std::vector<const Type*> types_in(Slots slots);

}  // namespace siskin
