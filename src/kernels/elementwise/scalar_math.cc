#include "kernels/elementwise/scalar_math.h"

#include <cmath>
#include <numbers>

namespace siskin {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// NaN passes.
double clamp(double x, double low, double high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

}  // namespace

[[clang::minsize]] double evaluate_unary(const op::Unary& unary, double x) {
  using enum UnaryKind;
  const double alpha = unary.alpha;
  const double beta = unary.beta;
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  // clang-format off
  switch (unary.kind) {
    case Abs:             return std::abs(x);
    case Neg:             return -x;
    case Sign:            return x > 0 ? 1 : x < 0 ? -1 : x;
    case Not:             return x == 0 ? 1 : 0;
    case Sqrt:            return std::sqrt(x);
    case Reciprocal:      return 1 / x;
    case Ceil:            return std::ceil(x);
    case Floor:           return std::floor(x);
    case Round:           return std::nearbyint(x);
    case Exp:             return std::exp(x);
    case Log:             return std::log(x);
    case Sin:             return std::sin(x);
    case Cos:             return std::cos(x);
    case Tan:             return std::tan(x);
    case Asin:            return std::asin(x);
    case Acos:            return std::acos(x);
    case Atan:            return std::atan(x);
    case Sinh:            return std::sinh(x);
    case Cosh:            return std::cosh(x);
    case Tanh:            return std::tanh(x);
    case Asinh:           return std::asinh(x);
    case Acosh:           return std::acosh(x);
    case Atanh:           return std::atanh(x);
    case Erf:             return std::erf(x);
    case Sigmoid:         return sigmoid(x);
    case Softplus:        return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x)));
    case Softsign:        return x / (1 + std::abs(x));
    case Gelu:            return 0.5 * x * (1 + std::erf(x / std::numbers::sqrt2));
    case GeluTanh:        return x * sigmoid(2 * kRootOfTwoOverPi * (x + 0.044715 * x * x * x));
    case Swish:           return x * sigmoid(alpha * x);
    case Clamp:           return clamp(x, alpha, beta);
    case Affine:          return alpha * x + beta;
    case HardSigmoid:     return clamp(alpha * x + beta, 0, 1);
    case HardSwish:       return x * clamp(alpha * x + beta, 0, 1);
    case LeakyRelu:       return x < 0 ? alpha * x : x;
    case Elu:             return x < 0 ? alpha * std::expm1(x) : x;
    case ThresholdedRelu: return x > alpha ? x : 0;
    case ScaledTanh:      return alpha * std::tanh(beta * x);
  }
  // clang-format on
  return NAN;
}

[[clang::minsize]] double evaluate_binary(BinaryKind kind, double a, double b) {
  using enum BinaryKind;
  // clang-format off
  switch (kind) {
    case Add:   return a + b;
    case Sub:   return a - b;
    case Mul:   return a * b;
    case Div:   return a / b;
    case Min:   return a < b || std::isnan(a) ? a : b;
    case Max:   return a > b || std::isnan(a) ? a : b;
    case PRelu: return a < 0 ? a * b : a;
    case Pow:   return std::pow(a, b);
    case Rem:   return std::fmod(a, b);
    case Mod: {
      const double rest = std::fmod(a, b);
      if (rest == 0) return std::copysign(0.0, b);
      return (rest < 0) != (b < 0) ? rest + b : rest;
    }
    default:    return NAN;
  }
  // clang-format on
}

}  // namespace siskin
