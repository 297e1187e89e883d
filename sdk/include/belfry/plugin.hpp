// The header-only C++ layer. A plugin ends with one BELFRY_PLUGIN, which lists its DeviceTypes
// and StageTypes.
#pragma once

#include <tuple>
#include <vector>

#include <belfry/device.hpp>
#include <belfry/json.hpp>
#include <belfry/plugin.h>
#include <belfry/stage.hpp>

namespace belfry::detail {

template <class... Types>
class Plugin {
 public:
  Plugin(const char* name, const char* version, Types... types) : types_(std::move(types)...) {
    std::apply([this](auto&... type) { (this->add(type.to_c()), ...); }, types_);
    devices_.push_back(nullptr);
    stages_.push_back(nullptr);
    raw_ = {sizeof raw_, BELFRY_INTERFACE, name, version, devices_.data(), stages_.data()};
  }

  const belfry_plugin* to_c() const { return &raw_; }

 private:
  void add(const belfry_device_type* type) { devices_.push_back(type); }
  void add(const belfry_stage_type* type) { stages_.push_back(type); }

  std::tuple<Types...> types_;
  std::vector<const belfry_device_type*> devices_;
  std::vector<const belfry_stage_type*> stages_;
  belfry_plugin raw_{};
};

}  // namespace belfry::detail

#define BELFRY_PLUGIN(name, version, ...)                                            \
  extern "C" [[gnu::visibility("default")]] const belfry_plugin* belfry_describe() { \
    static const ::belfry::detail::Plugin plugin(name, version, __VA_ARGS__);        \
    return plugin.to_c();                                                            \
  }
