// What edits leave alone, over every pack in the repository and some odd spellings.
#include <gmock/gmock.h>

#include <set>

#include "editor/changes.hpp"
#include "editor/diff.hpp"
#include "editor/saving.hpp"
#include "editor/words.hpp"
#include "support/dice.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

constexpr const char* odd_spellings = R"toml(
"\u0064evice" . 'a b'.password = "hunter2" # hunter2
device.c = { type = "x", # hunter2
  password = '''
[[rule]]
hunter2''' }
situation = [ # inline
  { id = "s1", detect.all = ["a", "b"] }, { id = "s2", detect = { on = "x" } } # last
]

  [[ 'rule' ]]  # heading
  id = "a"
  on = [ "x" , # one
         "y"   # two
       , "z" ]
  if = """
# no comment, and no [device.x]"""" # a comment
  recency.type = "single"  # dotted
  recency."period" = '1h'
  when = 1979-05-27 07:32:00Z
  empty = { }
  [rule.require]
  # inside
  type = "schedule"
  from = 07:00
  [[rule.do]]  # first
  action = "log"
  [rule.do.fields.deep]
  x = []
  # above the second
  [[rule.do]]
  action = "wait"

[[alarm]]
id = "b"
[secret.pin]
in_tests = "hunter2"

# hunter2 was the old one

[[alarm.steps]]
do = [{ action = "log" }]

# [device.old]
# password = "hunter2"

[[rule]]
id = "c"
on = "no newline")toml";

Value any_value(Dice& dice) {
  return json(dice.pick({"1", "-2.5", "true", R"("a \"#\"\n\\ é")", "[]", "{}", R"(["x",[1]])",
                         R"({"a b":1,"c":{"d":[]}})", R"([{"action":"log"},{"x":{"y":1}}])"}));
}

Value mutated(const Value& value, Dice& dice) {
  if (dice.one_in(8)) return any_value(dice);
  if (!value.is_list() && !value.is_object()) return value;
  Value result = value.is_list() ? Value::list() : Value::object();
  if (value.is_list() && dice.one_in(5)) result.push(any_value(dice));
  for (const Value& item : value.items()) {
    if (!dice.one_in(5)) result.push(mutated(item, dice));
    if (dice.one_in(5)) result.push(dice.one_in(2) ? item : any_value(dice));
  }
  for (const auto& [name, member] : value.members()) {
    if (!dice.one_in(6)) result.add(name, mutated(member, dice));
  }
  if (value.is_object() && dice.one_in(3))
    result.set(dice.pick({"new", "a.b", ""}), any_value(dice));
  return result;
}

std::multiset<std::string> comments_in(const std::string& bytes) {
  const std::string text = plain_text(bytes);
  const Outline outline(text);
  std::multiset<std::string> all;
  for (const Range comment : outline.comments) all.emplace(comment.in(text));
  return all;
}

std::string as_on_windows(const std::string& text) {
  std::string bytes = "\uFEFF";
  for (const char letter : text) bytes += letter == '\n' ? "\r\n" : std::string(1, letter);
  return bytes;
}

class Trials {
 public:
  explicit Trials(const std::string& bytes)
      : bytes_(bytes), draft_(folder_.write("a.toml", bytes)) {}

  void run(Dice& dice, int rounds) {
    ASSERT_THAT(draft_.errors(), testing::IsEmpty());
    EXPECT_EQ(
        after({{"change", "file"}, {"file", "a.toml"}, {"text", file().text()}}).files()[0].bytes(),
        bytes_);
    const auto items = draft_.items();
    for (const Item& item : items) EXPECT_NE(in_words(item, {}).size(), 0U);
    for (int round = 0; round < rounds && !items.empty(); ++round) {
      const Item& item = items[dice.below(items.size())];
      try_a_form(item, dice);
      if (round < 2) try_there_and_back(item);
    }
  }

 private:
  const PackFile& file() const { return draft_.files()[0]; }

  Draft after(std::initializer_list<Member> change) const {
    Draft draft = draft_;
    apply_change(draft, Value::object(change));
    return draft;
  }

  void try_a_form(const Item& item, Dice& dice) const {
    Value data = mutated(item.data, dice);
    data.set("id", item.data["id"]);
    SCOPED_TRACE(to_json(data));
    const Draft edited = after({{"change", "set"}, {"id", data["id"]}, {"data", data}});
    const PackFile& result = edited.files()[0];
    EXPECT_EQ(edited.item(data["id"]).data, data);
    EXPECT_EQ(comments_in(result.bytes()), comments_in(bytes_));
    if (bytes_.starts_with("\uFEFF") && bytes_.ends_with('\n')) {
      EXPECT_EQ(result.bytes(), as_on_windows(plain_text(result.bytes())));
    }
    const std::string old = plain_text(bytes_);
    const std::string fresh = plain_text(result.bytes());
    const auto ranges = item_ranges(Outline(old))[item.path()];
    if (ranges.empty()) return;
    EXPECT_TRUE(fresh.starts_with(old.substr(0, ranges.front().begin))) << fresh;
    EXPECT_TRUE(fresh.ends_with(old.substr(ranges.back().end))) << fresh;
  }

