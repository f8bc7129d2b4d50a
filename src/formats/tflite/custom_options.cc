// Or else the library's parsing of numbers needs a locale from its compiled part.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0

#include "formats/tflite/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include <cstring>

#include "formats/option_tables.h"

namespace siskin::tflite {
namespace {

using Kind = SourceAttribute::Kind;
using Bytes = std::span<const uint8_t>;

/// Writers store these as integers where they are whole.
constexpr std::string_view kFloatOptions =
    " y_scale x_scale h_scale w_scale nms_score_threshold nms_iou_threshold scale_x scale_y "
    "target_rotation_radians ";

/// Three of MediaPipe's operators store a C struct of 32-bit integers.
bool read_struct(const File& file, Bytes bytes, SourceNode& node) {
  std::string_view fields = "padding stride_w stride_h";
  if (node.op == "MaxPoolingWithArgmax2D" || node.op == "MaxUnpooling2D") {
    fields = "padding stride_w stride_h filter_width filter_height fused_activation_function";
  } else if (node.op != "Convolution2DTransposeBias") {
    return false;
  }
  for (int32_t number = 0; !fields.empty(); bytes = bytes.subspan(sizeof number)) {
    if (bytes.size() < sizeof number)
      file.flat.refuse("the options of {} are cut short", {node.op});
    std::memcpy(&number, bytes.data(), sizeof number);
    add_attribute(node, take_until(fields), Kind::Int).ints = {number};
  }
  // The struct counts the kinds of padding from 1.
  --node.attributes[0].ints[0];
  return true;
}

/// Inlined whole, so that the library's conversions from text drop out of the engine.
[[gnu::flatten, gnu::noinline]] bool append_number(const flexbuffers::Reference item,
                                                   SourceAttribute& list) {
  int64_t number = 0;
  switch (item.GetType()) {
    case flexbuffers::FBT_FLOAT:
      list.floats.push_back(static_cast<float>(item.AsDouble()));
      return true;
    case flexbuffers::FBT_INT:
    case flexbuffers::FBT_BOOL:
      number = item.AsInt64();
      break;
    case flexbuffers::FBT_UINT:
      number = static_cast<int64_t>(item.AsUInt64());
      break;
    default:
      return false;
  }
  list.ints.push_back(number);
  list.floats.push_back(static_cast<float>(number));
  return true;
}

bool read_entry(const File& file, const flexbuffers::Reference entry, SourceAttribute& into) {
  if (entry.IsString()) {
    file.flat.spend(entry.AsString().size());
    into.kind = Kind::Text;
    into.texts = {entry.AsString().str()};
    return true;
  }
  const bool is_list = entry.IsTypedVector() || entry.IsUntypedVector();
  const flexbuffers::TypedVector typed = entry.AsTypedVector();
  const flexbuffers::Vector mixed = entry.AsVector();
  const size_t count = is_list ? typed.size() + mixed.size() : 1;
  file.flat.spend(count);
  for (size_t i = 0; i < count; ++i) {
    if (!append_number(!is_list ? entry : typed.size() > 0 ? typed[i] : mixed[i], into))
      return false;
  }
  if (into.ints.size() == count && !kFloatOptions.contains(format(" {} ", {into.name}))) {
    into.kind = is_list ? Kind::Ints : Kind::Int;
    into.floats.clear();
  } else {
    into.kind = is_list ? Kind::Floats : Kind::Float;
    into.ints.clear();
  }
  return true;
}

bool read_map(const File& file, Bytes bytes, SourceNode& node) {
  std::vector<uint8_t> visited;
  if (!flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited)) return false;
  const flexbuffers::Reference root = flexbuffers::GetRoot(bytes.data(), bytes.size());
  if (!root.IsMap()) return root.IsNull();
  const flexbuffers::TypedVector keys = root.AsMap().Keys();
  const flexbuffers::Vector entries = root.AsVector();
  if (keys.size() != entries.size()) return false;
  for (size_t i = 0; i < keys.size(); ++i) {
    // The library's verifier passes a key that has no end.
    const std::string_view rest(keys[i].AsKey(),
                                reinterpret_cast<const char*>(bytes.data() + bytes.size()));
    const std::string_view key = rest.substr(0, rest.find('\0'));
    file.flat.spend(key.size());
    if (key.size() == rest.size()) return false;
    // Those with an underscore first are TensorFlow's notes to its converter.
    if (key.starts_with('_')) continue;
    if (!read_entry(file, entries[i], add_attribute(node, key, Kind::Other))) return false;
  }
  return true;
}

}  // namespace

void read_custom_options(const File& file, const stored::Operator& op, SourceNode& node) {
  if (op.large_options_offset() > 1) add_attribute(node, "large_custom_options", Kind::Other);
  const uint32_t size = length_of(op.custom_options());
  file.flat.spend(size);
  // A FlexBuffer's numbers are aligned to its own start.
  const Tensor copy = Tensor::allocate(DType::UInt8, {size});
  if (size > 0) std::memcpy(copy.bytes().data(), op.custom_options()->data(), size);
  const Bytes bytes = copy.as<uint8_t>();
  if (read_struct(file, bytes, node) || size == 0 || read_map(file, bytes, node)) return;
  node.attributes.clear();
  add_attribute(node, "custom_options", Kind::Tensor).tensor = std::make_unique<StoredTensor>(copy);
}

}  // namespace siskin::tflite
