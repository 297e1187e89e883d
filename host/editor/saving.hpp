// Writing an edited pack, and keeping what it replaces.
#pragma once

#include <optional>

#include "editor/draft.hpp"

namespace belfry {

// The pack is no longer the one that an edit was made to.
class Conflict : public std::runtime_error {
 public:
  Conflict() : runtime_error("the pack has been changed meanwhile, so look at it afresh") {}
};

// The names of the files that differ, or that only one of the two has.
std::vector<std::string> changed_files(const Draft& before, const Draft& after);

// Each file is replaced whole or not at all, and is on the disk when this returns. Throws Conflict
// and std::system_error.
void write_pack(const Draft& before, const Draft& after);

// The packs before the last saves, in the state folder.
class History {
 public:
  explicit History(const std::string& state_folder);

  // Before the save, so that none is ever made that cannot be undone.
  void remember(const Draft& before, const Draft& after, const Value& summary, const Value& by);
  // The `summary`, `by` and `at` of the save that led to `present`; null if none did.
  Value last_save(const Draft& present);
  // After `last_save` has found one.
  Draft pack_before(Draft present) const;
  void forget_last_save() const;

 private:
  std::filesystem::path file_of(int64_t number) const;

  std::filesystem::path folder_;
  std::vector<int64_t> numbers_;  // the newest last
  Value last_;
};

}  // namespace belfry
