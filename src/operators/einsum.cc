#include "operators/einsum.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/error.h"
#include "base/limits.h"
#include "operators/formulas.h"

namespace siskin {
namespace {

/// A label for each axis: its letter, or for an ellipsis's axes …, 2, 1, which sort before letters.
using Labels = std::string;
/// How often each label occurs.
using Counts = std::array<uint32_t, 128>;

struct Term {
  Value value;
  Labels labels;
};

bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

Labels labels_of(std::string_view text, size_t ellipsis_rank) {
  Labels labels;
  for (size_t at = 0; at < text.size(); ++at) {
    if (at == text.find("...")) {
      for (size_t i = ellipsis_rank; i > 0; --i) labels += static_cast<char>(i);
      at += 2;
    } else if (is_letter(text[at]) && labels.size() < kMaxRank) {
      labels += text[at];
    } else {
      invalid_model("the term \"{}\" is malformed", {text});
    }
  }
  return labels;
}

/// Takes the diagonal wherever a label is repeated.
Term without_repeats(Builder& b, Term term) {
  for (size_t axis = term.labels.size(); axis-- > 0;) {
    const size_t first = term.labels.find(term.labels[axis]);
    if (first == axis) continue;
    const Value x = term.value;
    const auto later = static_cast<int64_t>(axis);
    const Value on_diagonal =
        b.equal(coordinates(b, x, static_cast<int64_t>(first)), coordinates(b, x, later));
    term.value =
        b.reduce(ReduceKind::Sum, b.select(on_diagonal, x, b.scalar(0, x.dtype())), {later}, false);
    term.labels.erase(axis, 1);
  }
  return term;
}

Term term_of(Builder& b, std::string_view text, Value operand) {
  const size_t letters = labels_of(text, 0).size();
  if (text.contains('.') && !operand.rank()) unsupported("Einsum with an ellipsis of unknown rank");
  const size_t rank = operand.rank().value_or(letters);
  const Labels labels = labels_of(text, std::max(rank, letters) - letters);
  if (labels.size() != rank)
    invalid_model("the term \"{}\" does not fit {}", {text, to_string(operand.type())});
  return without_repeats(b, {operand, labels});
}

/// Puts the axes in the order of `wanted`, and sums over the others.
Value arrange(Builder& b, Term term, const Labels& wanted) {
  Ints summed;
  for (size_t axis = term.labels.size(); axis-- > 0;) {
    if (wanted.contains(term.labels[axis])) continue;
    summed.push_back(static_cast<int64_t>(axis));
    term.labels.erase(axis, 1);
  }
  if (term.labels.size() != wanted.size())
    invalid_model("the result has a label twice, or one of its own");
  Ints order;
  for (const char label : wanted) order.push_back(static_cast<int64_t>(term.labels.find(label)));
  return b.transpose(
      summed.empty() ? term.value : b.reduce(ReduceKind::Sum, term.value, summed, false), order);
}

/// Multiplies two terms, and keeps the axes whose labels are still `needed`.
Term contract(Builder& b, const Term& left, const Term& right, const Counts& needed) {
  Labels batch;
  Labels rows;
  Labels depth;
  Labels columns;
  const auto is_needed = [&](char label) { return needed[static_cast<size_t>(label)] > 0; };
  for (const char label : left.labels) {
    if (right.labels.contains(label)) {
      (is_needed(label) ? batch : depth) += label;
    } else if (is_needed(label)) {
      rows += label;
    }
  }
  for (const char label : right.labels) {
    if (is_needed(label) && !left.labels.contains(label)) columns += label;
  }
  const int64_t batch_rank = std::ssize(batch);
  const auto as_matrices = [&](Value x, int64_t row_rank) {
    const Value height = product_of(b, dims_of(b, x, batch_rank, batch_rank + row_rank));
    const Value width = product_of(b, dims_of(b, x, batch_rank + row_rank));
    return b.reshape(x, b.concat({dims_of(b, x, 0, batch_rank), height, width}, 0));
  };
  const Value x = arrange(b, left, batch + rows + depth);
  const Value y = arrange(b, right, batch + depth + columns);
  const Value product =
      b.mat_mul(as_matrices(x, std::ssize(rows)), as_matrices(y, std::ssize(depth)));
  const Values shape{dims_of(b, product, 0, batch_rank),
                     dims_of(b, x, batch_rank, batch_rank + std::ssize(rows)),
                     dims_of(b, y, batch_rank + std::ssize(depth))};
  return {b.reshape(product, b.concat(shape, 0)), batch + rows + columns};
}

/// Without an arrow, the result has the ellipsis, then the letters that occur once, in order.
std::string implicit_result(std::string_view terms) {
  std::string result = "...";
  for (char c = 'A'; c <= 'z'; ++c) {
    if (is_letter(c) && std::ranges::count(terms, c) == 1) result += c;
  }
  return result;
}

}  // namespace

Value einsum(Builder& b, std::string_view equation, const Values& operands) {
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view rest = std::string_view(text).substr(0, arrow);
  if (std::ranges::count(rest, ',') + 1 != std::ssize(operands)) {
    invalid_model("the equation \"{}\" does not fit {} operands", {equation, operands.size()});
  }
  std::vector<Term> terms;
  Counts needed{};
  for (const Value operand : operands) {
    const std::string_view own = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(own.size() + 1, rest.size()));
    terms.push_back(term_of(b, own, operand));
    for (const char label : terms.back().labels) ++needed[static_cast<size_t>(label)];
  }
  size_t ellipsis_rank = 0;
  while (needed[ellipsis_rank + 1] > 0) ++ellipsis_rank;
  const Labels wanted = labels_of(
      arrow == std::string::npos ? implicit_result(text) : text.substr(arrow + 2), ellipsis_rank);
  for (const char label : wanted) ++needed[static_cast<size_t>(label)];

  Term result;
  for (const Term& term : terms) {
    for (const char label : term.labels) --needed[static_cast<size_t>(label)];
    result = result.value ? contract(b, result, term, needed) : term;
  }
  return arrange(b, result, wanted);
}

}  // namespace siskin