  void try_there_and_back(const Item& item) const {
    const Value& id = item.data["id"];
    if (!bytes_.ends_with('\n') || !item.data["enabled"].is_null()) return;
    Draft draft = after({{"change", "disable"}, {"id", id}});
    apply_change(draft, Value::object({{"change", "enable"}, {"id", id}}));
    EXPECT_EQ(draft.files()[0].bytes(), bytes_);
    if (item_ranges(Outline(file().text()))[item.path()].empty()) return;
    draft = after({{"change", "add"}, {"before", id}, {"data", json(R"({"id":"?"})")}});
    apply_change(draft, Value::object({{"change", "delete"}, {"id", "?"}}));
    EXPECT_EQ(draft.files()[0].bytes(), bytes_);
  }

  Folder folder_;
  std::string bytes_;
  Draft draft_;
};

TEST(Layout, EditsToEveryPackInTheRepositoryLeaveTheRestAsItIs) {
  std::set<std::string> files;
  for (const char* folder : {TEST_FOLDER "/../../rules", TEST_FOLDER "/.."}) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".toml" && Draft(entry.path()).errors().empty())
        files.insert(entry.path());
    }
  }
  EXPECT_GT(files.size(), 50U);
  Dice dice(1);
  for (const std::string& file : files) {
    SCOPED_TRACE(file);
    const std::string text = plain_text(read_file(file));
    Trials(dice.one_in(2) ? text : as_on_windows(text)).run(dice, 4);
  }
}

TEST(Layout, OddSpellingsAreEditedAndHiddenToo) {
  const PackFile file("a.toml", odd_spellings);
  EXPECT_THAT(file.text(), Not(HasSubstr("hunter2")));
  EXPECT_THAT(file.text(), HasSubstr("# no comment, and no [device.x]"));
  EXPECT_THROW(file.edited_to(file.text().substr(0, file.text().find("\n[[alarm.steps]]")) +
                              file.text().substr(file.text().find("[[alarm.steps]]"))),
               Refusal);
  Dice dice(2);
  Trials(odd_spellings).run(dice, 150);
  Trials(as_on_windows(odd_spellings + std::string("\n"))).run(dice, 50);
}

TEST(Words, AlarmsAndSituationsReadAsClauses) {
  const auto words = [](const char* kind, const char* data) {
    return in_words({.file = "", .kind = kind, .data = json(data), .group = {}}, {});
  };
  EXPECT_EQ(words("alarm", R"({"raise":{"on":"mains","if":"n>=2 and not value","for":"5s"},
      "steps":[{"after":"1m","do":{"action":"sms.send","to":["a","b"],"text":"x"}}]})"),
            json(R"(["Raised when mains happens and n is at least 2 and value is off for 5s",
      "ends when that is no longer so","after 1m, sms: send “x” to a and b"])"));
  EXPECT_EQ(words("situation",
                  R"({"detect":{"sequence":["a",{"any":["b",{"if":"value"}],"within":"1m"}]}})"),
            Value::list({"Detected when a happens, then (b happens, or value is on) within 1m"}));
}

TEST(Layout, HunksTurnOneListIntoTheOther) {
  Dice dice(3);
  for (int round = 0; round < 500; ++round) {
    std::array<std::string, 2> lists;
    for (std::string& list : lists) {
      for (size_t left = dice.below(9); left > 0; --left) list += dice.pick({"a", "b", "c"});
    }
    std::string result = lists[0];
    for (const Hunk& it : diff(lists[0], lists[1]))
      result.replace(it.to, it.removed, lists[1], it.to, it.added);
    EXPECT_EQ(result, lists[1]) << lists[0];
  }
  EXPECT_EQ(diff(std::string("abcdef"), std::string("bcdefa")).size(), 2U);
}

TEST(Saving, WritesNothingIfAnyFileHasChangedSinceItWasRead) {
  for (const char* name : {"a.toml", "b.toml", "c.toml", "c.toml.txt", "tests/a.toml"}) {
    const Folder folder;
    folder.write("a.toml", "# a\n");
    folder.write("b.toml", "# b\n");
    const Draft before(folder.path());
    Draft after = before;
    after.put(PackFile("a.toml", "# edited\n"));
    EXPECT_TRUE(before.is_as_on_disk());
    folder.write(name, "# by hand\n");
    EXPECT_THROW(write_pack(before, after), Conflict) << name;
    EXPECT_NE(read_file(folder.path("a.toml")), "# edited\n");
  }
}

}  // namespace
}  // namespace belfry::test
