#include "optimize/constants.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "optimize/quantization.h"

namespace siskin {
namespace {

/// A result may be this much larger than its operands, as weights are after a cast. Anything
/// larger, such as a big tensor of zeros, is cheaper to make in each run than to keep.
constexpr double kMostGrowth = 4;
constexpr double kSmallBytes = 64 * 1024;
/// A causal mask for 512 tokens.
constexpr double kSmallMaskBytes = 512 * 512;
constexpr double kSpareBytes = 64 * 1024 * 1024;
constexpr double kSpareNanoseconds = 1e9;
constexpr double kNanosecondsPerByte = 100;

double bytes_of(const Type& type) {
  double bytes = static_cast<double>(bits_of(type.dtype)) / 8;
  for (const Dim dim : *type.shape) bytes *= static_cast<double>(dim.value());
  return bytes;
}

}  // namespace

ConstantFolder::ConstantFolder(const Region& region, Evaluator& evaluator)
    : evaluator_(evaluator), growth_left_(kSpareBytes), nanoseconds_left_(kSpareNanoseconds) {
  // Constants share their memory, as those of a function do between its calls.
  std::unordered_map<const void*, size_t> uses;
  visit_nodes(region, [&](const Node& node) {
    if (node.op() != Op::Constant || uses[node.output().type().data.get()]++ > 0) return;
    const double bytes = bytes_of(node.output().type());
    growth_left_ += kMostGrowth * bytes;
    nanoseconds_left_ += kNanosecondsPerByte * bytes;
  });
}

bool ConstantFolder::can_afford(const Node& node, const Types& results) {
  double read = 0;
  double freed = 0;
  for (const Value input : node.inputs()) {
    if (!input) continue;
    if (!input.is_constant()) return false;
    read += bytes_of(input.type());
    if (input.has_one_use() && input.type().data.use_count() == 1) freed += bytes_of(input.type());
  }
  double written = 0;
  for (const Type& type : results) {
    if (!type.sizes()) return false;
    written += bytes_of(type);
  }
  const double small = node.op() == Op::Compare ? kSmallMaskBytes : kSmallBytes;
  if (written > std::max(small, kMostGrowth * read) || written - freed > growth_left_) return false;
  growth_left_ -= written - freed;
  return true;
}

std::optional<Values> ConstantFolder::fold(Builder& b, const Node& node, const Call& call,
                                           const Types& results, Deadline deadline) {
  if (keeps_bytes && node.op() == Op::Dequantize && patterns::dequantized(node.output()) &&
      (results[0].count() != 1 || node.output().rank() > 1))
    return Values();
  std::optional<std::vector<Tensor>> tensors;
  if (results.size() == 1 && results[0].ints()) {
    tensors = {*results[0].constant()};
  } else {
    try {
      if (std::exchange(is_paused_, false) ||
          (can_afford(node, results) && evaluator_.start(call, results, nanoseconds_left_))) {
        tensors = evaluator_.advance(deadline);
        is_paused_ = !tensors;
        if (is_paused_) return std::nullopt;
      }
    } catch (const Error& error) {
      // Such as a division by zero, which is a fault only if a run gets there.
      if (error.code == ErrorCode::OutOfMemory) throw;
    }
  }
  Values constants;
  for (size_t i = 0; tensors && i < results.size(); ++i) {
    Type type((*tensors)[i]);
    type.quantization = results[i].quantization;
    constants.push_back(b.constant(std::move(type)));
  }
  return constants;
}

}  // namespace siskin
