#include <fcntl.h>

#include <array>
#include <filesystem>

#include <belfry/descriptor.hpp>
#include <belfry/text.hpp>

#include "command.hpp"
#include "terminal.hpp"

namespace belfry {
namespace {

namespace fs = std::filesystem;

// It names no device, so it runs on any machine, with only the host's own package.
constexpr std::string_view site =
    R"(# Every .toml file in this folder is part of the site, and those in tests/ test it.
# `belfry plugins` lists the devices that you can add, and `belfry plugins NAME` their options.

[site]
name = "My site"
# timezone = "Europe/London"

# Press this button with: belfry emit help/library
[[rule]]
id = "help"
on = "help/{room}"
recency = { type = "device", period = "1m" }    # once a minute for each button
do = [{ action = "log", text = "Help is needed in {room}" }]

# An alarm lasts until it is dealt with. Raise this one with: belfry emit leak/cellar value=true
[[alarm]]
id = "leak"
raise = { on = "leak/{place}", if = "value" }
steps = [
  { do = [{ action = "log", text = "Water in {place}" }] },
  { after = "10m", every = "10m", do = [{ action = "log", text = "Still water in {place}" }] },
]
)";

constexpr std::string_view tests =
    R"(# Each test is a timeline, which `belfry test` runs on a virtual clock.

[[test]]
name = "each button calls for help once a minute, even across a power cut"
steps = [
  { signal = "help/library", expect = [{ with = { text = "Help is needed in library" } }] },
  { after = "5s", signal = "help/library", expect = [] },
  { signal = "help/gym", expect = [{ with = { text = "Help is needed in gym" } }] },
  { restart = "30s" },
  { signal = "help/library", expect = [] },
  { after = "30s", signal = "help/library", expect = [{ rule = "help" }] },
]

[[test]]
name = "a leak is repeated until someone acknowledges it"
steps = [
  { signal = "leak/cellar", fields = { value = true }, expect = [{ with = { text = "Water in cellar" } }] },
  { after = "10m", expect = [{ with = { text = "Still water in cellar" } }] },
  { ack = "leak/cellar", by = "caretaker" },
  { after = "1h", expect = [] },
]
)";

// A new file beside another pack's would become part of that site.
void refuse_existing_packs(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = ascii_lower(entry.path().filename().string());
    if (name.ends_with(".toml") && !name.starts_with('.'))
      throw std::runtime_error(entry.path().string() + " is there already, so nothing was written");
  }
}

void write_new(const fs::path& path, std::string_view text) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) throw std::system_error(error, "cannot make " + path.parent_path().string());
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0 || write(file.get(), text.data(), text.size()) != std::ssize(text))
    throw_errno("cannot write " + path.string());
}

int init(const Value& given) {
  const fs::path folder = given["DIR"].text();
  if (folder.empty()) throw UsageError("name a folder for the site");
  const std::array files{std::pair{folder / "site.toml", site},
                         std::pair{folder / "tests/site.toml", tests}};
  for (const auto& [path, text] : files) refuse_existing_packs(path.parent_path());
  Value written = Value::list();
  for (const auto& [path, text] : files) {
    write_new(path, text);
    written.push(path.string());
  }
  if (given["--json"].boolean()) {
    print_json(Value::object({{"files", written}}));
    return 0;
  }
  for (const Value& path : written.items()) print("wrote " + printable(path.text()));
  print(fmt::format("Next: belfry test {0}, and belfry run {0}", printable(folder.string())));
  return 0;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a starter site with its tests, overwriting nothing",
          {{"DIR", Argument::Kind::required, "The site's folder, which is made if need be"}},
          init};
}

}  // namespace belfry
