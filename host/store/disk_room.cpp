#include "store/disk_room.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>

namespace belfry {
namespace {

constexpr uint64_t plenty = uint64_t{128} << 20U;
constexpr uint64_t smallest_log = 32768;
// What is kept free: the log, the commit that overfills it, and the same again in the file.
constexpr int64_t logs_in_margin = 6;

int64_t size_of(const std::string& path) {
  std::error_code missing;
  const uintmax_t size = std::filesystem::file_size(path, missing);
  return missing ? 0 : static_cast<int64_t>(size);
}

}  // namespace

std::optional<DiskRoom> DiskRoom::around(const std::string& state_file) {
  std::error_code unknown;
  const uintmax_t available = std::filesystem::space(state_file, unknown).available;
  if (unknown || available >= plenty) return std::nullopt;
  const auto free = static_cast<int64_t>(available);
  const int64_t usable = free + size_of(state_file) + size_of(state_file + "-wal");
  const int64_t margin = std::min(usable / 2, logs_in_margin * usual_log);
  const auto log = static_cast<int64_t>(
      std::bit_floor(std::max(static_cast<uint64_t>(margin / logs_in_margin), smallest_log)));
  return DiskRoom{usable - margin, log, std::max(log, (free - margin) / 3)};
}

}  // namespace belfry
