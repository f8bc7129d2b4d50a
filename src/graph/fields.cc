#include "graph/fields.h"

#include <algorithm>

namespace siskin {

std::string_view Field::bytes() const {
  const auto view = [](const void* data, size_t size) {
    return std::string_view(static_cast<const char*>(data), size);
  };
  switch (kind) {
    case Kind::Byte:
      return view(address, 1);
    case Kind::Int:
      return view(address, sizeof(int64_t));
    case Kind::Float:
      return view(address, sizeof(float));
    case Kind::Ints:
      return view(as<Ints>().data(), as<Ints>().size() * sizeof(int64_t));
    case Kind::Floats:
      return view(as<Floats>().data(), as<Floats>().size() * sizeof(float));
    case Kind::Text:
      break;
  }
  return as<std::string>();
}

void visit_fields(FieldVisitor visit, std::string_view names, std::initializer_list<Field> fields) {
  for (const Field& field : fields) {
    const std::string_view path = names.substr(0, names.find(','));
    names.remove_prefix(std::min(names.size(), path.size() + 2));
    // "window.strides" is called "strides".
    visit(path.substr(path.find('.') + 1), field);
  }
}

}  // namespace siskin
