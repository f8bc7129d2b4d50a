#include "models.h"

#include <emscripten/bind.h>

#include <memory>
#include <string>
#include <utility>

#include "conversions.h"
#include "errors.h"
#include "files.h"

namespace siskin::bindings {
namespace {

using emscripten::val;

double create_loader(const val& request) {
  return guarded([&] { return handle_of(new Loader(file_of(request), load_options(request))); });
}

double advance_loader(Handle loader, double ms) {
  return guarded([&] {
    std::optional<Model> model = object_at<Loader>(loader)->advance(deadline_in(ms));
    return handle_of(model ? new Model(*std::move(model)) : nullptr);
  });
}

val dtype_name(int dtype) { return val::u8string(name_of(static_cast<DType>(dtype))); }

int input_dtype(Handle model, size_t index) {
  const std::span<const Port> inputs = object_at<Model>(model)->inputs();
  const std::span<const Port> variables = object_at<Model>(model)->variables();
  return static_cast<int>(
      (index < inputs.size() ? inputs[index] : variables[index - inputs.size()]).dtype);
}

val describe_dim(const PortDim& dim) {
  if (dim.size) return val(static_cast<double>(*dim.size));
  return dim.name.empty() ? val::null() : to_text(dim.name);
}

val describe_quantization(const Quantization& quantization) {
  val info = val::object();
  info.set("scale", to_numbers(quantization.scales));
  info.set("zeroPoint", to_numbers(quantization.zero_points));
  info.set("axis", static_cast<double>(quantization.axis));
  return info;
}

double describe_model(Handle handle, val ports) {
  return guarded([&] {
    const Model& model = *object_at<Model>(handle);
    ports.set("inputs", to_array(model.inputs(), describe_port));
    ports.set("outputs", to_array(model.outputs(), describe_port));
    ports.set("variables", to_array(model.variables(), describe_port));
    return 0;
  });
}

}  // namespace

LoadOptions load_options(const val& request) {
  LoadOptions options;
  options.optimize = request["optimize"].as<bool>();
  const val signature = request["signature"];
  if (signature.isString()) options.signature = from_text(signature);
  const val outputs = request["outputs"];
  for (unsigned i = 0; i < outputs["length"].as<unsigned>(); ++i) {
    options.outputs.push_back(from_text(outputs[i]));
  }
  const val custom = request["customOps"];
  for (unsigned i = 0; i < custom["length"].as<unsigned>(); ++i) {
    options.custom_operators.push_back(from_text(custom[i]));
  }
  const val dims = request["dims"];
  for (unsigned i = 0; i < dims["length"].as<unsigned>(); ++i) {
    options.dims.emplace_back(from_text(dims[i][0U]),
                              static_cast<int64_t>(dims[i][1U].as<double>()));
  }
  return options;
}

val describe_port(const Port& port) {
  val info = val::object();
  info.set("name", to_text(port.name));
  info.set("dtype", dtype_name(static_cast<int>(port.dtype)));
  info.set("shape", port.shape ? to_array(*port.shape, describe_dim) : val::null());
  if (port.kind != ValueKind::Tensor) {
    info.set("kind", val::u8string(port.kind == ValueKind::Map ? "map" : "sequence"));
  }
  if (port.optional) info.set("optional", true);
  if (port.quantization) info.set("quantization", describe_quantization(*port.quantization));
  return info;
}

EMSCRIPTEN_BINDINGS(models) {
  emscripten::function("createLoader", create_loader);
  emscripten::function("advanceLoader", advance_loader);
  emscripten::function("destroyLoader", destroy<Loader>);
  emscripten::function("dtypeName", dtype_name);
  emscripten::function("inputDtype", input_dtype);
  emscripten::function("describeModel", describe_model);
  emscripten::function("destroyModel", destroy<Model>);
}

}  // namespace siskin::bindings
