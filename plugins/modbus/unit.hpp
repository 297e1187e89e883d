// One unit on a line: polls it, writes to it, and leaves it alone for a while if it is silent.
#pragma once

#include "readings.hpp"

namespace belfry::modbus {

class Unit {
 public:
  // `points` are those to poll.
  Unit(int id, std::vector<Point> points, const Value& options, Link& link, Reporter& reporter);
  Unit(const Unit&) = delete;

  // Reads every point, unless the unit is resting. Calls `make_way` before each request.
  void poll(const std::function<void()>& make_way);
  void repeat_readings() { readings_.repeat(); }
  Answer set(const Point& point, const Value& value);

  bool has_points() const { return !readings_.points().empty(); }
  bool is_silent() const { return silences_ > 0; }
  // One missed answer may be noise.
  bool is_lost() const { return silences_ > 1; }
  // Has it asked again soon, for when that would hold up no other unit.
  void shorten_rest() { rest_until_ = std::min(rest_until_, silent_at_ + timeout_); }
  // For when the whole line is down, and nothing is known of this unit.
  void forget();

 private:
  struct Request {
    Block block;
    Words last_answer = {};
    std::string trouble = {};
    Clock::time_point rest_until = {};
    bool was_unanswered = false;
  };

  void plan();
  Fault read(const Span& span, Words& words);
  void take_answer(Request& request);
  bool split(size_t index, const Fault& fault);
  void set_aside(Request& request, const Fault& fault);
  Clock::duration rest_after_refusal() const;
  void heard(const Fault& fault);
  void make_unknown();
  Answer read_back(const Point& point, const Words& written);
  Answer answer_for(const Point& point, const Fault& fault, bool may_have_happened);
  void publish_trouble();

  int id_;
  BlockLimits limits_;
  std::chrono::milliseconds timeout_;
  Link& link_;
  Reporter& reporter_;
  Readings readings_;
  std::vector<Request> requests_;
  Clock::time_point plan_at_;
  Words words_;

  size_t silences_ = 0;  // in a row
  Fault silence_;
  Clock::time_point silent_at_;
  Clock::time_point rest_until_;
  std::string published_;
};

}  // namespace belfry::modbus
