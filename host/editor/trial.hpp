#pragma once

#include "editor/guard.hpp"
#include "loader/plugin_catalog.hpp"
#include "pack/pack.hpp"

namespace belfry {

// An edited pack, tried out before it is saved. All that it gives is fit for an editor's eyes.
class Trial {
 public:
  // Without a guard's judgement if `trusted`, as the pack before a save is.
  Trial(const Draft& draft, const Guard& guard, bool trusted);

  const std::vector<Diagnostic>& errors() const { return errors_; }
  // Adds an error unless the running site could take it, secrets and all.
  void check_that_it_can_run();

  // These two need a pack without errors, and give the members of those names in a preview.
  Value tests();
  Value replay(const Value& running, const std::string& state_folder);

 private:
  Loaded load(Use use);
  Diagnostic as_shown(const Diagnostic& error) const;
  std::string as_shown(const std::string& difference) const;

  const Draft& draft_;
  const Guard& guard_;
  bool trusted_;
  PluginCatalog catalog_;
  std::optional<Pack> pack_;
  std::vector<Diagnostic> errors_;
};

}  // namespace belfry
