// The keys of a pack's tables are written once, in the readers that ask for them. A survey learns
// them by watching those readers at work.
#pragma once

#include <map>

#include "language/declarations.hpp"
#include "pack/document.hpp"

namespace belfry {

// While one exists, each Table on its thread reports to it. Tables are known by their `what`.
class Survey {
 public:
  // How a key's value holds a table.
  enum class Holds : uint8_t { one_or_list, list, by_name };
  struct Key {
    OptionSpec spec;
    std::string table{};
    Holds holds = Holds::one_or_list;
  };
  using Keys = std::map<std::string, Key>;

  Survey();
  Survey(const Survey&) = delete;
  ~Survey();

  const std::map<std::string, Keys>& tables() const { return tables_; }

  // Each does nothing unless there is a survey.
  static void opened(const char* table, const Node& node);
  static void asked(const char* table, const char* key, const Node* found);
  // For a table that is checked against declarations, as a plugin's is.
  static void conformed(const Node& node, const Options& options);
  // The declaration of the key that was asked for last, to say more about it; or null.
  static OptionSpec* last_asked();

 private:
  std::map<std::string, Keys> tables_;
  std::map<const Node*, std::pair<Key*, Holds>> holders_;
  Key* last_ = nullptr;
};

// The keys of a test's steps, which are read without a Table.
std::vector<std::string> step_key_names();

}  // namespace belfry
