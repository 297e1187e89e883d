#include "editor/editor.hpp"

#include <fmt/ranges.h>

#include "editor/changes.hpp"
#include "editor/diff.hpp"
#include "editor/forms.hpp"
#include "editor/saving.hpp"
#include "editor/trial.hpp"
#include "editor/words.hpp"
#include "language/lists.hpp"
#include "language/syntax_error.hpp"
#include "language/text_map.hpp"

namespace belfry {
namespace {

constexpr size_t most_changes = 200;

Value as_list(const std::vector<Diagnostic>& errors) {
  return list_of(errors, [](const Diagnostic& it) { return it.to_value(); });
}

bool is_in_force(const Draft& draft, const Value& running) {
  Value on_disk = Value::list();
  for (const PackFile& file : draft.files()) {
    if (!is_test_file(file.name())) on_disk.push(file.bytes());
  }
  const auto text_of = [&](const Value& name) { return running["texts"][name.text()]; };
  return draft.errors().empty() && on_disk == list_of(running["files"].items(), text_of);
}

struct Written {
  std::string text;
  size_t line = 0;
};

std::map<Path, Written> items_as_written(std::string_view text) {
  const Outline outline(text);
  auto ranges = item_ranges(outline);
  std::map<Path, Written> all;
  size_t line = 1;
  size_t counted = 0;
  for (const Span& span : outline.spans) {
    if (span.path.size() != 2) continue;
    line +=
        static_cast<size_t>(std::ranges::count(Range{counted, span.whole.begin}.in(text), '\n'));
    counted = span.whole.begin;
    Written& item = all[span.path] = {
        span.kind == Span::Kind::section ? "" : std::string(span.whole.in(text)), line};
    for (const Range range : ranges[span.path]) item.text += range.in(text);
  }
  return all;
}

Value rules(const Draft& draft, const Value& request) {
  TextMap<std::map<Path, Written>> written;
  for (const PackFile& file : draft.files()) written[file.name()] = items_as_written(file.text());
  TextMap<Value> marks;
  for (const Value& mark : request["marks"].items()) {
    marks[mark["rule"].string()].push(
        Value::object({{"mode", mark["mode"]}, {"key", mark["key"]}, {"until", mark["until"]}}));
  }
  const Value stages = draft.table("stage");
  std::vector<std::pair<Value, Value>> lists;
  TextMap<Value> others{{"alarm", Value::list()}, {"situation", Value::list()}};
  for (const Item& item : draft.items()) {
    const Value& id = item.data["id"];
    const Written& source = written[item.file][item.path()];
    const Value& priority = item.data["priority"];
    const Value about = Value::object(
        {{"id", id},
         {"kind", item.kind},
         {"file", item.file},
         {"line", source.line},
         {"enabled", item.data["enabled"] != Value(false)},
         {"priority", priority.is_null() ? "normal" : ascii_lower(trim(priority.text()))},
         {"description", item.data["description"]},
         {"words", in_words(item, stages)},
         {"data", item.data},
         {"text", source.text},
         {"runs", request["runs"][id.text()].integer()},
         {"suppressed", marks.try_emplace(id.string(), Value::list()).first->second}});
    if (item.kind != "rule") {
      others[item.kind].push(about);
      continue;
    }
    const auto list = item.group.is_null()
                          ? lists.end()
                          : std::ranges::find(lists, item.group, &std::pair<Value, Value>::first);
    (list != lists.end() ? *list : lists.emplace_back(item.group, Value())).second.push(about);
  }
  const auto describe_list = [](const auto& it) {
    return Value::object({{"group", it.first}, {"rules", it.second}});
  };
  return Value::object({{"version", draft.version()},
                        {"in_force", is_in_force(draft, request["pack"])},
                        {"errors", as_list(draft.errors())},
                        {"files", draft.sources()["files"]},
                        {"undo", History(request["state_folder"].string()).last_save(draft)},
                        {"lists", list_of(lists, describe_list)},
                        {"alarms", others["alarm"]},
                        {"situations", others["situation"]}});
}

Value edits(const Draft& before, const Draft& after) {
  const auto lines_in = [](const PackFile* file) {
    return lines_of(file != nullptr ? std::string_view(file->text()) : "");
  };
  Value all = Value::list();
  for (const std::string& name : changed_files(before, after)) {
    const auto old = lines_in(before.find(name));
    const auto fresh = lines_in(after.find(name));
    for (const auto& [from, removed, to, added] : diff(old, fresh)) {
      all.push(Value::object({{"file", name},
                              {"line", to + 1},
                              {"removed", list_of(std::span(old).subspan(from, removed))},
                              {"added", list_of(std::span(fresh).subspan(to, added))}}));
    }
  }
  return all;
}

// A `preview`, `save` or `undo`.
class Edit {
 public:
  Edit(const Draft& before, const Value& request)
      : before_(before), after_(before), request_(request), errors_(before.errors()) {}

