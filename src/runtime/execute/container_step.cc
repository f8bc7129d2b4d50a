#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "graph/axes.h"
#include "runtime/execute/owning_step.h"
#include "runtime/routine.h"

namespace siskin {
namespace {

using Kind = op::Container::Kind;

/// Each item costs memory of its own, however few elements it has.
constexpr int64_t kMaxParts = 1'000'000;

Tensor scalar_of(DType dtype, size_t number) {
  const auto element = static_cast<int64_t>(number);
  return Tensor::from_ints(dtype, {}, {&element, 1});
}

/// Copies between a row-major tensor and its parts along an axis, in either direction.
void copy_parts(std::byte* whole, std::span<const int64_t> outer, std::span<const Tensor> parts,
                bool to_parts) {
  const auto rows = static_cast<size_t>(checked_product(outer));
  if (rows == 0) return;
  size_t stride = 0;
  for (const Tensor& part : parts) stride += part.bytes().size() / rows;
  for (const Tensor& part : parts) {
    const size_t width = part.bytes().size() / rows;
    for (size_t row = 0; width > 0 && row < rows; ++row) {
      std::byte* const here = whole + row * stride;
      std::byte* const there = part.buffer->data() + row * width;
      std::memcpy(to_parts ? there : here, to_parts ? here : there, width);
    }
    whole += width;
  }
}

Tensor concatenate(std::span<const Tensor> parts, int64_t given_axis, bool adds_axis) {
  if (parts.empty()) run_failed("the sequence is empty");
  Ints shape = parts[0].shape;
  const size_t axis = resolve_axis(given_axis, shape.size() + (adds_axis ? 1 : 0));
  int64_t total = 0;
  for (const Tensor& part : parts) {
    if (!adds_axis && part.shape.size() == shape.size()) shape[axis] = part.shape[axis];
    if (part.shape != shape || part.dtype != parts[0].dtype) {
      run_failed("it cannot join {} and {}", {to_string(parts[0].shape), to_string(part.shape)});
    }
    total += adds_axis ? 1 : shape[axis];
  }
  if (adds_axis) shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), 0);
  shape[axis] = total;
  Tensor whole = Tensor::allocate(parts[0].dtype, shape);
  copy_parts(whole.buffer->data(), std::span(shape).first(axis), parts, false);
  return whole;
}

class ContainerStep final : public TensorStep {
 public:
  using TensorStep::TensorStep;

  bool advance() override {
    if (context_.scheduler.should_pause()) return false;
    try {
      give(compute(step_->instruction->node->attrs<op::Container>()));
    } catch (Error& error) {
      // Such as an axis that these items do not have.
      if (error.code == ErrorCode::InvalidModel) error.code = ErrorCode::RunFailed;
      throw;
    }
    return true;
  }

 private:
  [[nodiscard]] const Items& source() const { return context_.containers.at(addresses_[0]); }

  Tensor handle_of(Items items) {
    return scalar_of(DType::UInt32, context_.containers.add(std::move(items)));
  }

  /// `spare` is 1 where the place after the last item counts. The default is the last place.
  [[nodiscard]] size_t position(size_t operand, int64_t spare) const {
    const int64_t length = std::ssize(source().tensors());
    const int64_t given = has(operand) ? copy_of(operand).to_ints()[0] : length + spare - 1;
    if (given < -length || given >= length + spare) {
      run_failed("the position {} is out of range for a sequence of {}", {given, length});
    }
    return static_cast<size_t>(given < 0 ? given + length : given);
  }

  Items edit(bool inserts) {
    const size_t place = position(inserts ? 2 : 1, inserts ? 1 : 0);
    Items items = source();
    if (!inserts && place + 1 == items.length) return {items.storage, place};
    if (place != items.storage->size()) {
      items = Items::of({items.tensors().begin(), items.tensors().end()});
      context_.scheduler.spend(50.0 * static_cast<double>(items.length));
    }
    std::vector<Tensor>& all = *items.storage;
    if (inserts) {
      all.push_back(copy_of(1));
      for (size_t i = all.size() - 1; i > place; --i) std::swap(all[i], all[i - 1]);
    } else {
      all.erase(all.begin() + static_cast<ptrdiff_t>(place));
    }
    return {items.storage, all.size()};
  }

