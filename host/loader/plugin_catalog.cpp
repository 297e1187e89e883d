#include "loader/plugin_catalog.hpp"

#include <cstdlib>
#include <filesystem>

#include "loader/library.hpp"

namespace belfry {
namespace {

namespace fs = std::filesystem;

constexpr Duration patience = std::chrono::seconds(20);

// The earlier wins where two plugins offer one type.
std::vector<fs::path> plugin_folders(const std::string& site) {
  std::vector<fs::path> folders;
  const char* listed = std::getenv("BELFRY_PLUGIN_PATH");
  for (const std::string_view folder : split(listed != nullptr ? listed : "", ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  std::error_code ignored;
  if (!site.empty()) {
    folders.push_back(
        (fs::is_directory(site, ignored) ? fs::path(site) : fs::path(site).parent_path()) /
        "plugins");
  }
  std::ranges::copy(own_plugin_folders(), std::back_inserter(folders));
  return folders;
}

}  // namespace

std::vector<std::string> own_plugin_folders() {
  std::error_code ignored;
  const fs::path beside_program = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  return {beside_program / "plugins", beside_program / PLUGINS_FROM_PROGRAM};
}

PluginCatalog::PluginCatalog(const std::string& site) {
  size_t number = 0;
  for (const fs::path& folder : plugin_folders(site)) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().extension() != ".so") continue;
      File& file = files_.emplace_back();
      file.path = fs::absolute(entry.path(), ignored).lexically_normal();
      file.folder = number;
      file.size = entry.file_size(ignored);
    }
    ++number;
  }
  files_.sort([](const File& one, const File& other) {
    return std::tie(one.folder, one.path) < std::tie(other.folder, other.path);
  });
}

Value PluginCatalog::ask(File& file, const Value& question) {
  if (!file.wire) file.wire.emplace(file.child.emplace(file.path, "check").take_socket());
  file.wire->send(question);
  const auto answer = file.wire->receive(patience);
  if (answer && (*answer)["say"] == "reply") return (*answer)["value"];
  file.wire.reset();
  const std::string end = file.child->end();
  throw std::runtime_error(answer ? (*answer)["text"].string() : "it gave no answer, and " + end);
}

const Value& PluginCatalog::describe(File& file) {
  if (file.description) return *file.description;
  try {
    file.description = ask(file, Value::object({{"say", "describe"}}));
  } catch (const std::runtime_error& error) {
    file.description.emplace();
    file.refusal = error.what();
  }
  return *file.description;
}

// Within a folder the likeliest file is asked first: the type's namesake, then the smallest.
std::pair<PluginCatalog::File*, Value> PluginCatalog::find(const char* role,
                                                           std::string_view type) {
  std::vector<File*> order;
  for (File& file : files_) order.push_back(&file);
  const std::string namesake = '/' + ascii_lower(type) + ".so";
  std::ranges::stable_sort(order, {}, [&](const File* it) {
    return std::tuple(it->folder, !it->path.ends_with(namesake), it->size);
  });
  for (File* file : order) {
    for (const Value& offered : describe(*file)[role].items()) {
      if (ascii_lower(offered["name"].text()) == ascii_lower(type)) return {file, offered};
    }
  }
  return {};
}

std::shared_ptr<const DeviceKind> PluginCatalog::device(std::string_view type) {
  if (const auto known = devices_.find(type); known != devices_.end()) return known->second;
  auto& kind = devices_[std::string(type)];
  if (const auto [file, described] = find("devices", type); file != nullptr) {
    kind = std::make_shared<DeviceKind>(device_kind_in(described, file->path));
  }
  return kind;
}

const Catalog::LoadedStage* PluginCatalog::stage(std::string_view type) {
  if (const auto known = stages_.find(type); known != stages_.end()) {
    return known->second ? &*known->second : nullptr;
  }
  auto& loaded = stages_[std::string(type)];
  const auto [file, described] = find("stages", type);
  if (file == nullptr) return nullptr;
  try {
    // This process keeps the first version of a library that it loaded, so that is the one to ask.
    const belfry_plugin& plugin = load_library(file->path);
    const Value own = describe_plugin(plugin)["stages"];
    for (size_t i = 0; i < own.size(); ++i) {
      if (own.items()[i]["name"] == described["name"])
        return &loaded.emplace(LoadedStage{stage_kind_in(own.items()[i]), plugin.stages[i]});
    }
    file->refusal = "it has changed since it was loaded; restart belfry to use it";
  } catch (const std::runtime_error& error) {
    file->refusal = error.what();
  }
  return nullptr;
}

std::vector<std::string> PluginCatalog::device_types() {
  std::vector<std::string> names;
  for (File& file : files_) {
    for (const Value& type : describe(file)["devices"].items())
      names.push_back(type["name"].string());
  }
  return names;
}

std::vector<std::string> PluginCatalog::stage_types(bool recency) {
  std::vector<std::string> names;
  for (File& file : files_) {
    for (const Value& type : describe(file)["stages"].items()) {
      if (type["recency"].boolean() == recency) names.push_back(type["name"].string());
    }
  }
  return names;
}

std::vector<std::string> PluginCatalog::refusals() {
  std::vector<std::string> all;
  for (const File& file : files_) {
    if (!file.refusal.empty()) all.push_back(file.path + " was refused: " + file.refusal);
  }
  return all;
}

Value PluginCatalog::ask_for_problems(const DeviceKind& kind, const Value& question) {
  try {
    return ask(*std::ranges::find(files_, kind.plugin_file, &File::path), question);
  } catch (const std::runtime_error& error) {
    return Value::list(
        {Value::object({{"message", kind.plugin_file + " failed: " + error.what()}})});
  }
}

Value PluginCatalog::check(const DeviceKind& kind, const Value& options, const Value& actions) {
  return ask_for_problems(
      kind,
      Value::object(
          {{"say", "check"}, {"type", kind.name}, {"options", options}, {"actions", actions}}));
}

Value PluginCatalog::reset_outputs(const DeviceKind& kind, const Value& options) {
  return ask_for_problems(
      kind, Value::object({{"say", "reset_outputs"}, {"type", kind.name}, {"options", options}}));
}

std::vector<Value> PluginCatalog::plugins() {
  std::vector<Value> all;
  for (File& file : files_) {
    if (!describe(file).is_null()) all.emplace_back(describe(file)).set("file", file.path);
  }
  return all;
}

}  // namespace belfry
