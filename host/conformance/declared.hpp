#pragma once

#include <string>
#include <vector>

#include <belfry/value.hpp>

namespace belfry {

// What is wrong with the types, options and operations in a plugin's description.
std::vector<std::string> faults_in_declarations(const Value& plugin);

}  // namespace belfry
