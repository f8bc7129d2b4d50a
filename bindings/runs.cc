// Every run goes through these, so they take and give only numbers.
#include <emscripten/bind.h>

#include <array>
#include <vector>

#include "conversions.h"
#include "errors.h"
#include "runtime/run.h"

namespace siskin::bindings {
namespace {

using emscripten::val;

/// JavaScript writes a shape or the indices of outputs here, just before the call that reads them.
std::vector<int64_t> list;
std::vector<uint32_t> wanted_outputs;
std::array<uintptr_t, 5> output_descriptor;

double reserve_list(size_t length) {
  return guarded([&] {
    list.resize(length);
    return handle_of(list.data());
  });
}

double create_run(Handle model) {
  return guarded([&] { return handle_of(new Run(*object_at<Model>(model))); });
}

double set_input(Handle handle, size_t index, int dtype_number, int rank, size_t length) {
  return guarded([&] {
    Run& run = *object_at<Run>(handle);
    const auto dtype = static_cast<DType>(dtype_number);
    if (rank < 0) return handle_of(run.set_input(index, dtype, length).data());
    const auto shape = std::span(list).first(static_cast<size_t>(rank));
    return handle_of(run.set_input(index, dtype, shape, length).data());
  });
}

double start_run(Handle run, int output_count, size_t threads, bool profile) {
  return guarded([&] {
    wanted_outputs.assign(list.begin(), list.begin() + output_count);
    object_at<Run>(run)->start({.outputs = wanted_outputs, .threads = threads, .profile = profile});
    return 0;
  });
}

double advance_run(Handle run, double ms) {
  return guarded([&] { return object_at<Run>(run)->advance(deadline_in(ms)); });
}

double carry(Handle run, size_t pairs) {
  return guarded([&] {
    std::vector<Carry> carried(pairs);
    for (size_t i = 0; i < pairs; ++i)
      carried[i] = {static_cast<uint32_t>(list[2 * i]), static_cast<uint32_t>(list[2 * i + 1])};
    object_at<Run>(run)->carry(carried);
    return 0;
  });
}

void commit_run(Handle run) { object_at<Run>(run)->commit(); }

double describe_output(Handle handle, size_t index, bool of_state) {
  return guarded([&] {
    const Run& run = *object_at<Run>(handle);
    const auto [dtype, shape, bytes] = of_state ? run.state(index) : run.output(index);
    output_descriptor = {static_cast<uintptr_t>(dtype), shape.size(), handle_of(shape.data()),
                         handle_of(bytes.data()), bytes.size()};
    return handle_of(output_descriptor.data());
  });
}

val describe_step(const StepTiming& timing) {
  val step = val::object();
  step.set("op", to_text(timing.op));
  step.set("kernel", to_text(timing.kernel));
  step.set("sources", to_array(timing.sources, to_text));
  step.set("inputShapes", to_array(timing.input_shapes, to_numbers<std::vector<int64_t>>));
  step.set("outputShapes", to_array(timing.output_shapes, to_numbers<std::vector<int64_t>>));
  step.set("startMs", timing.start_ms);
  step.set("ms", timing.duration_ms);
  step.set("flops", timing.flops);
  return step;
}

double describe_steps(Handle run, val into) {
  return guarded([&] {
    into.set("steps", to_array(object_at<Run>(run)->timings(), describe_step));
    return 0;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(runs) {
  emscripten::function("reserveList", reserve_list);
  emscripten::function("createRun", create_run);
  emscripten::function("setInput", set_input);
  emscripten::function("startRun", start_run);
  emscripten::function("advanceRun", advance_run);
  emscripten::function("carry", carry);
  emscripten::function("commitRun", commit_run);
  emscripten::function("describeOutput", describe_output);
  emscripten::function("describeSteps", describe_steps);
  emscripten::function("destroyRun", destroy<Run>);
}

}  // namespace siskin::bindings
