#include "line_reader.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace belfry {

LineReader::LineReader(std::string path, std::function<void()> before_reading)
    : path_(std::move(path)),
      before_reading_(std::move(before_reading)),
      file_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (file_.get() < 0)
    throw_errno("cannot read " + path_);
  struct stat about{};
  if (fstat(file_.get(), &about) == 0 && S_ISREG(about.st_mode))
    file_size_ = static_cast<size_t>(about.st_size);
}

bool LineReader::read_more() {
  before_reading_();
  std::array<char, 65536> block;
  const ssize_t size = TEMP_FAILURE_RETRY(read(file_.get(), block.data(), block.size()));
  if (size < 0) throw_errno("cannot read " + path_);
  buffer_.append(block.data(), static_cast<size_t>(size));
  bytes_read_ += static_cast<size_t>(size);
  return size > 0;
}

std::optional<std::string_view> LineReader::next() {
  size_t end = buffer_.find('\n', taken_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(taken_, 0));
    const size_t searched = std::min(buffer_.size(), longest_line + 1);
    buffer_.resize(searched);
    if (!read_more()) {
      if (buffer_.empty()) return std::nullopt;
      buffer_ += '\n';
    }
    end = buffer_.find('\n', searched);
  }
  std::string_view line = std::string_view(buffer_).substr(taken_, end - taken_);
  taken_ = end + 1;
  if (++line_number_ == 1 && line.starts_with("\uFEFF")) line.remove_prefix(3);
  return line;
}

std::optional<double> LineReader::progress() const {
  if (file_size_ == 0) return std::nullopt;
  return static_cast<double>(bytes_read_) / static_cast<double>(file_size_);
}

}  // namespace belfry
