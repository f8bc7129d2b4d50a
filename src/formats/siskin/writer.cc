#include "formats/siskin/writer.h"

#include <cstring>
#include <unordered_map>

#include "formats/siskin/attributes.h"
#include "formats/siskin/schema_generated.h"
#include "formats/siskin/sparse.h"
#include "graph/primitives.h"
#include "graph/strings.h"

namespace siskin::saved {
namespace {

using flatbuffers::Offset;

/// One type of list for every table, and one for 32-bit numbers, keep the builder's code small.
using Tables = std::vector<Offset<void>>;
using Numbers = std::vector<uint32_t>;

class GraphWriter {
 public:
  GraphWriter() { text(""); }
  std::shared_ptr<Buffer> write(const Graph& graph, Readiness readiness);

  std::vector<std::shared_ptr<Buffer>> weights;

 private:
  /// Converts to the offset of any list. It leaves out an empty one that is not `required`.
  struct List {
    flatbuffers::uoffset_t offset;
    template <class T>
    operator Offset<T>() const {  // NOLINT(google-explicit-constructor)
      return {offset};
    }
  };
  template <class T>
  List list(const std::vector<T>& items, bool required = false) {
    return {items.empty() && !required ? 0 : out_.CreateVector(items).o};
  }

  uint32_t text(const std::string& text);
  void add_weight(const std::shared_ptr<Buffer>& data, size_t width);
  Offset<void> tensor(const Port& port, const std::shared_ptr<Buffer>& data = nullptr);
  Offset<void> tensor(const Type& type) { return tensor(port_of(type), type.data); }
  List ports(const std::vector<Port>& ports);
  List values(std::span<const Value> values);
  void define(Value value) { numbers_[value.identity()] = value_count_++; }
  List attributes(const Attrs& attrs);
  Offset<void> node(const Node& node);
  Offset<schema::Region> region(const Region& region, size_t first_parameter);

