#include "operators/chosen_ports.h"

#include <algorithm>

#include "base/error.h"

namespace siskin {
namespace {

constexpr size_t kMostNamesListed = 50;

[[noreturn]] void refuse_name(const char* what, const std::string& name,
                              const std::vector<std::string>& valid) {
  std::string list;
  for (size_t i = 0; i < std::min(valid.size(), kMostNamesListed); ++i) {
    list += format("{}\"{}\"", {i > 0 ? ", " : "", valid[i]});
  }
  fail(ErrorCode::InvalidInput, "the model has no {} \"{}\". It has {}{}.",
       {what, name, valid.empty() ? "none" : list,
        valid.size() > kMostNamesListed ? " and more" : ""});
}

SourceId find_value(const SourceGraph& source, const std::string& name) {
  for (SourceId id = 0; id < source.values.size(); ++id) {
    if (source.values[id].declared.name == name) return id;
  }
  // The file's own outputs come first, because the list may be cut short.
  std::vector<std::string> valid;
  std::vector<bool> listed(source.values.size());
  for (const SourceId id : source.outputs) {
    valid.push_back(source.values[id].declared.name);
    listed[id] = true;
  }
  for (SourceId id = 0; id < source.values.size(); ++id) {
    if (!listed[id] && source.values[id].producer != kNoId)
      valid.push_back(source.values[id].declared.name);
  }
  refuse_name("output or inner value", name, valid);
}

/// Says whether any of the ports has a dimension of that name.
bool fix_dim(std::vector<Port>& ports, const std::string& name, int64_t size) {
  bool found = false;
  for (Port& port : ports) {
    if (!port.shape || name.empty()) continue;
    for (PortDim& dim : *port.shape) {
      if (dim.name != name) continue;
      dim = {size, ""};
      found = true;
    }
  }
  return found;
}

std::vector<std::string> dim_names(const std::vector<Port>& inputs) {
  std::vector<std::string> names;
  for (const Port& input : inputs) {
    if (!input.shape) continue;
    for (const PortDim& dim : *input.shape) {
      const bool is_new =
          names.size() <= kMostNamesListed && !std::ranges::contains(names, dim.name);
      if (is_new && !dim.name.empty()) names.push_back(dim.name);
    }
  }
  return names;
}

}  // namespace

SourceIds choose_results(const SourceGraph& source, const std::vector<std::string>& names) {
  SourceIds results;
  std::vector<bool> chosen(source.values.size());
  for (size_t i = 0; i < (names.empty() ? source.outputs.size() : names.size()); ++i) {
    const SourceId id = names.empty() ? source.outputs[i] : find_value(source, names[i]);
    if (!chosen[id]) results.push_back(id);
    chosen[id] = true;
  }
  if (results.empty()) invalid_model("the model has no outputs");
  return results;
}

void fix_dims(Graph& graph, std::span<const std::pair<std::string, int64_t>> sizes) {
  const std::vector<std::string> names = dim_names(graph.inputs);
  for (const auto& [name, size] : sizes) {
    if (size < 0) fail(ErrorCode::InvalidInput, "the dimension \"{}\" cannot be {}", {name, size});
    if (!fix_dim(graph.inputs, name, size)) refuse_name("input dimension", name, names);
    fix_dim(graph.outputs, name, size);
  }
}

void keep_outputs(Graph& graph, const std::vector<std::string>& names) {
  const std::vector<Port> all = std::exchange(graph.outputs, {});
  const Values& made = graph.body->results();
  std::vector<std::string> valid;
  valid.reserve(all.size());
  for (const Port& port : all) valid.push_back(port.name);
  Values kept;
  for (const std::string& name : names) {
    const auto place = static_cast<size_t>(std::ranges::find(valid, name) - valid.begin());
    if (place == all.size()) refuse_name("output", name, valid);
    graph.outputs.push_back(all[place]);
    kept.push_back(made[place]);
  }
  for (size_t i = all.size(); i < made.size(); ++i) kept.push_back(made[i]);
  graph.body->yield().set_inputs(kept);
}

}  // namespace siskin
