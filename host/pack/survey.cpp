#include "pack/survey.hpp"

namespace belfry {
namespace {

thread_local Survey* current = nullptr;

}  // namespace

Survey::Survey() { current = this; }

Survey::~Survey() { current = nullptr; }

void Survey::opened(const char* table, const Node& node) {
  if (current == nullptr) return;
  current->tables_[table];
  const auto holder = current->holders_.find(&node);
  if (holder == current->holders_.end()) return;
  auto& [key, holds] = holder->second;
  key->table = table;
  key->holds = holds;
}

// A child that is asked for in its turn is claimed again, by its own table.
void Survey::asked(const char* table, const char* key, const Node* found) {
  if (current == nullptr) return;
  Key* asked = current->last_ = &current->tables_[table][key];
  asked->spec.name = key;
  if (found == nullptr) return;
  current->holders_[found] = {asked, Holds::one_or_list};
  for (const Node& child : found->children)
    current->holders_[&child] = {asked, found->value.is_list() ? Holds::list : Holds::by_name};
}

void Survey::conformed(const Node& node, const Options& options) {
  if (current == nullptr) return;
  const auto holder = current->holders_.find(&node);
  if (holder == current->holders_.end()) return;
  OptionSpec& spec = holder->second.first->spec;
  spec.type = BELFRY_TYPE_TABLE;
  spec.members = options;
}

OptionSpec* Survey::last_asked() { return current != nullptr ? &current->last_->spec : nullptr; }

}  // namespace belfry
