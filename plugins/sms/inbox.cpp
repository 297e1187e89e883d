#include "sms/inbox.hpp"

#include <fmt/format.h>

#include <map>

#include <belfry/time.hpp>

#include "sms/alphabet.hpp"
#include "sms/number.hpp"

namespace belfry::sms {
namespace {

constexpr size_t most_entries = 1000;

}  // namespace

Inbox::Inbox(Host host, const Value& options)
    : host_(host), catch_up_(options["catch_up"].integer()) {
  for (const Value& number : options["allow"].items()) allowed_.push_back(parse_number(number));
}

void Inbox::take(const std::vector<std::string>& pdus) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& pdu : pdus) {
    const bool known = std::ranges::find(entries_, pdu, &Entry::pdu) != entries_.end();
    if (!known && entries_.size() < most_entries) admit(pdu);
  }
  // A modem lists texts by their place in its memory, and not by age.
  std::ranges::sort(entries_, {}, [](const Entry& it) { return std::tie(it.part.sent, it.found); });
  for (Entry& entry : entries_) {
    if (entry.stage == Stage::waiting) settle(parts_with(entry));
  }
}

void Inbox::stored(uint64_t receipt) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.receipt == receipt) entry.stage = Stage::finished;
  }
}

// The modem is slow, so `stored` must not wait for `remove`.
void Inbox::sweep(const std::function<bool(const std::string& pdu)>& remove) {
  std::unique_lock lock(mutex_);
  const std::vector<Entry> snapshot = entries_;
  lock.unlock();
  for (const Entry& entry : snapshot) {
    if (entry.stage != Stage::finished || !remove(entry.pdu)) continue;
    const std::scoped_lock erasing(mutex_);
    std::erase_if(entries_, [&](const Entry& it) { return it.pdu == entry.pdu; });
  }
}

void Inbox::admit(const std::string& pdu) {
  Entry& entry = entries_.emplace_back(Entry{pdu, {}});
  Part& part = entry.part;
  try {
    part = decode_part(pdu);
  } catch (const std::invalid_argument& error) {
    host_.note(fmt::format("dropped a message from the modem: {}", error.what()));
    return;
  }
  const auto known = std::ranges::find_if(
      allowed_, [&](const std::string& number) { return same_phone(number, part.sender); });
  if (part.sender_is_name || known == allowed_.end()) {
    host_.note(fmt::format("ignored a text from {}, who is not in allow", to_json(part.sender)));
    return;
  }
  part.sender = *known;
  entry.stage = Stage::waiting;
}

std::vector<Inbox::Entry*> Inbox::parts_with(Entry& entry) {
  if (entry.part.count == 1) return {&entry};
  const auto text_of = [](const Entry& it) {
    return std::tie(it.stage, it.part.sender, it.part.reference, it.part.count);
  };
  std::vector<Entry*> parts;
  for (Entry& other : entries_) {
    if (text_of(other) == text_of(entry)) parts.push_back(&other);
  }
  return parts;
}

void Inbox::settle(const std::vector<Entry*>& parts) {
  const Entry& last = *parts.back();
  std::map<unsigned, std::u16string> pieces;
  for (const Entry* entry : parts) pieces[entry->part.index] = entry->part.text;
  const bool whole = pieces.size() == last.part.count;
  // The second clock ends the wait for a lost part even if the first is wrong.
  const bool stale = std::chrono::system_clock::now() - last.part.sent > catch_up_ ||
                     std::chrono::steady_clock::now() - last.found > catch_up_;
  if (!whole && !stale) return;

  std::u16string joined;
  for (const auto& [index, piece] : pieces) joined += piece;
  const std::string text(trim(to_utf8(joined)));
  const std::string& sender = last.part.sender;
  const uint64_t receipt = stale ? 0 : ++last_receipt_;
  for (Entry* entry : parts) {
    entry->stage = stale ? Stage::finished : Stage::raised;
    entry->receipt = receipt;
  }
  if (stale) {
    host_.note(fmt::format("ignored {} from {} that is over {} old: {}",
                           whole ? "a text" : "part of a text", sender, describe(catch_up_),
                           to_json(text)));
  } else {
    host_.event("received/" + sender, Value::object({{"text", text}, {"from", sender}}), 0,
                receipt);
  }
}

}  // namespace belfry::sms