  Value run() {
    if (!request_["version"].is_null() && request_["version"] != Value(before_.version()))
      throw Conflict();
    if (errors_.empty()) is_undo() ? go_back() : make_changes();
    if (errors_.empty()) try_out();
    const bool ok = errors_.empty() && tests_["failed"].size() == 0;
    const bool saves = ok && request_["say"] != "preview";
    if (saves) save();
    return Value::object({{"ok", ok},
                          {"saved", saves},
                          {"version", (saves ? after_ : before_).version()},
                          {"summary", summary_},
                          {"errors", as_list(errors_)},
                          {"tests", tests_},
                          {"edits", edits(before_, after_)},
                          {"replay", replay_}});
  }

 private:
  bool is_undo() const { return request_["say"] == "undo"; }

  void go_back() {
    const Value last = history_.last_save(before_);
    if (last.is_null())
      throw SyntaxError("there is no save to undo, or its files have been edited since");
    summary_ = last["summary"].string();
    after_ = history_.pack_before(before_);
  }

  void make_changes() {
    const Value& changes = request_["changes"];
    if (!changes.is_list() || changes.size() > most_changes)
      throw SyntaxError("`changes` must be a list of up to 200");
    try {
      for (const Value& change : changes.items()) {
        const std::string done = apply_change(after_, change);
        summary_ += (summary_.empty() ? "" : "; ") + done;
      }
    } catch (const Refusal& refusal) {
      errors_.push_back(refusal.error);
    }
    if (summary_.empty()) summary_ = "changed nothing";
  }

  void try_out() {
    const Guard guard(before_, request_["pack"], state_folder_);
    Trial trial(after_, guard, is_undo());
    if (trial.errors().empty()) trial.check_that_it_can_run();
    errors_ = trial.errors();
    if (!errors_.empty() || is_undo()) return;
    tests_ = trial.tests();
    replay_ = trial.replay(request_["pack"], state_folder_);
  }

  void save() {
    if (changed_files(before_, after_).empty()) return;
    if (!is_undo()) history_.remember(before_, after_, summary_, request_["by"]);
    try {
      write_pack(before_, after_);
    } catch (const Conflict&) {
      if (!is_undo()) history_.forget_last_save();
      throw;
    }
    if (is_undo()) history_.forget_last_save();
  }

  const Draft& before_;
  Draft after_;
  const Value& request_;
  std::string state_folder_ = request_["state_folder"].string();
  History history_{state_folder_};
  std::vector<Diagnostic> errors_;
  std::string summary_;
  Value tests_;
  Value replay_;
};

Value answer(const Value& request) {
  const Draft draft(request["pack"]["site"].string());
  if (request["say"] == "rules") return rules(draft, request);
  if (request["say"] == "forms") return forms_for(draft);
  if (request["say"] != "file") return Edit(draft, request).run();
  const PackFile& file = draft.file(request["file"].text());
  return Value::object(
      {{"file", file.name()}, {"version", draft.version()}, {"text", file.text()}});
}

}  // namespace

Value work_on_pack(const Value& request) {
  try {
    return Value::object({{"value", answer(request)}});
  } catch (const Conflict& conflict) {
    return Value::object({{"error", conflict.what()}, {"code", "conflict"}});
  }
}

}  // namespace belfry
