#pragma once

#include "loader/plugin_catalog.hpp"
#include "pack/pack.hpp"

namespace belfry {

inline Loaded load_site(const std::string& site, Use use) {
  PluginCatalog catalog(site);
  return load_pack(site, catalog, use);
}

}  // namespace belfry
