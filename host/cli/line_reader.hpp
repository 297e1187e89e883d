#pragma once

#include <functional>
#include <optional>
#include <string>

#include "loader/wire.hpp"

namespace belfry {

// Reads a file, or standard input for "-", a line at a time and in bounded memory. Throws
// std::system_error.
class LineReader {
 public:
  static constexpr size_t longest_line = size_t{4} << 20U;

  // `before_reading` is called whenever the next line may have to be waited for.
  LineReader(std::string path, std::function<void()> before_reading);

  // Nothing at the end. Of a line over the limit, only enough is kept to show that it is.
  std::optional<std::string_view> next();
  size_t line_number() const { return line_number_; }
  // From 0 to 1, if the size is known.
  std::optional<double> progress() const;

 private:
  bool read_more();

  std::string path_;
  std::function<void()> before_reading_;
  Descriptor file_;
  std::string buffer_;
  size_t taken_ = 0;
  size_t line_number_ = 0;
  size_t bytes_read_ = 0;
  size_t file_size_ = 0;
};

}  // namespace belfry
