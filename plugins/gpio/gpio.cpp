// The gpio device: contacts become points, and rules drive relays.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/eventfd.h>

#include <belfry/plugin.hpp>

#include "bank.hpp"
#include "find_chip.hpp"

namespace belfry::gpio {
namespace {

// Serves a bank from a thread of its own, for as long as this lasts.
class Watcher {
 public:
  Watcher(Bank& bank, std::mutex& mutex)
      : stop_(eventfd(0, EFD_CLOEXEC), "cannot make an event"),
        thread_([&, this] { watch(bank, mutex); }) {}
  Watcher(const Watcher&) = delete;
  ~Watcher() { eventfd_write(stop_.get(), 1); }

 private:
  void watch(Bank& bank, std::mutex& mutex) const {
    while (true) {
      std::unique_lock lock(mutex);
      bank.serve();
      auto waiting = bank.descriptors();
      const auto pause = std::chrono::ceil<std::chrono::milliseconds>(bank.due() - Clock::now());
      lock.unlock();
      waiting.push_back({stop_.get(), POLLIN, 0});
      poll(waiting.data(), waiting.size(), std::max(0, static_cast<int>(pause.count())));
      if (waiting.back().revents != 0) return;
    }
  }

  Descriptor stop_;
  std::jthread thread_;
};

class Gpio {
 public:
  explicit Gpio(const DeviceSetup& setup)
      : host_(setup.host), bank_(host_, Wiring::from(setup.options), setup.outputs) {
    watcher_.emplace(bank_, mutex_);
  }

  static void check(const Value& options, const Problems& problems) {
    Wiring::check(options, problems);
  }

  static void check_action(const Value& options, std::string_view /*operation*/,
                           const Value& parameters, const Problems& problems) {
    const Value& output = parameters["output"];
    if (output.is_null() || options["outputs"].find(output.text()) != nullptr) return;
    std::vector<std::string_view> names;
    for (const Member& member : options["outputs"].members()) names.push_back(member.name.text());
    if (names.empty()) names.emplace_back("none");
    problems.add({"output"}, fmt::format("there is no output `{}`; this device has {}",
                                         output.text(), fmt::join(names, ", ")));
  }

  static void reset_outputs(const Value& options, const Problems& problems) {
    const Wiring wiring = Wiring::from(options);
    if (wiring.outputs.empty()) return;
    const auto chip = find_chip(wiring.chip);
    for (const auto& [line, output] : wiring.outputs) {
      try {
        chip->claim_output(line, output.level_for(output.initial));
      } catch (const std::system_error& error) {
        problems.add({"outputs", output.name}, output.name + ": " + explain(*chip, line, error));
      }
    }
  }

  void set(const Attempt& attempt) {
    const Value& with = attempt.parameters;
    const std::scoped_lock lock(mutex_);
    host_.answer(attempt.id, bank_.set(with["output"].string(), with["value"].boolean()));
  }

  bool reconfigure(const Value& options) {
    // A line stays claimed while a thread polls it. Edges wait in the kernel meanwhile.
    watcher_.reset();
    bank_.rewire(Wiring::from(options));
    watcher_.emplace(bank_, mutex_);
    return true;
  }

 private:
  Host host_;
  std::mutex mutex_;
  Bank bank_;
  std::optional<Watcher> watcher_;
};

}  // namespace

BELFRY_PLUGIN("gpio", "1.0",
              DeviceType<Gpio>("gpio", "Contacts and relays on a GPIO chip", Wiring::options())
                  .connects()
                  .operation(Operation("set", "Turns an output on or off",
                                       {option::text("output", "The output's name").required(),
                                        option::boolean("value", "True is on").required()})
                                 .replaces_by("output"),
                             &Gpio::set))

}  // namespace belfry::gpio
