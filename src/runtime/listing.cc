#include "runtime/listing.h"

#include <unordered_map>

#include "base/error.h"
#include "formats/siskin/attributes.h"
#include "graph/primitives.h"

namespace siskin {
namespace {

class Listing {
 public:
  std::unique_ptr<SourceGraph> list(const Graph& graph);

 private:
  std::unique_ptr<SourceGraph> list(const Region& region, std::span<const SourceId> captures);
  SourceId define(SourceGraph& graph, Value value);
  SourceIds ids_of(const Values& values);
  void add_node(SourceGraph& graph, const Node& node);

  std::unordered_map<const void*, size_t> ids_;
};

SourceId Listing::define(SourceGraph& graph, Value value) {
  Port& port = graph.values.emplace_back().declared = port_of(value.type());
  port.name = format("%{}", {ids_.size()});
  return static_cast<SourceId>(ids_[value.identity()] = graph.values.size() - 1);
}

SourceIds Listing::ids_of(const Values& values) {
  SourceIds ids;
  for (const Value value : values) {
    ids.push_back(value ? static_cast<SourceId>(ids_[value.identity()]) : kNoId);
  }
  return ids;
}

void Listing::add_node(SourceGraph& graph, const Node& node) {
  if (node.op() == Op::Constant) {
    define(graph, node.output());
    graph.values.back().weight = std::make_unique<StoredTensor>(*node.output().type().constant());
    return;
  }
  SourceNode& listed = graph.nodes.emplace_back();
  listed.sources = node.sources;
  listed.op = primitive(node.op()).name;
  listed.name = node.sources.names().empty() ? listed.op : node.sources.names()[0];
  listed.attributes = saved::named_attributes(node.attrs());
  listed.inputs = ids_of(node.inputs());
  for (size_t i = 0; i < node.regions().size(); ++i) {
    SourceAttribute& attribute = listed.attributes.emplace_back();
    attribute.name = node.op() != Op::If ? "body" : i == 0 ? "then_branch" : "else_branch";
    attribute.kind = SourceAttribute::Kind::Graph;
    attribute.graph =
        list(*node.regions()[i], std::span(listed.inputs).subspan(node.first_capture(i)));
  }
  for (size_t i = node.first_capture(0); i < listed.inputs.size(); ++i) {
    listed.captures.push_back(listed.inputs[i]);
  }
  listed.inputs.resize(node.first_capture(0));
  for (const Value output : node.outputs()) {
    listed.outputs.push_back(define(graph, output));
    graph.values.back().producer = static_cast<SourceId>(graph.nodes.size() - 1);
  }
}

std::unique_ptr<SourceGraph> Listing::list(const Region& region,
                                           std::span<const SourceId> captures) {
  auto graph = std::make_unique<SourceGraph>();
  for (size_t i = 0; i < region.parameter_count(); ++i) {
    const SourceId id = define(*graph, region.parameter(i));
    if (i < region.own_parameter_count()) {
      graph->inputs.push_back(id);
    } else {
      graph->values[id].outer = captures[i - region.own_parameter_count()];
    }
  }
  for (const Node* node = region.first(); node != &region.yield(); node = node->next()) {
    add_node(*graph, *node);
  }
  graph->outputs = ids_of(region.results());
  return graph;
}

std::unique_ptr<SourceGraph> Listing::list(const Graph& graph) {
  std::unique_ptr<SourceGraph> listed = list(*graph.body, {});
  listed->inputs.resize(graph.inputs.size());
  listed->outputs.resize(graph.outputs.size());
  for (size_t i = graph.outputs.size(); i-- > 0;) {
    listed->values[listed->outputs[i]].declared = graph.outputs[i];
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i) listed->values[i].declared = graph.inputs[i];
  return listed;
}

}  // namespace

std::unique_ptr<SourceGraph> list_primitives(const Graph& graph) { return Listing().list(graph); }

}  // namespace siskin
