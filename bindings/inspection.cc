#include <emscripten/bind.h>

#include "conversions.h"
#include "errors.h"
#include "files.h"
#include "models.h"
#include "runtime/inspector.h"

namespace siskin::bindings {
namespace {

using emscripten::val;
using Kind = SourceAttribute::Kind;

val describe_graph(const SourceGraph& graph, const ByteSource& file);

val to_texts(std::span<const std::string> texts) { return to_array(texts, to_text); }

/// Undefined where the engine cannot read it.
val describe_tensor(StoredTensor& stored, const ByteSource& file) {
  if (!stored.missing_feature().empty()) return {};
  const Tensor& tensor = stored.load(file);
  val info = describe_port(port_of(Type(tensor)));
  if (tensor.dtype == DType::String) {
    info.set("data", to_strings(tensor));
    return info;
  }
  const Buffer& bytes = *tensor.buffer;
  const val copy = new_bytes(bytes.size());
  copy.call<void>("set", view_of(bytes));
  info.set("data", copy);
  return info;
}

val describe_attribute(const SourceAttribute& attribute, const ByteSource& file) {
  val info = val::object();
  info.set("name", to_text(attribute.name));
  const Kind kind = attribute.kind;
  if (kind == Kind::Tensor) info.set("tensor", describe_tensor(*attribute.tensor, file));
  if (kind == Kind::Graph) info.set("graph", describe_graph(*attribute.graph, file));
  const val list = kind == Kind::Text || kind == Kind::Texts     ? to_texts(attribute.texts)
                   : kind == Kind::Float || kind == Kind::Floats ? to_numbers(attribute.floats)
                                                                 : to_numbers(attribute.ints);
  info.set("value", kind >= Kind::Floats ? list : list[0U]);
  return info;
}

val describe_node(const SourceNode& node, const ByteSource& file) {
  val info = val::object();
  info.set("name", to_text(node.name));
  info.set("op", to_text(node.qualified_op()));
  info.set("attributes", to_array(node.attributes, [&](const SourceAttribute& attribute) {
             return describe_attribute(attribute, file);
           }));
  info.set("inputs", to_numbers(node.inputs));
  info.set("outputs", to_numbers(node.outputs));
  info.set("captures", to_numbers(node.captures));
  info.set("sources", to_texts(node.sources.names()));
  return info;
}

val describe_graph(const SourceGraph& graph, const ByteSource& file) {
  val info = val::object();
  info.set("values", to_array(graph.values, [&](const SourceValue& value) {
             val described = describe_port(value.declared);
             if (value.weight) described.set("constant", describe_tensor(*value.weight, file));
             described.set("outer", static_cast<double>(value.outer));
             return described;
           }));
  info.set("nodes", to_array(nodes_in_order(graph),
                             [&](SourceId id) { return describe_node(graph.nodes[id], file); }));
  info.set("inputs", to_numbers(graph.inputs));
  info.set("outputs", to_numbers(graph.outputs));
  return info;
}

double create_inspector(const val& request) {
  return guarded([&] {
    const auto stage = static_cast<Inspector::Stage>(request["stage"].as<unsigned>());
    return handle_of(new Inspector(file_of(request), load_options(request), stage));
  });
}

double advance_inspector(Handle handle, double ms, const val& into) {
  return guarded([&] {
    Inspector& inspector = *object_at<Inspector>(handle);
    const SourceGraph* graph = inspector.advance(deadline_in(ms));
    if (!graph) return false;
    val info = describe_graph(*graph, inspector.importer().file());
    info.set("unsupported", to_texts(inspector.importer().missing()));
    info.set("fault", to_text(inspector.fault()));
    val(into).set("result", info);
    return true;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(inspection) {
  emscripten::function("createInspector", create_inspector);
  emscripten::function("advanceInspector", advance_inspector);
  emscripten::function("destroyInspector", destroy<Inspector>);
}

}  // namespace siskin::bindings
