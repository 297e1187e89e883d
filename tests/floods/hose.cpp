// A source that is never empty, a source that keeps a beat, and an output that is as slow as told.
#include <fstream>
#include <thread>

#include <belfry/plugin.hpp>

namespace belfry {
namespace {

int64_t microseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

// Every name is new: 0, 1, 2 and so on, and then `end`.
class Hose {
 public:
  explicit Hose(const DeviceSetup& setup)
      : thread_([host = setup.host, options = setup.options](const std::stop_token& stop) {
          pour(host, options, stop);
        }) {}

 private:
  static void pour(const Host& host, const Value& options, const std::stop_token& stop) {
    const Value padding = std::string(static_cast<size_t>(options["bytes"].integer()), 'x');
    const Value& as = options["as"];
    for (int64_t n = 0; n != options["count"].integer() && !stop.stop_requested(); ++n) {
      std::this_thread::sleep_for(Duration(options["every"].integer()));
      const std::string name = "n/" + std::to_string(n);
      const Value fields = Value::object({{"at", microseconds()}, {"padding", padding}});
      if (as == "events") host.event(name, fields);
      if (as == "reports") host.report(name, fields);
      if (as == "errors") host.error(name);
    }
    host.event("end", {});
  }

  std::jthread thread_;
};

// Notes when an attempt with `at` starts, as a line "NOW AT" in microseconds.
class Drain {
 public:
  explicit Drain(const DeviceSetup& setup)
      : host_(setup.host), takes_(setup.options["takes"].integer()) {
    if (setup.options["file"].is_text()) file_.open(setup.options["file"].string());
  }

  void take(const Attempt& attempt) {
    if (const Value& at = attempt.parameters["at"]; !at.is_null())
      file_ << microseconds() << ' ' << at.integer() << '\n' << std::flush;
    worker_.post([this, id = attempt.id, end = std::chrono::steady_clock::now() + takes_] {
      std::this_thread::sleep_until(end);
      host_.answer(id, Answer::done());
    });
  }

 private:
  Host host_;
  Duration takes_;
  std::ofstream file_;
  Worker worker_;
};

Operation taking(const char* name) {
  return {name, "Takes its time", {option::integer("at", "When"), option::text("to", "Whom")}};
}

}  // namespace

BELFRY_PLUGIN(
    "hose", "1",
    DeviceType<Hose>("hose", "Floods",
                     {option::text("as", "What it sends")
                          .one_of({"events", "reports", "errors"})
                          .by_default("events"),
                      option::integer("count", "How many; by default without end").by_default(-1),
                      option::integer("bytes", "Of padding").by_default(0),
                      option::duration("every", "The pause before each").by_default("0s")}),
    DeviceType<Drain>("drain", "Is slower than a hose",
                      {option::text("file", "For its notes"),
                       option::duration("takes", "For an attempt").by_default("100ms")})
        .operation(taking("take"), &Drain::take)
        .operation(taking("take_once").unsafe_to_repeat(), &Drain::take)
        .operation(taking("take_in_turn").exclusive_by("to"), &Drain::take))

}  // namespace belfry
