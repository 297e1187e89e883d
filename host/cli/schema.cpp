#include "pack/schema.hpp"

#include "command.hpp"
#include "loader/plugin_catalog.hpp"
#include "terminal.hpp"

namespace belfry {

Command schema_command() {
  const auto run = [](const Value& given) {
    PluginCatalog catalog(given["--site"].string());
    print_json(pack_schema(catalog));
    for (const std::string& refusal : catalog.refusals()) complain(refusal);
    return catalog.refusals().empty() ? 0 : 1;
  };
  return {"schema",
          "Print a JSON Schema of packs and the installed plugins, for an editor",
          {site_plugins_argument},
          run};
}

}  // namespace belfry
