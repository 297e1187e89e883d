#include "loader/library.hpp"

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>
#include <fmt/format.h>

#include <filesystem>

namespace belfry {
namespace {

template <class Type, class Complete>
void check_types(const Type* const* types, const Complete& complete) {
  for (; types != nullptr && *types != nullptr; ++types) {
    if ((*types)->size < sizeof(Type) || (*types)->name == nullptr || !complete(**types)) {
      throw std::runtime_error("one of its types lacks its size, its name or a required function");
    }
  }
}

void check_descriptor(const belfry_plugin* plugin) {
  if (plugin == nullptr || plugin->size < sizeof(belfry_plugin)) {
    throw std::runtime_error("its descriptor is missing or too small");
  }
  if (plugin->interface_version > BELFRY_INTERFACE) {
    throw std::runtime_error(
        fmt::format("it needs a newer belfry: its plugin interface is {}, and this one's is {}",
                    plugin->interface_version, int{BELFRY_INTERFACE}));
  }
  check_types(plugin->devices, [](const belfry_device_type& it) {
    const bool has_operations = it.operations != nullptr && it.operations->size != 0;
    return it.start != nullptr && it.stop != nullptr && (it.perform != nullptr || !has_operations);
  });
  check_types(plugin->stages, [](const belfry_stage_type& it) {
    return it.create != nullptr && it.destroy != nullptr && it.judge != nullptr;
  });
}

}  // namespace

const belfry_plugin& load_library(const std::string& file) {
  namespace fs = std::filesystem;
  if ((fs::status(file).permissions() & fs::perms::others_write) != fs::perms::none) {
    throw std::runtime_error("any user may write to it; run chmod o-w on it");
  }
  // Boost.DLL has no name for RTLD_NODELETE, but hands the flags on as they are.
  const auto for_good =
      static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const boost::dll::shared_library library(file, for_good);
  if (!library.has("belfry_describe")) {
    throw std::runtime_error("it is no belfry plugin, as it does not export belfry_describe");
  }
  const belfry_plugin* plugin = library.get<const belfry_plugin*()>("belfry_describe")();
  check_descriptor(plugin);
  return *plugin;
}

}  // namespace belfry
