// Finds the chip that a pack names, and puts the kernel's refusals in words.
#pragma once

#include "chip.hpp"

namespace belfry::gpio {

// By label, by path or as gpiochipN; an empty name is the Pi's header. Throws with the reason.
std::unique_ptr<Chip> find_chip(const std::string& name);

// Whether that name leads to this chip.
bool goes_by(Chip& chip, const std::string& name);

// False once it has been unplugged.
bool is_present(Chip& chip);

// Why a call on this line failed.
std::string explain(Chip& chip, unsigned line, const std::system_error& error);

}  // namespace belfry::gpio
