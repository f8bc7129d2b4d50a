#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/byte_source.h"
#include "base/deadline.h"
#include "formats/source_graph.h"

namespace siskin {

/// Parses one file, a slice of time per call. Its graph has every id in range, and every value that
/// is used defined exactly once.
class Reader {
 public:
  virtual ~Reader() = default;
  /// Works until the deadline, and returns the graph once it is complete.
  virtual std::unique_ptr<SourceGraph> advance(Deadline deadline) = 0;
};

/// Tells the format from the bytes, or fails with what the file is instead. The file must outlive
/// the reader.
std::unique_ptr<Reader> open_reader(const ByteSource& file,
                                    const std::optional<std::string>& signature = {});
/// For the formats that have no signatures to choose from.
void expect_no_signature(const std::optional<std::string>& signature);

}  // namespace siskin
