// Offers a C++ class as a precondition or a recency method.
//
// The class is made from a `const StageSetup&`, and has:
//   Judgement judge(const StageEvent&, const SlotState* state) const;
// It may also have:
//   std::vector<Verdict> verdicts() const;
//   std::optional<std::string_view> slot(const StageEvent&) const;
//   Expiry expires(const SlotState&) const;
//   std::optional<std::string_view> clears(std::string_view trigger, const StageEvent&) const;
// `slot` and `clears` may return std::optional<std::string> instead. From `clears`, no slot means
// all of them. belfry/c/stage.h has the contract of each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <belfry/option.hpp>
#include <belfry/sized.hpp>
#include <belfry/time.hpp>

namespace belfry {

class StageSetup {
 public:
  explicit StageSetup(const belfry_stage_setup* raw)
      : options(Value::copy_of(raw->options)),
        zone(raw->zone),
        problems(raw->problems),
        raw_(raw) {}

  // Nothing if the file cannot be read. The text lasts until the stage's constructor returns.
  std::optional<std::string_view> read_file(const std::string& path) const {
    const belfry_value* text = raw_->read_file(raw_->context, path.c_str());
    if (text == nullptr) return std::nullopt;
    return std::string_view(text->as.text, text->count);
  }

  Value options;
  Zone zone;
  Problems problems;

 private:
  const belfry_stage_setup* raw_;
};

class StageEvent {
 public:
  explicit StageEvent(const belfry_stage_event* raw) : raw_(raw) { detail::need_whole(raw); }

  Duration steady() const { return Duration(raw_->now.steady); }
  WallTime wall() const { return WallTime(Duration(raw_->now.wall)); }
  std::string_view signal() const { return raw_->signal; }
  std::string_view incoming_signal() const { return raw_->incoming_signal; }
  Value field(const char* name) const { return Value::copy_of(belfry_find(raw_->fields, name)); }
  bool drill() const { return raw_->drill; }
  bool wants_reason() const { return raw_->wants_reason; }

  // A template option, rendered; or a key option, if the event has that key.
  std::optional<std::string_view> prepared(const char* option) const {
    const belfry_value* text = belfry_find(raw_->prepared, option);
    if (text == nullptr) return std::nullopt;
    return std::string_view(text->as.text, text->count);
  }

 private:
  const belfry_stage_event* raw_;
};

struct SlotState {
  explicit SlotState(const belfry_stage_state& raw)
      : value(Value::copy_of(raw.value)),
        steady(raw.written.steady),
        wall(Duration(raw.written.wall)) {}

  Value value;
  Duration steady;  // when it was written
  WallTime wall;
};

// State ends at whichever comes first.
struct Expiry {
  Duration steady = Duration::max();
  WallTime wall = WallTime::max();
};

enum class Verdict : uint8_t {
  pass = BELFRY_PASS,
  skip = BELFRY_SKIP,
  stop = BELFRY_STOP,
  redirect = BELFRY_REDIRECT,
};

struct Judgement {
  Verdict verdict = Verdict::pass;
  std::string reason{};  // for `belfry explain`
  Value state{};         // for the slot, if the rule runs; null leaves it as it is
  std::string signal{};  // a redirect's new name
};

template <class Stage>
class StageType {
 public:
  // `role` is BELFRY_PRECONDITION or BELFRY_RECENCY.
  StageType(uint32_t role, const char* name, const char* help, std::vector<Option> options = {})
      : options_(std::move(options)) {
    raw_.size = sizeof raw_;
    raw_.name = name;
    raw_.help = help;
    raw_.role = role;
  }

  // This must stay where it is from now on.
  const belfry_stage_type* to_c() {
    c_options_ = Option::to_c(options_);
    raw_.options = c_options_.data();
    raw_.create = create;
    raw_.destroy = [](void* stage) { delete static_cast<Stage*>(stage); };
    raw_.judge = judge;
    if constexpr (requires { &Stage::verdicts; }) raw_.verdicts = verdicts;
    if constexpr (requires { &Stage::slot; }) raw_.slot = slot;
    if constexpr (requires { &Stage::expires; }) raw_.expires = expires;
    if constexpr (requires { &Stage::clears; }) raw_.clears = clears;
    return &raw_;
  }

 private:
  static const Stage& self(const void* stage) { return *static_cast<const Stage*>(stage); }

  static void* create(const belfry_stage_type* /*type*/, const belfry_stage_setup* setup) {
    Stage* stage = nullptr;
    const auto make = [&] {
      detail::need_whole(setup, setup->zone, setup->problems);
      stage = new Stage(StageSetup(setup));
    };
    detail::guard(make, [&](const char* why) { Problems(setup->problems).add({}, why); });
    return stage;
  }

  static uint32_t verdicts(const void* stage) noexcept {
    uint32_t bits = 0;
    for (const Verdict verdict : self(stage).verdicts())
      bits |= 1U << static_cast<uint32_t>(verdict);
    return bits;
  }

  static uint32_t answer(const belfry_stage_reply* reply, uint32_t on_error, const auto& body) {
    uint32_t result = on_error;
    detail::guard([&] { result = body(); },
                  [&](const char* why) { reply->reason(reply->context, why, std::strlen(why)); });
    return result;
  }

  static uint32_t name_slot(const belfry_stage_reply* reply, const auto& name, uint32_t nameless) {
    if (!name) return nameless;
    reply->text(reply->context, name->data(), name->size());
    return BELFRY_ONE_SLOT;
  }

  static uint32_t slot(const void* stage, const belfry_stage_event* event,
                       const belfry_stage_reply* reply) {
    return answer(reply, BELFRY_SLOT_ERROR, [&] {
      return name_slot(reply, self(stage).slot(StageEvent(event)), BELFRY_NO_SLOT);
    });
  }

  static uint32_t clears(const void* stage, const char* trigger, const belfry_stage_event* event,
                         const belfry_stage_reply* reply) {
    return answer(reply, BELFRY_SLOT_ERROR, [&] {
      return name_slot(reply, self(stage).clears(trigger, StageEvent(event)), BELFRY_ALL_SLOTS);
    });
  }

  static uint32_t judge(const void* stage, const belfry_stage_event* event,
                        const belfry_stage_state* raw_state, const belfry_stage_reply* reply) {
    return answer(reply, BELFRY_ERROR, [&] {
      detail::need_whole(raw_state, reply);
      std::optional<SlotState> state;
      if (raw_state != nullptr) state.emplace(*raw_state);
      const Judgement said = self(stage).judge(StageEvent(event), state ? &*state : nullptr);
      if (!said.reason.empty())
        reply->reason(reply->context, said.reason.data(), said.reason.size());
      if (!said.signal.empty()) reply->text(reply->context, said.signal.data(), said.signal.size());
      if (!said.state.is_null()) reply->state(reply->context, said.state.c_value());
      return static_cast<uint32_t>(said.verdict);
    });
  }

  // State whose end cannot be told has ended, so that it suppresses nothing.
  static belfry_moment expires(const void* stage, const belfry_stage_state* state) {
    belfry_moment end = state->written;
    const auto ask = [&] {
      detail::need_whole(state);
      const Expiry expiry = self(stage).expires(SlotState(*state));
      end = {expiry.steady.count(), expiry.wall.time_since_epoch().count()};
    };
    detail::guard(ask, [](const char*) {});
    return end;
  }

  belfry_stage_type raw_{};
  std::vector<Option> options_;
  std::vector<belfry_option> c_options_;
};

}  // namespace belfry
