/** The backend tests that a correct engine need not pass. */
export const EXCLUDED = new Set([
  // The expected values are numpy's own random stream.
  'test_bernoulli',
  'test_bernoulli_double',
  'test_bernoulli_double_expanded',
  'test_bernoulli_expanded',
  'test_bernoulli_seed',
  'test_bernoulli_seed_expanded',
  'test_training_dropout',
  'test_training_dropout_default',
  'test_training_dropout_default_mask',
  'test_training_dropout_mask',
  // The expected int8 values wrap where they must saturate (onnx pull request 7868).
  'test_qlinearmatmul_2D_int8_float16',
  'test_qlinearmatmul_2D_int8_float32',
  'test_qlinearmatmul_3D_int8_float16',
  'test_qlinearmatmul_3D_int8_float32',
  // The expected values hold rounding noise above the tolerance, where the exact answer is 0.
  'test_dft_inverse',
  'test_dft_inverse_opset19',
  // ONNX's own reference implementation misses the expected values by 0.6%.
  'test_adam_multiple',
  // Attention's softcap order and qk_matmul_output_mode changed after 1.21
  // (onnx pull requests 7867 and 7913).
  'test_attention_3d_with_past_and_present_qk_matmul_bias',
  'test_attention_3d_with_past_and_present_qk_matmul_softcap',
  'test_attention_4d_with_past_and_present_qk_matmul_bias',
  'test_attention_4d_with_past_and_present_qk_matmul_bias_3d_mask',
  'test_attention_4d_with_past_and_present_qk_matmul_bias_3d_mask_causal',
  'test_attention_4d_with_past_and_present_qk_matmul_bias_4d_mask',
  'test_attention_4d_with_past_and_present_qk_matmul_bias_4d_mask_causal',
  'test_attention_4d_with_qk_matmul_bias',
  'test_attention_4d_with_qk_matmul_softcap',
  // ONNX Runtime, native and web, reads the specification the other way.
  'test_maxunpool_export_with_output_shape',
  'test_resize_downsample_scales_cubic_align_corners',
  'test_resize_downsample_scales_linear_align_corners',
]);