  flatbuffers::FlatBufferBuilder out_;
  Tables texts_;
  std::vector<schema::SparseWeight> sparse_weights_;
  /// These two hold one more than the place, so that a new entry stands out.
  std::unordered_map<std::string, uint32_t> text_places_;
  std::unordered_map<const void*, size_t> weight_places_;
  std::unordered_map<const void*, size_t> numbers_;
  size_t value_count_ = 0;
};

uint32_t GraphWriter::text(const std::string& text) {
  uint32_t& place = text_places_[text];
  if (place == 0) {
    texts_.push_back(out_.CreateString(text).Union());
    place = static_cast<uint32_t>(texts_.size());
  }
  return place - 1;
}

void GraphWriter::add_weight(const std::shared_ptr<Buffer>& data, size_t width) {
  const std::shared_ptr<Buffer> sparse = drop_zeros(*data, width);
  if (sparse) {
    sparse_weights_.emplace_back(static_cast<uint32_t>(weights.size()),
                                 static_cast<uint32_t>(width),
                                 static_cast<uint32_t>(data->size() / width));
  }
  weights.push_back(sparse ? sparse : data);
}

Offset<void> GraphWriter::tensor(const Port& port, const std::shared_ptr<Buffer>& data) {
  Ints shape;
  Numbers names;
  for (size_t i = 0; port.shape && i < port.shape->size(); ++i) {
    const PortDim& dim = (*port.shape)[i];
    shape.push_back(dim.size.value_or(-1));
    if (!port.name.empty()) names.push_back(text(dim.name));
  }
  Offset<schema::Quantization> quantization;
  if (const Quantization* given = port.quantization.get()) {
    quantization = schema::CreateQuantization(out_, list(given->scales), list(given->zero_points),
                                              given->axis);
  }
  flatbuffers::Optional<uint32_t> weight;
  Numbers strings;
  if (data && port.dtype == DType::String) {
    for (const uint32_t id : std::span(data->as<uint32_t>(), data->size() / sizeof(uint32_t))) {
      strings.push_back(text(text_of(id)));
    }
  } else if (data) {
    size_t& place = weight_places_[data.get()];
    if (place == 0) {
      add_weight(data, size_of(port.dtype));
      place = weights.size();
    }
    weight = static_cast<uint32_t>(place - 1);
  }
  return schema::CreateTensor(out_, text(port.name), static_cast<uint8_t>(port.dtype),
                              static_cast<uint8_t>(port.kind), port.optional,
                              list(shape, port.shape.has_value()), list(names), quantization,
                              weight, list(strings))
      .Union();
}

GraphWriter::List GraphWriter::ports(const std::vector<Port>& ports) {
  Tables tables;
  for (const Port& port : ports) tables.push_back(tensor(port));
  return list(tables, true);
}

GraphWriter::List GraphWriter::values(std::span<const Value> values) {
  Numbers numbers;
  for (const Value value : values) {
    numbers.push_back(value ? static_cast<uint32_t>(numbers_[value.identity()]) : UINT32_MAX);
  }
  return list(numbers);
}

GraphWriter::List GraphWriter::attributes(const Attrs& attrs) {
  Tables tables;
  for (const SourceAttribute& each : named_attributes(attrs)) {
    flatbuffers::Optional<uint32_t> member;
    if (!each.texts.empty()) member = text(each.texts[0]);
    tables.push_back(
        schema::CreateAttribute(out_, text(each.name), list(each.ints), list(each.floats), member)
            .Union());
  }
  return list(tables);
}

Offset<void> GraphWriter::node(const Node& node) {
  Tables regions;
  for (const auto& inner : node.regions()) {
    // In the file, a region names outer values directly.
    const size_t first = node.first_capture(regions.size());
    for (size_t i = 0; i < inner->capture_count(); ++i) {
      const size_t outer = numbers_[node.input(first + i).identity()];
      numbers_[inner->parameter(inner->own_parameter_count() + i).identity()] = outer;
    }
    const size_t in_scope = value_count_;
    regions.push_back(region(*inner, 0).Union());
    value_count_ = in_scope;
  }
  Numbers sources;
  for (const std::string& name : node.sources.names()) sources.push_back(text(name));
  Offset<schema::Tensor> constant;
  if (node.op() == Op::Constant) constant.o = tensor(node.output().type()).o;
  const List operands = values(std::span(node.inputs()).first(node.first_capture(0)));
  for (const Value output : node.outputs()) define(output);
  return schema::CreateNode(out_, text(primitive(node.op()).name), operands,
                            attributes(node.attrs()), list(regions), list(sources), constant)
      .Union();
}

Offset<schema::Region> GraphWriter::region(const Region& region, size_t first_parameter) {
  Tables parameters;
  for (size_t i = 0; i < region.own_parameter_count(); ++i) {
    define(region.parameter(i));
    if (i >= first_parameter) parameters.push_back(tensor(port_of(region.parameter(i).type())));
  }
  Tables nodes;
  for (const Node* each = region.first(); each != &region.yield(); each = each->next()) {
    nodes.push_back(node(*each));
  }
  return schema::CreateRegion(out_, list(parameters, true), list(nodes, true),
                              values(region.results()));
}

std::shared_ptr<Buffer> GraphWriter::write(const Graph& graph, Readiness readiness) {
  const List inputs = ports(graph.inputs);
  const List outputs = ports(graph.outputs);
  Tables variables;
  for (const Tensor& variable : graph.variables) variables.push_back(tensor(Type(variable)));
  const Offset<schema::Region> body = region(*graph.body, graph.inputs.size());
  Ints sizes;
  for (const auto& weight : weights) sizes.push_back(static_cast<int64_t>(weight->size()));
  out_.Finish(schema::CreateModel(out_, list(texts_), inputs, outputs, list(variables, true), body,
                                  list(sizes), static_cast<uint8_t>(readiness),
                                  out_.CreateVectorOfStructs(sparse_weights_)));
  auto bytes = std::make_shared<Buffer>(out_.GetSize());
  std::memcpy(bytes->data(), out_.GetBufferPointer(), bytes->size());
  return bytes;
}

}  // namespace

File write(const Graph& graph, Readiness readiness) {
  const auto header_bytes = std::make_shared<Buffer>(sizeof(Header));
  File file{{{0, header_bytes}}, sizeof(Header)};
  Header header{.version = kVersion};
  const auto append = [&](const std::shared_ptr<Buffer>& bytes) {
    file.pieces.push_back({file.size, bytes});
    file.size += round_up(bytes->size(), kBlockBytes);
    header.checksum.add(bytes->bytes());
  };
  GraphWriter writer;
  append(writer.write(graph, readiness));
  for (const auto& weight : writer.weights) append(weight);
  kSignature.copy(header.signature.data(), kSignature.size());
  header.graph_size = file.pieces[1].bytes->size();
  header.file_size = file.size;
  std::memcpy(header_bytes->data(), &header, sizeof header);
  return file;
}

}  // namespace siskin::saved
