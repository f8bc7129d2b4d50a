// What is more than an array of numbers crosses here: strings, containers, and calls of the host.

#include <emscripten/bind.h>

#include "base/error.h"
#include "conversions.h"
#include "errors.h"
#include "graph/strings.h"
#include "runtime/converter.h"
#include "runtime/inspector.h"
#include "runtime/run.h"

namespace siskin::bindings {
namespace {

using emscripten::val;

size_t length_of(const val& array) { return array["length"].as<size_t>(); }

/// `{dtype, shape, data}`, where the data are strings, a view of bytes, or missing.
val describe(const Type& type) {
  if (type.dtype == DType::Undefined) return val::null();
  val tensor = val::object();
  tensor.set("dtype", val::u8string(name_of(type.dtype)));
  const auto size_or_null = [](Dim dim) {
    return dim.known() ? val(static_cast<double>(dim.value())) : val::null();
  };
  tensor.set("shape", type.shape ? to_array(*type.shape, size_or_null) : val::null());
  if (!type.data) return tensor;
  tensor.set("data",
             type.dtype == DType::String ? to_strings(*type.constant()) : view_of(*type.data));
  return tensor;
}

DType dtype_named(const std::string& name) {
  for (int64_t number = 0; number <= UINT8_MAX; ++number) {
    const std::optional<DType> dtype = dtype_from_number(number);
    if (dtype && name == name_of(*dtype)) return *dtype;
  }
  run_failed("there is no dtype \"{}\"", {name});
}

/// The other way, with -1 for an unknown dimension. The data need not fit the shape yet.
Type read(const val& tensor, StringLease* strings) {
  Type type(dtype_named(from_text(tensor["dtype"])));
  if (const val shape = tensor["shape"]; !shape.isUndefined()) {
    type.shape.emplace();
    for (size_t i = 0; i < length_of(shape); ++i) {
      type.shape->emplace_back(static_cast<int64_t>(shape[i].as<double>()));
    }
  }
  if (!strings) return type;
  const val data = tensor["data"];
  const size_t length = length_of(data);
  const bool is_text = type.dtype == DType::String;
  type.data = std::make_shared<Buffer>(uint64_t{length} * (is_text ? sizeof(uint32_t) : 1));
  if (!is_text) view_of(*type.data).call<void>("set", data);
  for (size_t i = 0; is_text && i < length; ++i) {
    type.data->as<uint32_t>()[i] = strings->intern(from_text(data[i]));
  }
  return type;
}

Types read_all(const val& tensors, StringLease* strings) {
  Types types;
  for (size_t i = 0; i < length_of(tensors); ++i) types.push_back(read(tensors[i], strings));
  return types;
}

double set_value(Handle handle, size_t index, const val& tensors) {
  return guarded([&] {
    Run& run = *object_at<Run>(handle);
    StringLease& strings = run.renew_strings(index);
    run.set_value(index,
                  tensors.isNull() ? std::nullopt : std::optional(read_all(tensors, &strings)));
    return 0;
  });
}

double get_value(Handle run, size_t index, val into) {
  return guarded([&] {
    const std::optional<Types> tensors = object_at<Run>(run)->value(index);
    into.set("tensors", tensors ? to_array(*tensors, describe) : val::null());
    return 0;
  });
}

CustomOperators& operators_of(Handle job, const std::string& kind) {
  return (kind == "Converter" ? object_at<Converter>(job)->importer()
                              : object_at<Inspector>(job)->importer())
      .custom_operators();
}

/// `kind` is the name of the asker's class.
const HostQuestion* question_of(Handle asker, const std::string& kind) {
  if (kind == "Run") return object_at<Run>(asker)->question();
  if (kind == "Loader") return object_at<Loader>(asker)->question();
  const auto& question = operators_of(asker, kind).question;
  return question ? &*question : nullptr;
}

double get_question(Handle asker, const val& kind, val into) {
  return guarded([&] {
    const HostQuestion* question = question_of(asker, from_text(kind));
    if (!question) return 0;
    into.set("name", to_text(question->name));
    into.set("operands", to_array(question->operands, describe));
    return 1;
  });
}

double answer(Handle asker, const val& class_name, const val& tensors) {
  return guarded([&] {
    const std::string kind = from_text(class_name);
    if (kind == "Run") {
      Run& run = *object_at<Run>(asker);
      run.answer(read_all(tensors, &run.strings()));
    } else if (kind == "Loader") {
      object_at<Loader>(asker)->answer(read_all(tensors, nullptr));
    } else {
      operators_of(asker, kind).answer(read_all(tensors, nullptr));
    }
    return 0;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(values) {
  emscripten::function("setValue", set_value);
  emscripten::function("getValue", get_value);
  emscripten::function("getQuestion", get_question);
  emscripten::function("answer", answer);
}

}  // namespace siskin::bindings
