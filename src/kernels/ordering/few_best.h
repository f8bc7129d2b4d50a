#pragma once

#include "kernels/tiles.h"

namespace siskin {

/// Whether `add_few_best` beats the `Sorter` on this TopK.
bool few_best_pays(DType dtype, const AroundAxis& lines, size_t k);

/// Adds the phase that writes a TopK's values and places.
void add_few_best(TaskBuilder& b, const AroundAxis& lines, size_t k, bool largest);

}  // namespace siskin
