#include <emscripten/bind.h>

#include "conversions.h"
#include "errors.h"
#include "files.h"
#include "models.h"
#include "runtime/probe.h"

namespace siskin::bindings {
namespace {

using emscripten::val;

double probe_file(const val& request, const val& into) {
  return guarded([&] {
    const Graph graph = probe(*file_of(request));
    val(into).set("inputs", to_array(graph.inputs, describe_port));
    val(into).set("outputs", to_array(graph.outputs, describe_port));
    return 0;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(probing) { emscripten::function("probe", probe_file); }

}  // namespace siskin::bindings
