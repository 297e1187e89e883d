#include "editor/trial.hpp"

#include <fmt/format.h>

#include <charconv>
#include <deque>

#include "language/json_reader.hpp"
#include "language/lists.hpp"
#include "language/syntax_error.hpp"
#include "pack/sources.hpp"
#include "replay/test_runner.hpp"
#include "store/journal_reader.hpp"

namespace belfry {
namespace {

constexpr size_t most_inputs = 5000;
constexpr auto furthest_back = std::chrono::days(7);
constexpr size_t most_differences = 200;

// The lines that one replay prints and the other does not.
class Differences {
 public:
  void take(std::string& output, int side) {
    for (const std::string_view line : lines_of(output)) {
      const auto entry = surplus_.try_emplace(std::string(line)).first;
      entry->second += side;
      if (entry->second == 0) surplus_.erase(entry);
    }
    output.clear();
  }

  // Each line starts with its time, so these come in order.
  void settle() {
    for (const auto& [line, surplus] : std::exchange(surplus_, {})) {
      count_ += std::abs(surplus);
      for (int i = 0; i < std::abs(surplus); ++i) last_.emplace_back(line, surplus > 0);
      while (last_.size() > most_differences) last_.pop_front();
    }
  }

  int64_t count() const { return count_; }
  Value list() const {
    return list_of(last_, [](const auto& it) {
      Value difference = Value::object({{"change", it.second ? "added" : "removed"}});
      const Value line = parse_json(it.first, Origin::own).value;
      for (const auto& [name, value] : line.members()) {
        if (name != "attempt") difference.add(name, value);
      }
      return difference;
    });
  }

 private:
  std::map<std::string, int> surplus_;
  std::deque<std::pair<std::string, bool>> last_;
  int64_t count_ = 0;
};

}  // namespace

Trial::Trial(const Draft& draft, const Guard& guard, bool trusted)
    : draft_(draft), guard_(guard), trusted_(trusted), catalog_(draft.site()) {
  if (!trusted) errors_ = guard.judge(draft, catalog_);
  if (!errors_.empty()) return;
  Loaded loaded = load(Use::test);
  if (!errors_.empty()) return;
  pack_ = std::move(loaded.pack);
  for (const Diagnostic& error : loaded.errors) errors_.push_back(as_shown(error));
  errors_.erase(std::ranges::unique(errors_).begin(), errors_.end());
}

Loaded Trial::load(Use use) {
  Value draft = draft_.sources();
  if (use == Use::run) {
    auto files = texts_in(draft["files"]);
    std::erase_if(files, is_test_file);
    draft.set("files", list_of(files));
  }
  Sources sources(draft, [this](const std::filesystem::path& file) {
    const std::string objection = trusted_ ? "" : guard_.objection_to_reading(file);
    const std::string name = file.lexically_relative(draft_.folder());
    if (!objection.empty()) errors_.push_back({"", 0, 0, fmt::format("`{}` {}", name, objection)});
    return objection.empty();
  });
  return load_pack(sources, catalog_, use);
}

// These errors were made with the secrets at hand, so none of their words is passed on.
void Trial::check_that_it_can_run() {
  const Loaded loaded = load(Use::run);
  if (loaded.pack) return;
  errors_.push_back(
      {loaded.errors.at(0).file, 0, 0,
       "the site could not run this pack: a secret is missing or wrong, or it needs "
       "something that only its tests define; `belfry reload` on the machine says why"});
}

Diagnostic Trial::as_shown(const Diagnostic& error) const {
  const PackFile* file = draft_.find(error.file);
  const uint32_t line = file != nullptr ? file->shown_line(error.line) : 0;
  if (line == 0 && error.line != 0)
    return {error.file, 0, 0, "a hidden part has an error; `belfry check` on the machine says why"};
  return {error.file, line, error.column, guard_.censored(error.message, draft_)};
}

// It starts with FILE:LINE:.
std::string Trial::as_shown(const std::string& difference) const {
  std::string shown = difference;
  for (const PackFile& file : draft_.files()) {
    if (!difference.starts_with(file.name() + ':')) continue;
    uint32_t line = 0;
    const char* rest = std::from_chars(difference.data() + file.name().size() + 1,
                                       difference.data() + difference.size(), line)
                           .ptr;
    shown = fmt::format("{}:{}{}", file.name(), file.shown_line(line), rest);
  }
  return guard_.censored(shown, draft_);
}

Value Trial::tests() {
  Value failed = Value::list();
  for (const TestSpec& test : pack_->tests) {
    const TestResult result = run_test(*pack_, test, catalog_);
    if (result.differences.empty()) continue;
    const size_t end_of_file = test.place.rfind(':', test.place.rfind(':') - 1);
    failed.push(Value::object(
        {{"name", test.name},
         {"file", test.place.substr(0, end_of_file)},
         {"differences", list_of(result.differences, [&](auto& it) { return as_shown(it); })}}));
  }
  return Value::object({{"passed", pack_->tests.size() - failed.size()}, {"failed", failed}});
}

Value Trial::replay(const Value& running, const std::string& state_folder) {
  const Loaded old = load_stored_pack(draft_.site(), running, catalog_, Use::check);
  if (!old.pack) return {};
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  Value steps = recent_steps(state_folder, format_timestamp(now - furthest_back), most_inputs);
  Value result = Value::object(
      {{"inputs", steps.size()}, {"since", steps.size() != 0 ? steps.items()[0]["at"] : Value()}});
  steps.push(Value::object({{"at", format_timestamp(now)}}));

  Simulator before(*old.pack, {.folder = {}, .catalog = catalog_});
  Simulator after(*pack_, {.folder = {}, .catalog = catalog_});
  Differences differences;
  for (const Value& written : steps.items()) {
    try {
      const Step step(written, false);
      before.play(step);
      after.play(step);
    } catch (const SyntaxError&) {
      continue;  // an entry that was cut short may be no step
    }
    differences.take(before.output(), -1);
    differences.take(after.output(), +1);
    differences.settle();
  }
  result.add("count", differences.count());
  result.add("differences", differences.list());
  return result;
}

}  // namespace belfry
