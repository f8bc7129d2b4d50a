#pragma once

#include <cassert>
#include <memory>
#include <string>

#include "graph/ops.h"

namespace siskin {

template <class T>
concept Primitive = requires { T::kOp; };

/// Any primitive with its attributes. Copies share them.
class Attrs {
 public:
  template <Primitive T>
  Attrs(T attrs)  // NOLINT(google-explicit-constructor)
      : op_(T::kOp),
        visit_([](void* erased, FieldVisitor visit) { static_cast<T*>(erased)->fields(visit); }) {
    if constexpr (!std::is_empty_v<T>) storage_ = std::make_shared<T>(std::move(attrs));
  }

  [[nodiscard]] Op op() const { return op_; }

  template <Primitive T>
  [[nodiscard]] const T& as() const {
    static_assert(!std::is_empty_v<T>, "this primitive has no attributes");
    assert(op_ == T::kOp);
    return *static_cast<const T*>(storage_.get());
  }

  void visit(FieldVisitor visitor) const {
    if (storage_) visit_(storage_.get(), visitor);
  }

 private:
  Op op_;
  void (*visit_)(void*, FieldVisitor);
  std::shared_ptr<void> storage_;
};

}  // namespace siskin
