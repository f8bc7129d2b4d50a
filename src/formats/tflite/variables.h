#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "formats/source_graph.h"

namespace siskin::tflite {

/// Anything that outlasts a run: a resource variable, a tensor that is marked as one, a hash
/// table's keys or values, and whether a CALL_ONCE has been called.
struct Variable {
  /// What holds of all the tensors that it is read into and assigned from.
  Port declared;
  /// Null for zeros.
  std::unique_ptr<StoredTensor> initial;

  void meet(const Port& tensor);
  std::unique_ptr<StoredTensor> take_initial();
};

/// The variables of all of a file's subgraphs.
class Variables {
 public:
  /// The number of the variable with that key, which is made if it is new.
  SourceId find(const std::string& key);
  Variable& operator[](SourceId number) { return all_[number]; }
  [[nodiscard]] size_t size() const { return all_.size(); }

 private:
  std::vector<Variable> all_;
  /// One more than each variable's number.
  std::unordered_map<std::string, uint32_t> numbers_;
};

}  // namespace siskin::tflite
