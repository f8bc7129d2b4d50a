#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/ops/values.h"
#include "operators/operator.h"

namespace siskin {

/// The caller's own operators, whose results' types only JavaScript can tell.
class CustomOperators {
 public:
  /// Thrown to drop the work on a node. It is lowered again once `question` has its answer.
  struct Waiting {};

  /// Such as "com.acme.Warp".
  std::vector<std::string> names;
  std::optional<HostQuestion> question;

  void answer(const Types& results);
  /// Null unless the node's operator is among `names`.
  [[nodiscard]] const Operator* find(const SourceNode& node) const;
  /// As `op::HostCall` has them.
  Ints results_of(const std::string& name, const Values& operands);

 private:
  std::string key_;
  /// One more than the answer's place.
  std::unordered_map<std::string, uint32_t> places_;
  std::vector<Ints> answers_;
};

}  // namespace siskin
