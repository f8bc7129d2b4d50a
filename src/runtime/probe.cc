#include "runtime/probe.h"

#include "formats/reader.h"
#include "formats/siskin/reader.h"
#include "graph/strings.h"
#include "operators/lowering.h"
#include "operators/webnn/dialect.h"

namespace siskin {
namespace {

/// Dimensions of one name share a symbol, so that a result's can be named after it.
class NamedDims {
 public:
  Type type_of(const Port& port) {
    Type type = port.type();
    for (size_t axis = 0; port.shape && axis < port.shape->size(); ++axis) {
      const std::string& name = (*port.shape)[axis].name;
      if (name.empty()) continue;
      Dim& dim = (*type.shape)[axis];
      for (size_t i = 0; i < names_.size(); ++i) dim = names_[i] == name ? dims_[i] : dim;
      names_.push_back(name);
      dims_.push_back(dim);
    }
    return type;
  }

  [[nodiscard]] Port describe(const Type& type) const {
    Port port = port_of(type);
    for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
      for (size_t i = 0; i < dims_.size(); ++i) {
        if (dims_[i] == (*type.shape)[axis]) (*port.shape)[axis].name = names_[i];
      }
    }
    return port;
  }

 private:
  std::vector<std::string> names_;
  Shape dims_;
};

}  // namespace

Graph probe(const ByteSource& file) {
  Graph graph;
  graph.strings = std::make_shared<StringLease>();
  const StringLease::Scope scope(*graph.strings);
  if (saved::has_signature(file)) {
    saved::GraphReader(file, graph).read_ports(Deadline::never());
    return graph;
  }
  const std::unique_ptr<SourceGraph> source = open_reader(file)->advance(Deadline::never());
  NamedDims dims;
  Values arguments;
  for (const SourceId id : source->inputs) {
    arguments.push_back(graph.body->add_parameter(dims.type_of(source->values[id].declared)));
  }
  LoweringContext context{file, webnn::find_operator, *graph.body, {}};
  Builder b(*graph.body);
  const Values results =
      *GraphLowering(context, *source, arguments, source->outputs).advance(b, Deadline::never());
  context.missing.report();
  for (const Value result : results) graph.outputs.push_back(dims.describe(result.type()));
  return graph;
}

}  // namespace siskin
