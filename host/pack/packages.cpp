#include "pack/packages.hpp"

#include <filesystem>
#include <fstream>

#include <belfry/text.hpp>

namespace belfry {

std::string package_with(std::string_view type) {
  std::error_code ignored;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  std::ifstream list(program.parent_path() / "../share/belfry/packages");
  for (std::string name, package; list >> name >> package;) {
    if (ascii_lower(name) == ascii_lower(type)) return package;
  }
  return "";
}

}  // namespace belfry
