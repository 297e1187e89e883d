#include "editor/changes.hpp"

#include <fmt/format.h>

#include <ranges>

#include <belfry/json.hpp>

#include "editor/patch.hpp"
#include "language/lists.hpp"
#include "language/suggest.hpp"
#include "language/syntax_error.hpp"
#include "pack/document.hpp"

namespace belfry {
namespace {

std::string name_of(const Item& item) { return item.kind + ' ' + item.data["id"].string(); }

Value without_nulls(const Value& value) {
  if (value.is_list()) return list_of(value.items(), without_nulls);
  if (!value.is_object()) return value;
  Value kept = Value::object();
  for (const auto& [name, member] : value.members()) {
    if (!member.is_null()) kept.set(name.text(), without_nulls(member));
  }
  return kept;
}

Value table_in(const Value& change) {
  if (!change["data"].is_object()) throw SyntaxError("give either `data`, a table, or `text`");
  return without_nulls(change["data"]);
}

// Text that does not parse is let through, so that its error is told with its line in the file.
std::string item_text_in(const Value& change) {
  std::string text = plain_text(trim(change["text"].text()));
  Diagnostics ignored;
  const auto alone = parse_document({}, text, ignored);
  if (!alone) return text;
  const auto tables = alone->value.members();
  const Outline outline(text);
  if (tables.size() == 1 && tables[0].value.items().size() == 1 &&
      outline.spans[0].whole.end == 0) {
    const Value& kind = tables[0].name;
    if (kind == "rule" || kind == "alarm" || kind == "situation") return text;
  }
  throw Refusal({"", 0, 0, "the text must be one [[rule]], [[alarm]] or [[situation]]"});
}

std::vector<Range> ranges_of(const Draft& draft, const Item& item) {
  auto ranges = item_ranges(Outline(draft.file(item.file).text()))[item.path()];
  if (ranges.empty()) {
    throw Refusal({item.file, 0, 0,
                   name_of(item) + " is written in an inline list, so edit the file as text"});
  }
  return ranges;
}

void set_text(Draft& draft, const std::string& file, std::string_view text) {
  draft.put(draft.file(file).edited_to(text));
}

void set_data(Draft& draft, const Item& item, const Value& wanted) {
  std::string text = draft.file(item.file).text();
  patch(text, item.path(), item.data, wanted);
  set_text(draft, item.file, text);
  if (draft.file(item.file).shown()[item.kind].items()[item.number] != wanted)
    throw Refusal({item.file, 0, 0, "these values cannot be written as TOML"});
}

// Takes an item out, with one of the blank lines around it, and gives its text. `instead` takes
// the place of its first lines.
std::string cut(Draft& draft, const Item& item, const std::string& instead = "") {
  std::string text = draft.file(item.file).text();
  std::string taken;
  const auto ranges = ranges_of(draft, item);
  for (Range range : ranges | std::views::reverse) {
    taken.insert(0, range.in(text));
    const std::string with = range.begin == ranges[0].begin ? instead : "";
    const bool blank_above = std::string_view(text).substr(0, range.begin).ends_with("\n\n");
    const bool blank_below = std::string_view(text).substr(range.end).starts_with('\n');
    if (with.empty() && blank_above && (blank_below || range.end == text.size())) {
      --range.begin;
    } else if (with.empty() && range.begin == 0 && blank_below) {
      ++range.end;
    }
    text.replace(range.begin, range.end - range.begin, with);
  }
  set_text(draft, item.file, text);
  return taken;
}

// Where an item that is given no place goes: after its group, or where it joins none.
Value usual_place(const Draft& draft, const Value& group) {
  Value place;
  for (const PackFile& file : draft.files()) {
    if (is_test_file(file.name()) || !file.shown()["group"].is_null()) continue;
    if (place.is_null() || file.shown()["rule"].size() != 0)
      place = Value::object({{"file", file.name()}});
  }
  for (const Item& item : draft.items()) {
    if (!group.is_null() && item.group == group)
      place = Value::object({{"after", item.data["id"]}});
  }
  if (place.is_null()) throw SyntaxError("say in which `file` it goes");
  return place;
}

void paste(Draft& draft, const Value& place, const std::string& lines) {
  const bool goes_before = !place["before"].is_null();
  const Value& neighbour = goes_before ? place["before"] : place["after"];
  const std::string file =
      neighbour.is_null() ? place["file"].string() : draft.item(neighbour).file;
  if (is_test_file(file)) throw SyntaxError("a file in tests/ is not read by the running site");
  std::string text = draft.file(file).text();
  if (neighbour.is_null()) {
    text += (text.empty() || text.ends_with("\n\n") ? "" : "\n") + lines;
  } else if (const auto ranges = ranges_of(draft, draft.item(neighbour)); goes_before) {
    text.insert(ranges.front().begin, lines + '\n');
  } else {
    text.insert(ranges.back().end, '\n' + lines);
  }
  set_text(draft, file, text);
}

bool has_neighbour(const Value& change) {
  return !change["before"].is_null() || !change["after"].is_null();
}

std::string add(Draft& draft, const Value& change) {
  const std::vector<std::string> kinds{"rule", "alarm", "situation"};
  const std::string kind = change["kind"].is_null() ? "rule" : to_text(change["kind"]);
  if (std::ranges::count(kinds, kind) == 0) throw SyntaxError(unknown("kind", kind, kinds));
  const std::string lines =
      change["text"].is_text() ? item_text_in(change) : as_section({kind}, table_in(change));
  Item item;
  Diagnostics ignored;
  if (const auto alone = parse_document({}, lines, ignored)) {
    item.kind = alone->children[0].key.string();
    item.data = alone->children[0].children[0].value;
  }
  const bool has_place = has_neighbour(change) || !change["file"].is_null();
  paste(draft, has_place ? change : usual_place(draft, item.data["group"]), lines);
  return "added " + name_of(item);
}

std::string move(Draft& draft, const Value& change) {
  const Item item = draft.item(change["id"]);
  if (!has_neighbour(change) || change["before"] == change["id"] || change["after"] == change["id"])
    throw SyntaxError("name another that it goes `before` or `after`");
  paste(draft, change, cut(draft, item));
  if (draft.item(change["id"]).group != item.group)
    throw Refusal({item.file, 0, 0, "that would move " + name_of(item) + " to another group"});
  return "moved " + name_of(item);
}

std::string set(Draft& draft, const Value& change) {
  const Item item = draft.item(change["id"]);
  if (change["text"].is_text()) {
    cut(draft, item, item_text_in(change));
  } else {
    set_data(draft, item, table_in(change));
  }
  return "changed " + name_of(item);
}

std::string set_enabled(Draft& draft, const Item& item, bool enabled) {
  Value data = item.data;
  data.set("enabled", enabled ? Value() : Value(false));
  if (item.data["enabled"] != Value(enabled)) set_data(draft, item, without_nulls(data));
  return (enabled ? "enabled " : "disabled ") + name_of(item);
}

std::string change_file(Draft& draft, const Value& change) {
  const std::string name = change["file"].string();
  if (change["delete"].boolean()) {
    set_text(draft, name, "");  // which is refused if it has hidden parts
    draft.remove(name);
    if (draft.files().empty() || is_test_file(draft.files()[0].name()))
      throw Refusal({name, 0, 0, "a pack needs at least one file"});
    return "deleted " + name;
  }
  if (!change["text"].is_text()) throw SyntaxError("the file's `text` is missing");
  const bool is_new = draft.find(name) == nullptr;
  if (is_new) {
    draft.check_name(name);
    draft.put(PackFile(name, ""));
  }
  set_text(draft, name, change["text"].text());
  return (is_new ? "added " : "edited ") + name;
}

}  // namespace

std::string apply_change(Draft& draft, const Value& change) {
  const std::string what = change["change"].string();
  if (what == "set") return set(draft, change);
  if (what == "add") return add(draft, change);
  if (what == "move") return move(draft, change);
  if (what == "file") return change_file(draft, change);
  if (what == "enable" || what == "disable")
    return set_enabled(draft, draft.item(change["id"]), what == "enable");
  if (what != "delete") {
    throw SyntaxError(
        unknown("change", what, {"set", "add", "enable", "disable", "delete", "move", "file"}));
  }
  const Item item = draft.item(change["id"]);
  cut(draft, item);
  return "deleted " + name_of(item);
}

}  // namespace belfry
