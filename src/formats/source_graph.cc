#include "formats/source_graph.h"

#include "base/error.h"

namespace siskin {
namespace {

enum class Mark : uint8_t { Unneeded, Needed, Open, Placed };

/// The node that makes a node's operand, counting its captures after its inputs.
SourceId producer_of(const SourceGraph& graph, const SourceNode& node, size_t operand) {
  const size_t inputs = node.inputs.size();
  const SourceId value = operand < inputs ? node.inputs[operand] : node.captures[operand - inputs];
  return value == kNoId ? kNoId : graph.values[value].producer;
}

size_t operand_count(const SourceNode& node) { return node.inputs.size() + node.captures.size(); }

/// Appends `root` to `order`, after those of its ancestors that are not there yet. It keeps its own
/// stack, because a chain of nodes can be a million long.
void place(const SourceGraph& graph, SourceId root, std::vector<Mark>& marks, SourceIds& order) {
  if (root == kNoId || marks[root] == Mark::Placed) return;
  SourceIds path{root};
  SourceIds next_operands{0};
  while (!path.empty()) {
    const SourceId id = path.back();
    const SourceNode& node = graph.nodes[id];
    marks[id] = Mark::Open;
    if (next_operands.back() == operand_count(node)) {
      marks[id] = Mark::Placed;
      order.push_back(id);
      path.pop_back();
      next_operands.pop_back();
      continue;
    }
    const SourceId producer = producer_of(graph, node, next_operands.back()++);
    if (producer == kNoId || marks[producer] == Mark::Placed) continue;
    if (marks[producer] == Mark::Open) {
      invalid_model("the graph has a cycle through node \"{}\"", {node.name});
    }
    path.push_back(producer);
    next_operands.push_back(0);
  }
}

}  // namespace

SourceGraph::SourceGraph() = default;
SourceGraph::~SourceGraph() = default;

void announce_weights(const SourceGraph& graph, const ByteSource& file) {
  const auto announce_attributes = [&](const SourceNode& node) {
    for (const SourceAttribute& attribute : node.attributes) {
      if (attribute.tensor) attribute.tensor->announce(file);
      if (attribute.graph) announce_weights(*attribute.graph, file);
    }
  };
  for (const SourceValue& value : graph.values) {
    if (value.weight) value.weight->announce(file);
  }
  for (const SourceNode& node : graph.nodes) announce_attributes(node);
  for (const SourceFunction& function : graph.functions) {
    announce_attributes(function.signature);
    announce_weights(*function.body, file);
  }
}

const SourceAttribute* SourceNode::consume(std::string_view attribute,
                                           SourceAttribute::Kind kind) const {
  for (const SourceAttribute& each : attributes) {
    if (each.name != attribute) continue;
    if (each.kind != kind) invalid_model("the attribute \"{}\" has the wrong type", {attribute});
    each.consumed = true;
    return &each;
  }
  return nullptr;
}

std::string SourceNode::qualified_op() const {
  return domain.empty() ? op : format("{}.{}", {domain, op});
}

Port port_of(const Type& type) {
  Port port{.dtype = type.dtype,
            .kind = type.kind,
            .optional = type.optional,
            .quantization = type.quantization};
  if (!type.shape) return port;
  port.shape.emplace();
  for (const Dim dim : *type.shape) {
    port.shape->push_back({dim.known() ? std::optional(dim.value()) : std::nullopt, ""});
  }
  return port;
}

SourceIds nodes_needed_for(const SourceGraph& graph, const SourceIds& results) {
  std::vector<Mark> marks(graph.nodes.size());
  SourceIds order;
  for (const SourceId result : results) place(graph, graph.values[result].producer, marks, order);

  // The file's order is kept where it is valid: its author may have chosen it to save memory.
  for (const SourceId id : order) marks[id] = Mark::Needed;
  order.clear();
  for (SourceId id = 0; id < marks.size(); ++id) {
    if (marks[id] == Mark::Needed) place(graph, id, marks, order);
  }
  return order;
}

}  // namespace siskin
