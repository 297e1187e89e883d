#include "loader/descriptor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace belfry {
namespace {

constexpr size_t largest_struct = 4096;
constexpr size_t deepest_options = 16;

// Reads no more of `theirs` than its own size says is there.
template <class Struct>
Struct widened(const Struct& theirs, const char* what) {
  if (theirs.size <= sizeof theirs.size || theirs.size > largest_struct ||
      theirs.size % alignof(void*) != 0) {
    throw std::runtime_error(fmt::format(
        "{} has a `size` of {}: set it with sizeof, and end each array with {{0}} or NULL", what,
        theirs.size));
  }
  Struct ours{};
  std::memcpy(&ours, &theirs, std::min(theirs.size, sizeof ours));
  ours.size = sizeof ours;
  return ours;
}

void require(bool present, const char* owner, const char* member) {
  if (!present) throw std::runtime_error(fmt::format("{} has no `{}`", owner, member));
}

// A function that is given its type gets the plugin's own struct, which the copy keeps in `data`.
template <auto Function, class Type>
void pass_on(Type& copy) {
  if (copy.*Function == nullptr) return;
  copy.*Function = [](const Type* ours, auto... arguments) {
    const auto* theirs = static_cast<const Type*>(ours->data);
    return (theirs->*Function)(theirs, arguments...);
  };
}

class Copy {
 public:
  explicit Copy(const belfry_plugin& theirs) : plugin_(widened(theirs, "its descriptor")) {
    if (plugin_.interface_version > BELFRY_INTERFACE) {
      throw std::runtime_error(
          fmt::format("it needs a newer belfry: its plugin interface is {}, and this one's is {}",
                      plugin_.interface_version, int{BELFRY_INTERFACE}));
    }
    plugin_.devices = types(plugin_.devices);
    plugin_.stages = types(plugin_.stages);
  }

  const belfry_plugin& plugin() const { return plugin_; }

 private:
  // Adds the entry that ends an array.
  template <class Item>
  const Item* keep(std::vector<Item> items) {
    items.emplace_back();
    const auto kept = std::make_shared<std::vector<Item>>(std::move(items));
    arrays_.push_back(kept);
    return kept->data();
  }

  // Each entry's own size leads to the next.
  template <class Struct>
  const Struct* array(const Struct* item, const char* what, const auto& finish) {
    std::vector<Struct> all;
    while (item != nullptr && item->size != 0) {
      Struct& ours = all.emplace_back(widened(*item, what));
      require(ours.name != nullptr, what, "name");
      finish(ours);
      item = reinterpret_cast<const Struct*>(reinterpret_cast<const char*>(item) + item->size);
    }
    return keep(std::move(all));
  }

  const belfry_option* options(const belfry_option* first, size_t depth = 0) {
    if (depth > deepest_options) throw std::runtime_error("its options nest more than 16 deep");
    return array(first, "an option",
                 [&](belfry_option& it) { it.members = options(it.members, depth + 1); });
  }

  template <class Type>
  const Type* const* types(const Type* const* theirs) {
    std::vector<const Type*> all;
    for (; theirs != nullptr && *theirs != nullptr; ++theirs) {
      Type ours = widened(**theirs, "a type");
      require(ours.name != nullptr, "a type", "name");
      ours.options = options(ours.options);
      ours.data = const_cast<Type*>(*theirs);
      finish(ours);
      all.push_back(keep(std::vector{ours}));
    }
    return keep(std::move(all));
  }

  void finish(belfry_device_type& type) {
    type.operations = array(type.operations, "an operation",
                            [&](belfry_operation& it) { it.parameters = options(it.parameters); });
    require(type.start != nullptr, type.name, "start");
    require(type.stop != nullptr, type.name, "stop");
    require(type.perform != nullptr || type.operations->size == 0, type.name, "perform");
    pass_on<&belfry_device_type::check>(type);
    pass_on<&belfry_device_type::check_action>(type);
    pass_on<&belfry_device_type::reset_outputs>(type);
    pass_on<&belfry_device_type::start>(type);
  }

  static void finish(belfry_stage_type& type) {
    require(type.role <= BELFRY_RECENCY, type.name, "role");
    require(type.create != nullptr, type.name, "create");
    require(type.destroy != nullptr, type.name, "destroy");
    require(type.judge != nullptr, type.name, "judge");
    pass_on<&belfry_stage_type::create>(type);
  }

  belfry_plugin plugin_;
  std::vector<std::shared_ptr<const void>> arrays_;
};

}  // namespace

const belfry_plugin& adopt(const belfry_plugin* plugin) {
  if (plugin == nullptr) throw std::runtime_error("its belfry_describe returns NULL");
  static std::mutex mutex;
  // Never destroyed, as a device's thread may outlive `main`.
  static auto& copies = *new std::map<const belfry_plugin*, Copy>;
  const std::scoped_lock lock(mutex);
  return copies.try_emplace(plugin, *plugin).first->second.plugin();
}

}  // namespace belfry
