#include <fstream>

#include <belfry/plugin.hpp>

using namespace belfry;

struct Notepad {
  explicit Notepad(const DeviceSetup& setup) : path(setup.options["path"].string()) {}

  // It may block, as it runs on a thread of its own. After `retry`, the host tries again.
  Answer write(const Value& with) const {
    std::ofstream file(path, std::ios::app);
    file << with["text"].text() << '\n' << std::flush;
    return file ? Answer::done() : Answer::retry("cannot write " + path);
  }

  std::string path;
};

BELFRY_PLUGIN("notepad", "1.0",
              DeviceType<Notepad>("notepad", "Appends lines to a file",
                                  {option::text("path", "The file").required()})
                  .operation({"write", "Adds a line", {option::text("text", "What").required()}},
                             &Notepad::write))
