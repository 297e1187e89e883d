// An input device: reports the temperature in a file such as /sys/class/thermal/thermal_zone0/temp.
#include <fstream>

#include <belfry/plugin.hpp>

using namespace belfry;

class Thermometer {
 public:
  explicit Thermometer(const DeviceSetup& setup)
      : poller_([setup](const std::stop_token& stop) { poll(setup, stop); }) {}

 private:
  static void poll(const DeviceSetup& setup, const std::stop_token& stop) {
    const Duration every(setup.options["every"].integer());
    std::mutex mutex;
    std::condition_variable_any pause;
    std::unique_lock lock(mutex);
    for (bool first = true; !stop.stop_requested();) {
      if (double thousandths = 0; std::ifstream(setup.options["path"].c_str()) >> thousandths) {
        setup.host.online();
        setup.host.report("celsius", thousandths / 1000, std::exchange(first, false));
      } else {
        setup.host.offline("cannot read " + setup.options["path"].string());
      }
      pause.wait_for(lock, stop, every, [] { return false; });
    }
  }

  std::jthread poller_;  // its destructor ends the pause and waits, so no call outlives the device
};

BELFRY_PLUGIN("thermometer", "1.0",
              DeviceType<Thermometer>("thermometer", "Reads thousandths of a degree from a file",
                                      {option::text("path", "The file").required(),
                                       option::duration("every", "How often to read it")
                                           .between(10, 3'600'000)
                                           .by_default("10s")})
                  .connects())
