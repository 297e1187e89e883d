// The devices, and what they have done. No crash of belfry's takes that back.
#pragma once

#include <list>

#include "engine/engine.hpp"
#include "oracle.hpp"

namespace belfry::test {

class Building {
 public:
  enum class Mood : uint8_t { well, slow, refusing, failing, vague, hung, offline };

  Building(Dice& dice, Oracle& oracle) : dice_(dice), oracle_(oracle) {}

  void request(const Request& request);
  void withdraw(AttemptId id);
  void forget_attempts() { attempts_.clear(); }

  // Starts each attempt whose lane is free. Returns whether any must wait for a commit.
  bool start_attempts(Engine& engine);
  void send_attempts(Duration now, bool committed);
  // Gives one answer that is due, if there is any.
  bool answer(Engine& engine, Duration now);
  Duration next_answer() const;

  std::map<std::string, Mood> moods{{"p", Mood::well}, {"q", Mood::well}};
  std::set<std::string> outputs_on;
  size_t carried_out = 0;
  size_t repeated = 0;

 private:
  enum class Stage : uint8_t { queued, started, sent };
  struct Attempt {
    AttemptId id = 0;
    std::string device;
    std::string lane;
    std::string message;  // empty for a `set`
    std::string identity;
    bool on = false;
    bool must_not_repeat = false;
    bool waits_for_commit = false;
    Stage stage = Stage::queued;
    Outcome outcome = Outcome::done;
    Duration answers_at = Duration::max();
  };

  void send(Attempt& attempt, Duration now);
  void carry_out(const Attempt& attempt);

  Dice& dice_;
  Oracle& oracle_;
  std::list<Attempt> attempts_;
  std::set<std::string> done_before_;
};

}  // namespace belfry::test
