#include "command.hpp"
#include "runtime/runtime.hpp"
#include "site_client.hpp"
#include "terminal.hpp"

namespace belfry {

Command run_command() {
  const auto run = [](const Value& given) {
    const auto errors = run_site(given["SITE"].string(), state_folder_in(given));
    return errors.empty() ? 0 : report_errors(errors, given["--json"].boolean());
  };
  return {"run",
          "Run a site. SIGHUP reloads it, and SIGTERM stops it",
          {site_argument, state_argument},
          run};
}

}  // namespace belfry
