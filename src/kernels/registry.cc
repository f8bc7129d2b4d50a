#include "kernels/registry.h"

#include "kernels/elementwise/chain.h"
#include "kernels/float64/float64.h"

namespace siskin {
namespace {

void prepare_reshape(TaskBuilder& b) { b.task.view_offset = 0; }

void prepare_elementwise(TaskBuilder& b) {
  (Chain::can_hold(b.op(), b.output()) ? prepare_single_chain
                                       : kernels::prepare_generic_elementwise)(b);
}

template <auto kFloat32, auto kFloat64>
void by_width(TaskBuilder& b) {
  (b.input(0).dtype == DType::Float64 ? kFloat64 : kFloat32)(b);
}

}  // namespace

Kernel kernel_for(Op op) {
  using namespace kernels;
  // clang-format off
  switch (op) {
    case Op::Iota:          return {prepare_iota};
    case Op::Unary:
    case Op::Binary:
    case Op::Compare:       return {prepare_elementwise};
    case Op::Select:        return {prepare_select};
    case Op::Cast:          return {prepare_cast};
    case Op::Reshape:       return {prepare_reshape};
    case Op::Transpose:     return {prepare_transpose};
    case Op::Slice:         return {prepare_slice};
    case Op::Broadcast:     return {prepare_broadcast};
    case Op::Concat:        return {prepare_concat};
    case Op::Pad:           return {prepare_pad};
    case Op::Gather:        return {prepare_gather};
    case Op::NonZero:       return {prepare_non_zero};
    case Op::GatherND:      return {prepare_gather_nd};
    case Op::GatherElements: return {prepare_gather_elements};
    case Op::ScatterND:     return {prepare_scatter_nd};
    case Op::ScatterElements: return {prepare_scatter_elements};
    case Op::ArgReduce:     return {prepare_arg_reduce};
    case Op::TopK:          return {prepare_top_k};
    case Op::Unique:        return {prepare_unique};
    case Op::Nms:           return {prepare_nms};
    case Op::Cumulative:    return {prepare_cumulative};
    case Op::OverlapAdd:    return {prepare_overlap_add};
    case Op::Fft:           return {prepare_fft};
    case Op::Det:           return {prepare_det};
    case Op::Random:        return {prepare_random};
    case Op::Bitcast:       return {prepare_bitcast};
    case Op::Sample:        return {prepare_sample};
    case Op::RoiPool:       return {prepare_roi_pool};
    case Op::Reduce:        return {prepare_reduce};
    case Op::MatMul:        return {prepare_mat_mul, pack_mat_mul, true};
    case Op::Conv:          return {by_width<prepare_conv, float64::prepare_windows>, pack_conv, true};
    case Op::ConvTranspose: return {by_width<prepare_conv_transpose, float64::prepare_windows>, pack_conv_transpose, true};
    case Op::Pool:          return {by_width<prepare_pool, float64::prepare_windows>};
    case Op::Resize:        return {prepare_resize};
    case Op::Softmax:       return {by_width<prepare_softmax, float64::prepare_softmax>};
    case Op::Normalize:     return {by_width<prepare_normalize, float64::prepare_normalize>};
    case Op::Attention:     return {prepare_attention};
    case Op::WriteRows:     return {prepare_write_rows};
    case Op::Recurrent:     return {by_width<prepare_recurrent, float64::prepare_recurrent>, pack_recurrent};
    case Op::Find:          return {prepare_find, pack_find};
    case Op::TreeEnsemble:  return {prepare_tree_ensemble, pack_tree_ensemble};
    case Op::Quantize:      return {prepare_quantize};
    case Op::Dequantize:    return {prepare_dequantize};
    case Op::Lookup:        return {prepare_lookup};
    case Op::IntegerBinary: return {prepare_integer_binary};
    case Op::IntegerMatMul: return {prepare_integer_mat_mul, pack_integer_mat_mul, true};
    case Op::IntegerConv:   return {prepare_integer_conv, pack_integer_conv, true};
    case Op::BlockMatMul:   return {prepare_block_mat_mul, pack_block_mat_mul, true};
    case Op::Unsupported:
    case Op::Container:
    case Op::HostCall:
    case Op::Yield:
    case Op::Constant:
    case Op::DimValues:
    case Op::If:
    case Op::Loop:          break;
  }
  // clang-format on
  return {};
}

}  // namespace siskin
