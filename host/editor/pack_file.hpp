#pragma once

#include <stdexcept>

#include "editor/outline.hpp"
#include "pack/diagnostics.hpp"

namespace belfry {

// An edit that may not be made, or that makes no TOML.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(Diagnostic cause) : runtime_error(cause.text()), error(std::move(cause)) {}
  Diagnostic error;
};

// One TOML file of a pack, and what an editor may see of it.
class PackFile {
 public:
  static constexpr std::string_view marker_start = "#: hidden ";

  // Throws Refusal, which quotes nothing from the file.
  PackFile(std::string name, std::string bytes);

  // This file, once an editor has made its text into that. Throws Refusal.
  PackFile edited_to(std::string_view new_text) const;

  const std::string& name() const { return name_; }
  const std::string& bytes() const { return bytes_; }
  // With LF line ends, and a marker for each hidden stretch.
  const std::string& text() const { return text_; }
  // The top-level tables of those two parts.
  const Value& shown() const { return shown_; }
  const Value& hidden() const { return hidden_; }
  // Where a line of the bytes is in the text; 0 if it is hidden.
  uint32_t shown_line(uint32_t line) const;

 private:
  struct Stretch {
    std::string marker;
    std::string text;
    uint32_t first_line;
  };

  std::string with_hidden_parts(const std::string& text) const;
  std::string in_this_files_style(std::string_view plain) const;

  std::string name_;
  std::string bytes_;
  std::string text_;
  Value shown_ = Value::object();
  Value hidden_ = Value::object();
  std::vector<Stretch> stretches_;
};

// Without a byte order mark, and with each line ended by LF.
std::string plain_text(std::string_view bytes);
// Of such a text, without their ends.
std::vector<std::string_view> lines_of(std::string_view plain);
// `range`, with the comment lines that touch it, as far as a marker or another heading's comments.
Range with_comments(const Outline& outline, Range range);

}  // namespace belfry
