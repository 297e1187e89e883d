#pragma once

#include <list>
#include <map>

#include "language/declarations.hpp"
#include "loader/child.hpp"

namespace belfry {

// Where this program's plugins would be: in a build tree, and in an installation.
std::vector<std::string> own_plugin_folders();

// The plugins that one site can use. Each is looked at only when a type is needed, and in a child
// process, so that a device's libraries never enter the host.
class PluginCatalog final : public Catalog {
 public:
  // `site` may be empty.
  explicit PluginCatalog(const std::string& site);

  std::shared_ptr<const DeviceKind> device(std::string_view type) override;
  const LoadedStage* stage(std::string_view type) override;
  std::vector<std::string> device_types() override;
  std::vector<std::string> stage_types(bool recency) override;
  std::vector<std::string> refusals() override;
  Value check(const DeviceKind& kind, const Value& options, const Value& actions) override;

  // A list of {path, message}.
  Value reset_outputs(const DeviceKind& kind, const Value& options);
  // Each usable plugin's description, with its `file`.
  std::vector<Value> plugins();

 private:
  struct File {
    std::string path;
    size_t folder = 0;
    uintmax_t size = 0;
    std::optional<Value> description{};
    std::string refusal{};
    std::optional<Child> child{};
    std::optional<Wire> wire{};
  };

  // The file that offers a type in its "devices" or "stages", and that type's description.
  std::pair<File*, Value> find(const char* role, std::string_view type);
  static const Value& describe(File& file);
  // Throws std::runtime_error.
  static Value ask(File& file, const Value& question);
  Value ask_for_problems(const DeviceKind& kind, const Value& question);

  std::list<File> files_;
  std::map<std::string, std::shared_ptr<const DeviceKind>, std::less<>> devices_;
  std::map<std::string, std::optional<LoadedStage>, std::less<>> stages_;
};

}  // namespace belfry
