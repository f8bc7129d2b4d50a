#include "optimize/sweep.h"

#include "base/error.h"
#include "optimize/regions.h"

namespace siskin {

Sweep::Sweep(Region& region, Pass pass, ConstantFolder& folder)
    : pass_(pass), folder_(folder), cursors_{{region.first()}} {}

bool Sweep::advance(Deadline deadline) {
  while (!cursors_.empty()) {
    Node& node = *cursors_.back().node;
    const bool is_trivial = node.op() == Op::Constant;
    visit(node, deadline);
    if (!is_trivial && deadline.passed()) break;
  }
  return cursors_.empty();
}

void Sweep::visit(Node& node, Deadline deadline) {
  if (node.op() == Op::Yield) {
    erase_unused(node.owner());
    return cursors_.pop_back();
  }
  Node* const before = node.previous();
  if (!node.is_used()) return replace(node, {}, before);
  if (const std::optional<Values> taken = inline_decided_branch(node))
    return replace(node, *taken, before);
  if (const size_t region = cursors_.back().regions_done++; region < node.regions().size()) {
    update_captures(node, region);
    return cursors_.push_back({node.regions()[region]->first()});
  }
  cursors_.back() = {node.next()};
  if (node.op() == Op::Constant) return;
  drop_unused_captures(node);
  const std::optional<Values> replacement = rewrite(node, deadline);
  if (!replacement) {
    cursors_.back() = {&node};
  } else if (!replacement->empty()) {
    replace(node, *replacement, before);
  }
}

std::optional<Values> Sweep::rewrite(Node& node, Deadline deadline) {
  const std::vector<const Type*> types = types_of(node.inputs());
  const Call call(node.attrs(), types, node.regions());
  Types results;
  try {
    results = infer(call);
  } catch (const Error& error) {
    if (cursors_.size() == 1) fail(error.code, "{}: {}", {describe(node), error.message});
    node.is_faulty = true;
    return Values();
  }
  for (size_t i = 0; i < results.size(); ++i) node.output(i).set_type(results[i]);

  Builder b(node);
  std::optional<Values> constants = folder_.fold(b, node, call, results, deadline);
  if (!constants || !constants->empty()) return constants;
  for (const Rule& rule : pass_) {
    if (rule.op != node.op()) continue;
    try {
      if (const Value replacement = rule.rewrite(b, node)) return Values{replacement};
    } catch (const Error& error) {
      // A rewrite may pass a limit that the node does not. What it had built is left without a use.
      if (error.code == ErrorCode::OutOfMemory) throw;
    }
  }
  return Values();
}

void Sweep::replace(Node& node, const Values& replacement, Node* before) {
  for (size_t i = 0; i < replacement.size(); ++i) node.output(i).move_uses_to(replacement[i]);
  Node*& cursor = cursors_.back().node;
  cursors_.back() = {before ? before->next() : node.owner().first()};
  const Node* const after = node.next();
  const bool is_rewrite = node.regions().empty();

  // Erasing at once keeps the use counts true, and frees weights as they are folded.
  Sources erased;
  std::vector<Node*> unused{&node};
  while (!unused.empty()) {
    Node& dead = *unused.back();
    unused.pop_back();
    // A transpose that lowering inserted would lend its operator's name to all that it passes.
    if (dead.op() != Op::Transpose) erased.merge(dead.sources);
    for (size_t i = 0; i < dead.inputs().size(); ++i) {
      Node* producer = dead.input(i) ? dead.input(i).producer() : nullptr;
      dead.set_input(i, Value());
      if (producer && !producer->is_used()) unused.push_back(producer);
    }
    if (cursor == &dead) cursor = dead.next();
    dead.owner().erase(dead);
  }
  for (Node* made = cursor; is_rewrite && made != after; made = made->next()) {
    if (made->op() != Op::Constant) made->sources.merge(erased);
  }
}

void Sweep::erase_unused(Region& region) {
  for (Node* node = region.yield().previous(); node;) {
    Node& visited = *std::exchange(node, node->previous());
    if (!visited.is_used()) region.erase(visited);
  }
}

}  // namespace siskin
