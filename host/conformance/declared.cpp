#include "conformance/declared.hpp"

#include "language/conform.hpp"

namespace belfry {
namespace {

using Words = std::vector<std::string_view>;

class Review {
 public:
  std::vector<std::string> faults;

  void plugin(const Value& plugin) {
    demand(plugin["name"] != "", "the plugin", "has no name");
    demand(plugin["version"] != "", "the plugin", "has no version");
    demand(plugin["devices"].size() + plugin["stages"].size() != 0, "the plugin", "has no types");
    std::vector<DeviceKind> devices;
    for (const Value& it : plugin["devices"].items()) devices.push_back(device_kind_in(it, ""));
    each(devices, "device", [&](const DeviceKind& it, const auto& where) { device(it, where); });
    std::vector<StageKind> stages;
    for (const Value& it : plugin["stages"].items()) stages.push_back(stage_kind_in(it));
    each(stages, "stage", [&](const StageKind& it, const auto& where) {
      options(it.options, where, {"type"}, BELFRY_TYPE_TRIGGER);
    });
  }

 private:
  void demand(bool kept, const std::string& where, const std::string& breach) {
    if (!kept) faults.push_back(where + ' ' + breach);
  }

  void each(const auto& items, const std::string& what, const auto& review) {
    for (const auto& item : items) {
      const std::string where = what + " `" + item.name + '`';
      demand(!item.name.empty(), where, "has no name");
      demand(find_named(items, item.name) == &item, where, "is declared twice");
      review(item, where);
    }
  }

  void device(const DeviceKind& kind, const std::string& owner) {
    options(kind.options, owner, {"type", "isolate", "defaults"}, BELFRY_TYPE_TABLE);
    each(kind.operations, owner + ", operation", [&](const OperationSpec& it, const auto& where) {
      if (it.is_pulse) return;
      options(it.parameters, where,
              {"action", "if", "timeout", "expires", "background", "retry", "fallback", "inherit"},
              BELFRY_TYPE_TABLE);
      const OptionSpec* to = find_named(it.parameters, "to");
      demand(to == nullptr || !to->is(BELFRY_OPTION_LIST), where,
             "declares `to` as a list, but gets one recipient at a time");
      demand(it.subject.empty() || find_named(it.parameters, it.subject) != nullptr, where,
             "has the subject `" + it.subject + "`, which is none of its parameters");
      demand(!it.is(BELFRY_OPERATION_INTERRUPTIBLE) || it.is(BELFRY_OPERATION_EXCLUSIVE), where,
             "is interruptible, but not exclusive");
      demand(it.expires.count() >= 0, where, "has a negative `expires_ms`");
    });
  }

  void options(const Options& all, const std::string& owner, const Words& hosts_keys,
               uint32_t last_type) {
    each(all, owner + ", key", [&](const OptionSpec& it, const auto& where) {
      demand(std::ranges::count(hosts_keys, it.name) == 0, where, "is one of the host's own");
      demand(it.type <= last_type, where,
             it.type <= BELFRY_TYPE_TRIGGER ? "has a type for stages only" : "has an unknown type");
      demand(!it.is(BELFRY_OPTION_BOUNDED) || it.minimum <= it.maximum, where,
             "has a minimum above its maximum");
      if (!it.default_value.is_null()) {
        Conformer conformer{.files_must_exist = false};
        conformer.table(Value::object(), {it});
        for (const auto& problem : conformer.problems)
          demand(false, where, "has a bad default: " + problem.message);
      }
      options(it.members, where, {}, last_type);
    });
  }
};

}  // namespace

std::vector<std::string> faults_in_declarations(const Value& plugin) {
  Review review;
  review.plugin(plugin);
  return review.faults;
}

}  // namespace belfry
