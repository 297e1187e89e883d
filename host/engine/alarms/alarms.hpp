#pragma once

#include <map>

#include "engine/alarms/alarm.hpp"
#include "engine/base/reasons.hpp"
#include "language/pattern_index.hpp"

namespace belfry {

struct AlarmCommand {
  Pattern names;
  Value by;
  Mode mode;
  Cause cause;
};

// Every alarm of the pack, and the shelves over them.
class Alarms {
 public:
  explicit Alarms(Core& core) : core_(core) {}

  bool listen_to(std::string_view signal);
  void judge(const Event& event, Reasons& reasons);
  void act(const Event& event);

  // These return the names of the instances that they changed or cover.
  Value acknowledge(const AlarmCommand& command);
  void clear(const AlarmCommand& command);
  Value shelve(const AlarmCommand& command, Duration length);

  bool active(const Pattern& names, Mode mode);
  bool shelved(std::string_view name, Mode mode) const;
  void conclude(AlarmBatch& batch);

  void load();
  void restore(const Record& record);
  // Raises an instance that another host had. False if it is not active here afterwards.
  bool inherit(const Value& saved);
  // Ends each shelf no later than it ends among another host's records.
  void limit_shelves(std::span<const Value> records, Duration placed_by);
  Value status(size_t most);
  Value shelves() const;

 private:
  struct Listener {
    Alarm* alarm;
    const Pattern* pattern;
    bool clears;
  };
  struct Judged {
    Alarm* alarm;
    std::optional<Alarm::Match> raise{};
    std::optional<Alarm::Match> clear{};
  };
  struct Shelf final : Durable {
    Shelf(Alarms& owner, Mode own_mode, std::string_view source);
    Value save() const override;
    void ended();

    Alarms& alarms;
    Mode mode;
    Pattern names;
    Value by;
    Duration placed{};
    Timer timer;
  };

  Alarm& find_or_add(const Value& id);
  void index(Alarm& alarm);
  std::vector<AlarmInstance*> named(const Pattern& names, Mode mode);
  std::vector<AlarmInstance*> reached_by(const AlarmCommand& command);
  Value refresh_named(const Pattern& names, Mode mode, AlarmBatch& batch);

  Core& core_;
  TextMap<Alarm> by_id_;
  std::vector<Alarm*> in_order_;
  std::vector<Listener> listeners_;
  PatternIndex index_;
  std::vector<uint32_t> matches_;
  std::vector<Judged> judged_;
  ByMode<std::map<std::string, Shelf>> shelves_;
};

}  // namespace belfry
