#pragma once

#include <belfry/time.hpp>

namespace belfry {

struct Rota {
  Value turns;
  LocalTime from;
  Duration shift{};

  // The entry on duty at `now`, or that many turns later.
  Value on_duty(Zone zone, WallTime now, int64_t turns_ahead) const {
    const bool keeps_local_hour = shift % std::chrono::days(1) == Duration::zero();
    const auto start_of = [&](int64_t turn) {
      return keeps_local_hour ? zone.to_wall(from + (turn * shift))
                              : zone.to_wall(from) + (turn * shift);
    };
    int64_t turn = ((now - start_of(0)) / shift) + 1;
    while (start_of(turn) > now) --turn;
    const auto count = static_cast<int64_t>(turns.size());
    return turns.items()[static_cast<size_t>((((turn + turns_ahead) % count) + count) % count)];
  }
};

}  // namespace belfry
