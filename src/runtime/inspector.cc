#include "runtime/inspector.h"

#include <unordered_map>

#include "base/error.h"
#include "formats/siskin/attributes.h"
#include "runtime/evaluate.h"

namespace siskin {
namespace {

/// Lists a region's primitives as a file would. Values have no names, so they are numbered.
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

LoadOptions for_inspection(LoadOptions options, Inspector::Stage stage) {
  options.inspects = true;
  options.optimize = stage == Inspector::Stage::Optimized;
  return options;
}

}  // namespace

Inspector::Inspector(std::unique_ptr<ByteSource> file, LoadOptions options, Stage stage)
    : stage_(stage),
      compilation_(std::move(file), for_inspection(std::move(options), stage), evaluate) {}

const SourceGraph* Inspector::advance(Deadline deadline) {
  try {
    if (!compilation_.advance(deadline)) return nullptr;
  } catch (const Error& error) {
    const bool can_show =
        stage_ == Stage::File ? importer().source() != nullptr : compilation_.graph.has_value();
    const bool is_models_fault =
        error.code != ErrorCode::OutOfMemory && error.code != ErrorCode::InvalidInput;
    if (!can_show || !is_models_fault) throw;
    // Beside a missing feature, the fault may be that of a guess.
    if (importer().missing().empty()) fault_ = error.message;
  }
  if (stage_ == Stage::File && importer().source()) return importer().source();
  primitives_ = Listing().list(*compilation_.graph);
  return primitives_.get();
}

SourceIds nodes_in_order(const SourceGraph& graph) {
  SourceIds values;
  for (SourceId id = 0; id < graph.values.size(); ++id) values.push_back(id);
  SourceIds order = nodes_needed_for(graph, values);
  // A node that only writes a variable has no result to be needed for.
  std::vector<bool> is_listed(graph.nodes.size());
  for (const SourceId id : order) is_listed[id] = true;
  for (SourceId id = 0; id < graph.nodes.size(); ++id) {
    if (!is_listed[id]) order.push_back(id);
  }
  return order;
}

}  // namespace siskin
