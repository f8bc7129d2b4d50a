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

/// Calls one of the package's own functions, with the node's attributes if `node` is there.
Values call_host(Builder& b, const char* function, const Values& inputs, const Types& results,
                 const BoundNode* node = nullptr);
/// The same for a function of each element.
Value map_on_host(Builder& b, const char* function, const Values& inputs, DType result,
                  const BoundNode* node = nullptr);

/// A constant of rank 1.
Value string_list(Builder& b, std::span<const std::string> texts);
/// A cast that takes and gives strings too.
Value convert(Builder& b, Value x, DType to);

}  // namespace siskin
