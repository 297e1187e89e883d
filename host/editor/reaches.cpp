#include "editor/reaches.hpp"

#include <belfry/json.hpp>

#include "language/syntax_error.hpp"
#include "language/template.hpp"

namespace belfry {
namespace {

// The ways in which an expression can come by a secret, or by the digits that someone keys.
class Secrets {
 public:
  Secrets(const Draft& draft, Catalog& catalog) {
    const Value devices = draft.table("device");
    for (const auto& [name, device] : devices.members()) {
      if (const auto kind = catalog.device(device["type"].text()))
        fields_.insert(kind->secret_fields.begin(), kind->secret_fields.end());
    }
    if (fields_.empty()) return;
    for (const Item& item : draft.items()) {
      walk(item.data["detect"], {}, [&](std::string_view key, const Value& it) {
        if (key == "name") nodes_.insert(it.string());
      });
    }
  }

  bool hold(const Value& name) const {
    return fields_.contains(name.string()) || nodes_.contains(name.string());
  }

  template <class Parsed>
  bool are_read_by(const Value& source) const {
    std::set<const Expression*> suspects;
    std::set<const Expression*> cleared;
    const auto visit = [&](const Expression& it) {
      using Kind = Expression::Kind;
      if ((it.kind == Kind::call && it.value == "secret") ||
          (it.kind == Kind::name && hold(it.value)) ||
          (it.kind == Kind::fields && !fields_.empty())) {
        suspects.insert(&it);
      }
      if (it.kind != Kind::reach) return;
      // One plain member of all the fields, or of a node's, is harmless.
      const Expression& whole = it.operands[0];
      const Expression& member = it.operands[1];
      const bool has_fields = whole.kind == Kind::fields || nodes_.contains(whole.value.string());
      if (has_fields && member.kind == Kind::constant && !hold(member.value))
        cleared.insert(&whole);
    };
    try {
      if constexpr (std::same_as<Parsed, Template>) {
        Template(source).walk(visit);
      } else {
        Expression::parse(source.text()).walk(visit);
      }
    } catch (const SyntaxError&) {
      return false;  // it is plain text, or `check` refuses it
    }
    return !std::ranges::includes(cleared, suspects);
  }

 private:
  std::set<std::string> fields_;
  std::set<std::string> nodes_;  // a situation's named node holds a whole event's fields
};

class Reaches {
 public:
  Reaches(const Draft& draft, const PackFile& file, Catalog& catalog)
      : catalog_(catalog),
        secrets_(draft, catalog),
        devices_(draft.table("device")),
        folder_((draft.folder() / file.name()).parent_path()) {
    for (const auto& [name, stage] : file.shown()["stage"].members()) look_at("require", stage);
    for (const auto& [kind, table] : file.shown().members()) {
      if (kind == "lookup" || kind == "points" || kind == "rota") continue;
      for (const Value& item : table.is_list() ? table.items() : std::span(&table, 1)) {
        is_in_test_ = kind == "test";
        owner_ = item["id"].string();
        walk(item, kind.text(), [&](std::string_view key, const Value& it) { look_at(key, it); });
      }
    }
  }

  std::set<Reach> found;

 private:
  void look_at(std::string_view key, const Value& table) {
    if (table["if"].is_text() && secrets_.are_read_by<Expression>(table["if"]))
      found.insert({Reach::Kind::secret, table["if"].string(), to_json(table["on"])});
    look_at_text(key, table);
    for (const auto& [output, until] : table["hold"].members()) look_at_text({}, output);
    if (key == "steps" && !table["reload"].is_null())
      found.insert({Reach::Kind::pack, to_text(table["reload"]), folder_});
    if (key == "require" || key == "recency") {
      if (const auto* stage =
              table["type"].is_text() ? catalog_.stage(table["type"].text()) : nullptr)
        look_at_options(table, stage->kind.options);
    }
    if (const OperationSpec* operation = operation_named(table["action"].text())) {
      look_at_options(table, operation->parameters);
      walk(table["inherit"], {}, [&](std::string_view, const Value& name) {
        const OptionSpec* spec = find_named(operation->parameters, name.text());
        if (spec != nullptr && spec->type == BELFRY_TYPE_FILE)
          found.insert({Reach::Kind::computed_file, "inherit = " + to_json(name), owner_});
      });
    }
  }

  void look_at_text(std::string_view key, const Value& text) {
    if (!text.is_text() || is_in_test_) return;
    // Any text may be a template, as a member of `fields` or `json` can have any name.
    const bool is_key = key == "key" || key == "distinct";
    if ((is_key && secrets_.hold(text)) || secrets_.are_read_by<Template>(text))
      found.insert({Reach::Kind::secret, text.string(), owner_});
  }

  const OperationSpec* operation_named(std::string_view action) const {
    const size_t dot = action.find('.');
    const Value& type = devices_[action.substr(0, dot)]["type"];
    const auto kind =
        dot != std::string_view::npos && type.is_text() ? catalog_.device(type.text()) : nullptr;
    return kind ? find_named(kind->operations, action.substr(dot + 1)) : nullptr;
  }

  static bool has_files(const OptionSpec& spec) {
    return spec.type == BELFRY_TYPE_FILE || std::ranges::any_of(spec.members, has_files);
  }

  void look_at_options(const Value& table, const Options& options) {
    for (const OptionSpec& spec : options) {
      if (!has_files(spec)) continue;
      walk(table[spec.name], {}, [&](std::string_view, const Value& it) {
        if (it.is_object()) look_at_options(it, spec.members);
        if (it.text().find_first_of("{}") != std::string_view::npos) {
          found.insert({Reach::Kind::computed_file, it.string(), owner_});
        } else if (it.is_text() && spec.type == BELFRY_TYPE_FILE) {
          found.insert({Reach::Kind::file, it.string(), folder_});
        }
      });
    }
  }

  Catalog& catalog_;
  Secrets secrets_;
  Value devices_;
  std::string folder_;
  std::string owner_;
  bool is_in_test_ = false;
};

}  // namespace

std::set<Reach> reaches_of(const PackFile& file, const Draft& draft, Catalog& catalog) {
  return Reaches(draft, file, catalog).found;
}

}  // namespace belfry
