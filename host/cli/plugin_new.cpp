#include <array>
#include <filesystem>
#include <fstream>

#include "command.hpp"
#include "loader/plugin_catalog.hpp"
#include "terminal.hpp"

namespace belfry {
namespace {

namespace fs = std::filesystem;

// A new plugin is this example under another name.
constexpr std::string_view model = "notepad";
constexpr auto model_files = std::to_array<std::pair<const char*, const char*>>({
#include "plugin_model.inc"
});

std::string replaced(std::string text, std::string_view old, const std::string& by) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + by.size()))
    text.replace(at, old.size(), by);
  return text;
}

// What CMake, TOML and C++ all take as it is: "Door sign" gives Door-sign.
std::string name_for(const fs::path& folder) {
  std::string name;
  for (const char letter : folder.filename().string()) {
    if (std::isalnum(static_cast<uint8_t>(letter)) != 0 || letter == '_') {
      name += letter;
    } else if (!name.empty() && !name.ends_with('-')) {
      name += '-';
    }
  }
  if (name.ends_with('-')) name.pop_back();
  if (name.empty() || name.size() > 64)
    throw UsageError("a plugin's name needs from 1 to 64 letters (a to z) or digits");
  return name;
}

std::optional<fs::path> own_sdk() {
  for (const std::string& plugins : own_plugin_folders()) {
    fs::path package = fs::path(plugins + "/../cmake/Belfry").lexically_normal();
    if (exists(package / "BelfryConfig.cmake")) return package;
  }
  return std::nullopt;
}

void write_files(const fs::path& folder, const std::string& name) {
  const auto sdk = own_sdk();
  if (!sdk) complain("belfry: its SDK is not installed, and the build will need it");
  const std::string hint = sdk ? " HINTS [==[" + sdk->string() + "]==]" : "";
  create_directories(folder);
  for (const auto& [file, text] : model_files) {
    const fs::path path = folder / replaced(file, model, name);
    std::ofstream out(path);
    out << replaced(replaced(text, model, name), " REQUIRED)", " REQUIRED" + hint + ")");
    if (!out.flush()) throw_errno("cannot write " + path.string());
  }
}

int plugin_new(const Value& given) {
  const std::string typed = given["NAME"].string();
  if (typed.empty()) throw UsageError("the plugin needs a name");
  const fs::path folder = (fs::absolute(typed) / "").lexically_normal().parent_path();
  const std::string name = name_for(folder);
  if (exists(symlink_status(folder)) && !(is_directory(folder) && fs::is_empty(folder)))
    throw std::runtime_error(typed + " is already there, and was left as it is");
  if (const auto other = PluginCatalog("").device(name))
    complain(fmt::format("belfry: {} has a type {} too", other->plugin_file, other->name));
  write_files(folder, name);
  if (given["--json"].boolean()) {
    print_json(Value::object({{"name", name}, {"folder", folder.string()}}));
    return 0;
  }
  print(
      printable(fmt::format("Made the plugin {} in {}. To build and test it there:", name, typed)));
  print("  cmake -S . -B build && cmake --build build && ctest --test-dir build");
  return 0;
}

}  // namespace

Command plugin_command() { return {"plugin", "Make and test a plugin of your own", {}, nullptr}; }

Command plugin_new_command() {
  return {"plugin new",
          "Make a folder with a working plugin, its tests and a pack",
          {{"NAME", Argument::Kind::required, "The folder, which also names the plugin"}},
          plugin_new};
}

}  // namespace belfry
