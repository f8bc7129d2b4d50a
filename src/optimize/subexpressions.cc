#include "optimize/subexpressions.h"

#include <string>
#include <unordered_map>

#include "graph/primitives.h"

namespace siskin {
namespace {

template <class T>
void append(std::string& key, const T& plain) {
  key.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

void append_constant(std::string& key, const Type& type) {
  // Larger constants are equal if they share their memory.
  constexpr size_t kComparedBytes = 256;
  append(key, type.dtype);
  append(key, static_cast<const void*>(type.quantization.get()));
  append(key, type.shape->size());
  for (const Dim dim : *type.shape) append(key, dim.value());
  if (type.data->size() <= kComparedBytes) {
    key.append(type.data->as<char>(), type.data->size());
  } else {
    append(key, static_cast<const void*>(type.data.get()));
  }
}

std::string key_of(const Node& node) {
  std::string key;
  append(key, node.op());
  node.attrs().visit([&](std::string_view /*name*/, Field field) {
    append(key, field.bytes().size());
    key += field.bytes();
  });
  for (const Value input : node.inputs()) append(key, input.identity());
  if (node.op() == Op::Constant) append_constant(key, node.output().type());
  return key;
}

}  // namespace

void merge_common_subexpressions(Region& region) {
  std::unordered_map<std::string, Node*> seen;
  for (Node* next = region.first(); next != &region.yield();) {
    Node& node = *std::exchange(next, next->next());
    for (const auto& inner : node.regions()) merge_common_subexpressions(*inner);
    if (!node.regions().empty() || primitive(node.op()).is(kVaries)) continue;
    Node* const twin = seen.try_emplace(key_of(node), &node).first->second;
    if (twin == &node) continue;
    for (size_t i = 0; i < node.output_count(); ++i) node.output(i).move_uses_to(twin->output(i));
    twin->sources.merge(node.sources);
    region.erase(node);
  }
}

}  // namespace siskin
