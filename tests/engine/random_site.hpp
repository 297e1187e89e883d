#pragma once

#include <string>
#include <vector>

#include "support/dice.hpp"

namespace belfry::test {

// A pack that `check` accepts, with rules, alarms, situations and timers that use one another.
std::string random_pack(Dice& dice);

// Steps for that pack, each a JSON line. With `restartable`, they hold nothing that a restart is
// meant to forget or interrupt: no device's points, and no attempt that takes time.
std::vector<std::string> random_timeline(Dice& dice, size_t length, bool restartable);

}  // namespace belfry::test
