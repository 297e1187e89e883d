#include "engine/base/ledger.hpp"

namespace belfry {

Durable::Durable(Ledger& ledger) : ledger_(ledger), id_(ledger.next_id()) {}

Durable::~Durable() {
  delist();
  if (stored_) ledger_.erased_.push_back(id_);
}

void Durable::adopt(const Record& record) {
  if (stored_) ledger_.erased_.push_back(id_);
  id_ = record.id;
  stored_ = true;
}

void Durable::enlist(List list) {
  if (list_ >= list) return;
  delist();
  auto& members = ledger_.lists_.at(list);
  list_ = list;
  place_ = static_cast<uint32_t>(members.size());
  members.push_back(this);
}

void Durable::delist() {
  if (list_ == clean) return;
  auto& members = ledger_.lists_.at(std::exchange(list_, clean));
  members[place_] = members.back();
  members[place_]->place_ = place_;
  members.pop_back();
}

std::vector<Record> Ledger::take_changes(bool lazy_too) {
  std::vector<Record> changes;
  for (const uint64_t id : std::exchange(erased_, {})) changes.push_back({id, {}});
  for (const auto list : {Durable::urgent, Durable::lazy}) {
    if (list == Durable::lazy && !lazy_too) break;
    for (Durable* part : lists_.at(list)) {
      Value body = part->save();
      part->list_ = Durable::clean;
      const bool was_stored = std::exchange(part->stored_, !body.is_null());
      if (was_stored || part->stored_) changes.push_back({part->id_, std::move(body)});
    }
    lists_.at(list).clear();
  }
  return changes;
}

}  // namespace belfry