  [[nodiscard]] Ints part_lengths(int64_t total) const {
    Ints lengths = has(1) ? copy_of(1).to_ints() : Ints{1};
    if (!has(1) || step_->inputs[1]->type.has_rank(0)) {
      const int64_t each = lengths[0];
      if (each < 1) run_failed("a part cannot have the length {}", {each});
      lengths.clear();
      for (int64_t left = total; left > 0 && std::ssize(lengths) <= kMaxParts; left -= each) {
        lengths.push_back(std::min(left, each));
      }
    }
    if (std::ssize(lengths) > kMaxParts) {
      fail(ErrorCode::LimitExceeded, "it would make more than {} parts", {kMaxParts});
    }
    int64_t left = total;
    for (const int64_t length : lengths) left = length < 0 || left < 0 ? -1 : left - length;
    if (left != 0) run_failed("its parts do not add up to {}", {total});
    return lengths;
  }

  [[nodiscard]] Items split(int64_t given_axis, bool drops_axis) const {
    const Type& x = step_->inputs[0]->type;
    Ints shape = *x.sizes();
    const size_t axis = resolve_axis(given_axis, shape.size());
    std::vector<Tensor> parts;
    for (const int64_t length : part_lengths(shape[axis])) {
      shape[axis] = length;
      parts.push_back(Tensor::allocate(x.dtype, shape));
      Ints& kept = parts.back().shape;
      if (drops_axis && length == 1) kept.erase(kept.begin() + static_cast<ptrdiff_t>(axis));
    }
    copy_parts(addresses_[0], std::span(shape).first(axis), parts, true);
    context_.scheduler.spend(static_cast<double>(step_->inputs[0]->bytes));
    return Items::of(std::move(parts));
  }

  [[nodiscard]] Tensor item(size_t index) const {
    if (index >= source().tensors().size()) run_failed("it has no item {}", {index});
    return source().tensors()[index];
  }

  Tensor compute(const op::Container& attrs) {
    switch (attrs.kind) {
      case Kind::Some:
        if (step_->inputs[0]->type.is_container()) return handle_of(source());
        [[fallthrough]];
      case Kind::Sequence:
      case Kind::Map: {
        std::vector<Tensor> tensors;
        for (size_t i = 0; has(i); ++i) tensors.push_back(copy_of(i));
        return handle_of(Items::of(std::move(tensors)));
      }
      case Kind::None:
        return handle_of({});
      case Kind::Split:
        return handle_of(split(attrs.axis, attrs.flag));
      case Kind::Insert:
      case Kind::Erase:
        return handle_of(edit(attrs.kind == Kind::Insert));
      case Kind::At:
        return item(position(1, 0));
      case Kind::Length:
        return scalar_of(DType::Int64, source().tensors().size());
      case Kind::Concat: {
        Tensor whole = concatenate(source().tensors(), attrs.axis, attrs.flag);
        context_.scheduler.spend(static_cast<double>(whole.bytes().size()));
        return whole;
      }
      case Kind::HasElement:
        return scalar_of(DType::Bool, source().storage ? 1 : 0);
      case Kind::Unwrap:
        if (!step_->outputs[0]->type.is_container()) return item(0);
        return handle_of({source().storage, source().tensors().size()});
      case Kind::Keys:
        if (item(0).count() == 0) return Tensor::allocate(attrs.dtype, {0});
        if (item(0).dtype == attrs.dtype) return item(0);
        run_failed("the map's keys must be {}", {name_of(attrs.dtype)});
      case Kind::Values:
        break;
    }
    return item(1);
  }
};

}  // namespace

std::unique_ptr<OwningStep> container_step(RunContext& context) {
  return std::unique_ptr<OwningStep>(new ContainerStep(context));
}

}  // namespace siskin
