#include "runtime/execute/loop.h"

#include <algorithm>

#include "base/error.h"
#include "graph/elements.h"
#include "kernels/simd_memory.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

/// What the shape rules tell of a body's results, given its arguments' shapes.
Types foreseen_results(const Region& body, std::span<const Argument> arguments) {
  std::unordered_map<const void*, Type> refined;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Value parameter = body.parameter(i);
    if (parameter.type().is_container()) continue;
    refined[parameter.identity()] = parameter.type().with_shape(to_shape(arguments[i].shape));
  }
  const auto type_of = [&](Value value) {
    const auto found = refined.find(value.identity());
    return found == refined.end() ? &value.type() : &found->second;
  };
  for (const Node* node = body.first(); node != &body.yield(); node = node->next()) {
    if (node->op() == Op::Constant) continue;
    std::vector<const Type*> inputs;
    for (const Value input : node->inputs()) inputs.push_back(input ? type_of(input) : nullptr);
    const std::optional<Types> results = try_infer(Call(node->attrs(), inputs, node->regions()));
    // A body that never runs need not fit its arguments.
    if (!results) break;
    for (size_t i = 0; i < results->size(); ++i)
      refined[node->output(i).identity()] = (*results)[i];
  }
  Types results;
  for (const Value result : body.results()) results.push_back(*type_of(result));
  return results;
}

/// The standard one calls `memcmp`, which goes byte by byte here.
bool are_equal(std::span<const int64_t> a, std::span<const int64_t> b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return x == y; });
}

}  // namespace

LoopExecution::LoopExecution(Routine& body, RunContext& context)
    : region_(body.region),
      context_(context),
      body_(body, context),
      carried_(region_.own_parameter_count() - 1),
      scanned_(region_.results().size() - region_.own_parameter_count()) {
  body_.arguments.resize(region_.parameter_count());
  body_.arguments[0] = {DType::Int64, {}, trip_number_.data()};
}

void LoopExecution::start(const Step& step, std::span<std::byte* const> addresses) {
  const Slots operands = step.inputs;
  outer_containers_ = context_.containers.size();
  trip_ = 0;
  in_trip_ = is_steady_ = false;
  most_trips_ = INT64_MAX;
  if (operands[0]) read_elements(operands[0]->type.dtype, addresses[0], 0, {&most_trips_, 1});
  goes_on_ = !operands[1] || *addresses[1] != std::byte{0};
  const auto set_shape = [](Ints& shape, const Shape& dims) {
    for (const Dim dim : dims) shape.push_back(dim.known() ? dim.value() : 0);
  };
  for (size_t i = 2; i < operands.size(); ++i) {
    Argument& argument = body_.arguments[i - 1];
    argument.dtype = operands[i]->type.dtype;
    argument.data = addresses[i];
    argument.shape.clear();
    set_shape(argument.shape, *operands[i]->type.shape);
  }
  // The initial values are the results after no trip, and must then outlive their place in the
  // arena.
  for (size_t i = 0; i < carried_.size(); ++i) carry(i, {addresses[2 + i], operands[2 + i]->bytes});
  // After no trip at all, a scanned value has the dimensions that are known without one.
  const bool stays_empty = !scanned_.empty() && (!goes_on_ || most_trips_ <= 0);
  const Types foreseen = stays_empty ? foreseen_results(region_, body_.arguments) : Types();
  for (size_t i = 0; i < scanned_.size(); ++i) {
    const size_t result = 1 + carried_.size() + i;
    const Type& type = stays_empty ? foreseen[result] : region_.results()[result].type();
    Scanned& scanned = scanned_[i];
    scanned.memory.reserve(0);
    scanned.stacked.dtype = type.dtype;
    scanned.stacked.data = scanned.memory.data();
    scanned.stacked.shape.assign(1, 0);
    if (type.shape) set_shape(scanned.stacked.shape, *type.shape);
  }
}

