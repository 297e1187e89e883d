#pragma once

#include <map>

#include "loader/child.hpp"

namespace belfry {

// A plugin in a process of its own, under watch. Each method throws std::runtime_error, with words
// for the plugin's author, if the plugin crashes, hangs or gives an answer that it should not.
class Probe {
 public:
  explicit Probe(const std::string& plugin_file);

  Value ask(const Value& question, const std::string& during);

  // False if the device would not start; `reason` then says why.
  bool start(const std::string& type, const Value& options, const std::string& state_folder);
  // Unless `hopeful`, this gives up as soon as the device says that it is offline.
  bool comes_online(bool hopeful);
  const std::string& reason() const { return reason_; }
  void reconfigure(const Value& options);
  // Returns the attempt's number.
  int64_t perform(const std::string& operation, const Value& parameters);
  void cancel(int64_t attempt);
  // Null if there is none in that time.
  Value answer_to(int64_t attempt, Duration patience);
  // Listens a little longer for a second answer first.
  void stop();

 private:
  // Listens until `enough` holds, which gives true, or until the time is up or the process ends.
  bool listen(Duration patience, const auto& enough);
  void hear(const Value& message);
  void await(std::string_view word, Duration patience, const std::string& during);
  [[noreturn]] void lost(Duration patience, const std::string& during);
  void await_return_of(const std::string& function);

  Child child_;
  Wire wire_;
  bool ended_ = false;
  Value last_;
  std::optional<bool> online_;
  std::string reason_;
  std::map<int64_t, Value> answers_;  // null while the attempt is open
};

}  // namespace belfry
