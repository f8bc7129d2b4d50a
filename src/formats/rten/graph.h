#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "formats/flat_buffer.h"
#include "formats/rten/schema_generated.h"

namespace siskin::rten {

/// What all the graphs of one file share.
struct FileScope {
  FlatBuffer buffer;
  uint64_t file_size;
  /// Where the weights that follow the graph begin. Version 1 has none.
  uint64_t weights_offset;
  uint64_t weight_bytes = 0;
  size_t node_count = 0;
};

/// Reads a graph, whose one list of entries holds operations, weights and variables.
class GraphReader {
 public:
  GraphReader(const schema::Graph& stored, FileScope& file, GraphReader* enclosing = nullptr);

  /// Works until the deadline, and returns the graph once it is complete.
  std::unique_ptr<SourceGraph> advance(Deadline deadline);

 private:
  SourceId id_of(int64_t entry);
  SourceId id_of(const std::string& name);
  void declare(const schema::Variable& variable, Port& port);
  StoredTensor read_weight(const schema::Weight& weight, const std::string& name);
  void read_node(const schema::Entry& entry, const schema::Operation& operation);
  SourceGraph& read_subgraph(const char* attribute, const schema::Graph& stored);
  void guess_input_types();
  void finish();

  const schema::Graph& stored_;
  FileScope& file_;
  GraphReader* enclosing_;
  size_t depth_;
  std::unique_ptr<SourceGraph> graph_;
  uint32_t next_entry_ = 0;
  /// Each entry's value, made when it is first used.
  SourceIds ids_;
  /// One more than each named value's entry, filled when a subgraph first asks.
  std::unordered_map<std::string, uint32_t> entries_by_name_;
};

}  // namespace siskin::rten
