#pragma once

#include "engine/alarms/alarm_instance.hpp"
#include "engine/base/keyed.hpp"
#include "engine/base/saving.hpp"

namespace belfry {

// One [[alarm]]: its instances, and whether other alarms inhibit them.
class Alarm final : public Durable {
 public:
  // What one of its triggers made of an event.
  struct Match {
    Scope scope;
    std::optional<bool> truth;
  };

  Alarm(Core& owner, Value id);

  std::string instance_name(std::string_view key) const;
  bool inhibited(Mode mode) const {
    return inhibition_[mode].blocked || inhibition_[mode].settling.armed();
  }
  bool out_of_hours() const { return out_of_hours_; }
  bool any_active(Mode mode) const { return active_count_[mode] != 0; }
  // Calls `visit`, in no order, for each instance that `names` reaches, until it returns true.
  bool any_named(const Pattern& names, Mode mode, const std::function<bool(AlarmInstance&)>& visit);

  void hear(const std::optional<Match>& raise, const std::optional<Match>& clear, Mode mode,
            AlarmBatch& batch);
  // Live over drill: false if an instance may not be raised in `mode`.
  bool make_way_for(Mode mode, std::string_view key, AlarmBatch& batch);
  void count(Mode mode, int change, AlarmBatch& batch);
  void update_inhibition(AlarmBatch& batch);
  void update_hours(AlarmBatch& batch);

  // A null spec means that the pack no longer has this alarm.
  void load(const AlarmSpec* new_spec, AlarmBatch& batch);
  void restore(const Record& record);
  void restore_instance(const Record& record);

  Core& core;
  Identity identity;
  const AlarmSpec* spec = nullptr;
  std::vector<Alarm*> inhibitors;
  std::vector<Alarm*> inhibits;
  ByMode<Keyed<AlarmInstance>> instances;

 private:
  struct Inhibition {
    Inhibition(Alarm& owner, Mode own_mode);
    void settled();

    Alarm& alarm;
    Mode mode;
    bool blocked = false;
    Timer settling;
  };

  void hear_in(Mode mode, const Match* raise, const Match* clear, AlarmBatch& batch);
  void refresh_all(Mode mode, AlarmBatch& batch);
  void minute_turned();
  Value save() const override;

  std::vector<std::string> key_names_;
  ByMode<int> active_count_{};
  ByMode<Inhibition> inhibition_;
  bool out_of_hours_ = false;
  Timer minute_;
};

}  // namespace belfry
