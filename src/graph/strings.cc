#include "graph/strings.h"

#include <unordered_map>
#include <utility>

#include "base/error.h"

namespace siskin {
namespace {

struct Table {
  struct Entry {
    const std::string* text = nullptr;
    /// The number of holds, or for a free entry the next free one.
    uint32_t link = 0;
  };

  std::string empty;
  std::unordered_map<std::string, uint32_t> ids;
  std::vector<Entry> entries{{&empty}};
  uint32_t first_free = 0;
};

Table& table() {
  static Table& instance = *new Table;
  return instance;
}

StringLease* current_lease = nullptr;

}  // namespace

uint32_t StringLease::intern(const std::string& text) {
  if (text.empty()) return 0;
  Table& all = table();
  // What can run out of memory comes before any change that would have to be undone.
  if (all.first_free == 0) {
    all.entries.emplace_back();
    all.first_free = static_cast<uint32_t>(all.entries.size() - 1);
  }
  ids_.push_back(0);
  auto& [key, id] = *all.ids.try_emplace(text).first;
  if (id == 0) {
    id = all.first_free;
    all.first_free = std::exchange(all.entries[id], {&key}).link;
  }
  ++all.entries[id].link;
  return ids_.back() = id;
}

void StringLease::clear() {
  for (const uint32_t id : ids_) {
    Table& all = table();
    Table::Entry& entry = all.entries[id];
    if (id == 0 || --entry.link > 0) continue;
    all.ids.erase(all.ids.find(*entry.text));
    entry = {nullptr, std::exchange(all.first_free, id)};
  }
  ids_.clear();
}

StringLease::Scope::Scope(StringLease& lease) : enclosing_(std::exchange(current_lease, &lease)) {}

StringLease::Scope::~Scope() { current_lease = enclosing_; }

const std::string& text_of(uint32_t id) {
  const std::vector<Table::Entry>& entries = table().entries;
  if (id >= entries.size() || !entries[id].text) run_failed("a string has no text");
  return *entries[id].text;
}

Tensor string_tensor(Ints shape, std::span<const std::string> texts) {
  if (!current_lease) unsupported("the type string");
  if (checked_product(shape) != std::ssize(texts))
    invalid_model("a tensor's strings do not fill its shape");
  Tensor tensor = Tensor::allocate(DType::String, std::move(shape));
  auto* id = tensor.buffer->as<uint32_t>();
  for (const std::string& text : texts) *id++ = current_lease->intern(text);
  return tensor;
}

}  // namespace siskin