bool LoopExecution::advance() {
  while (in_trip_ || (goes_on_ && trip_ < most_trips_)) {
    if (!in_trip_) {
      if (context_.scheduler.should_pause()) return false;
      *trip_number_.as<int64_t>() = trip_;
      if (is_steady_) {
        body_.restart();
      } else {
        body_.start();
      }
      in_trip_ = true;
    }
    if (!body_.advance()) return false;
    finish_trip();
  }
  return true;
}

void LoopExecution::finish_trip() {
  const OutputView condition = body_.result(0);
  if (condition.bytes.size() != 1)
    run_failed("the condition has the shape {}", {to_string(condition.shape)});
  goes_on_ = condition.bytes[0] != std::byte{0};
  for (size_t i = 0; i < scanned_.size(); ++i)
    append(scanned_[i], body_.result(1 + carried_.size() + i));
  double copied = 0;
  is_steady_ = true;
  for (size_t i = 0; i < carried_.size(); ++i) {
    const OutputView value = body_.result(1 + i);
    carry(i, value.bytes);
    if (Ints& shape = body_.arguments[1 + i].shape; !are_equal(shape, value.shape)) {
      shape.assign(value.shape.begin(), value.shape.end());
      is_steady_ = false;
    }
    copied += static_cast<double>(value.bytes.size());
  }
  if (context_.containers.size() > outer_containers_) free_containers();
  constexpr double kTripNanoseconds = 200;
  context_.scheduler.spend(kTripNanoseconds + copied / 10);
  ++trip_;
  in_trip_ = false;
}

/// Of the containers that the loop has made, only the carried ones can still be reached.
void LoopExecution::free_containers() {
  Containers& all = context_.containers;
  std::vector<Items> kept(carried_.size());
  const auto is_container = [&](size_t i) {
    return region_.parameter(1 + i).type().is_container();
  };
  for (size_t i = 0; i < kept.size(); ++i) {
    if (is_container(i)) kept[i] = all.at(carried_[i].current.data());
  }
  all.truncate(outer_containers_);
  for (size_t i = 0; i < kept.size(); ++i) {
    if (is_container(i))
      *carried_[i].current.as<Containers::Handle>() = all.add(std::move(kept[i]));
  }
}

void LoopExecution::carry(size_t index, std::span<const std::byte> bytes) {
  Carried& carried = carried_[index];
  if (bytes.size() > carried.next.size()) carried.next.reserve(bytes.size() + bytes.size() / 4);
  simd::copy_bytes(carried.next.data(), bytes.data(), bytes.size());
  std::swap(carried.current, carried.next);
  body_.arguments[1 + index].data = carried.current.data();
}

void LoopExecution::append(Scanned& scanned, const OutputView& value) const {
  Ints& shape = scanned.stacked.shape;
  if (trip_ == 0) {
    shape.resize(1);
    shape.insert(shape.end(), value.shape.begin(), value.shape.end());
  } else if (!are_equal(std::span(shape).subspan(1), value.shape)) {
    run_failed("a scanned value changed its shape to {} on trip {}",
               {to_string(value.shape), trip_});
  }
  shape[0] = trip_ + 1;
  if (value.bytes.empty()) return;
  const size_t used = static_cast<size_t>(trip_) * value.bytes.size();
  // Growing by half keeps the copying linear in the number of trips.
  if (value.bytes.size() > scanned.memory.size() - used)
    scanned.memory.reserve(uint64_t{byte_size(value.dtype, shape)} + used / 2, used);
  simd::copy_bytes(scanned.memory.data() + used, value.bytes.data(), value.bytes.size());
  scanned.stacked.data = scanned.memory.data();
}

const Argument& LoopExecution::result(size_t index) const {
  return index < carried_.size() ? body_.arguments[1 + index]
                                 : scanned_[index - carried_.size()].stacked;
}

}  // namespace siskin
