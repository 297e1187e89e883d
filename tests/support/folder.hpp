#pragma once

#include <string>

namespace belfry::test {

// A temporary folder that goes, with all that is in it, when this does.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  ~Folder();

  std::string path(const std::string& name = "") const;
  // Makes the folders on the way, and returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  std::string root_;
};

// Empty if there is no such file.
std::string read_file(const std::string& path);

}  // namespace belfry::test
