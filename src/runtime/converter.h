#pragma once

#include "formats/siskin/writer.h"
#include "runtime/compilation.h"
#include "runtime/recipes.h"

namespace siskin {

/// Turns a model of any format into a .siskin file, a slice of time per call.
class Converter {
 public:
  Converter(std::unique_ptr<ByteSource> file, const LoadOptions& options)
      : compilation_(std::move(file), options, recipes_) {}

  /// Works until the deadline, and returns the file once it is complete.
  std::optional<saved::File> advance(Deadline deadline);

  [[nodiscard]] const Importer& importer() const { return compilation_.importer; }

 private:
  Recipes recipes_;
  Compilation compilation_;
};

}  // namespace siskin
