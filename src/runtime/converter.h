#pragma once

#include "formats/siskin/writer.h"
#include "runtime/compilation.h"
#include "runtime/recipes.h"

namespace siskin {

/// Turns a model of any format into a .siskin file, a slice of time per call.
class Converter {
 public:
  Converter(std::unique_ptr<ByteSource> file, const LoadOptions& options)
      : compilation_(std::move(file), options, Recipes::evaluate_and_record) {}

  /// Works until the deadline, and returns the file once it is complete.
  std::optional<saved::File> advance(Deadline deadline);

  [[nodiscard]] const Importer& importer() const { return compilation_.importer; }

 private:
  Compilation compilation_;
  Recipes recipes_;
};

}  // namespace siskin
