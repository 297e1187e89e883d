// The real belfry on the kernel's real GPIO code. guest/boot runs these under qemu.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "simulated_chip.hpp"
#include "support/live_site.hpp"

namespace belfry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Logs each change of an input, and lets a test set outputs.
std::string pack(const std::string& options) {
  return R"(
    [[rule]]
    id = "changes"
    on = "io/{name}"
    do = [{ action = "log", text = "{name} {value}" }]
    [[rule]]
    id = "set"
    on = "set/{output}/{to}"
    do = [{ action = "io.set", output = "{output}", value = "{to}", retry = ["1h"] }]
    [device.io]
    type = "gpio"
  )" + options +
         '\n';
}

class Gpio : public testing::Test {
 protected:
  void start(const std::string& text) {
    site.emplace(text);
    ASSERT_TRUE(eventually([&] { return site->online("io"); })) << site->status();
  }

  void expect_history(unsigned line, const std::string& steps) const {
    eventually([&] { return chip.history(line) == steps; });
    EXPECT_EQ(chip.history(line), steps) << "line " << line;
  }

  void expect_point(const std::string& name, const Value& value) const {
    EXPECT_TRUE(eventually([&] { return site->point(name) == value; })) << site->status();
  }

  void expect_logged(const std::vector<std::string>& texts) const {
    eventually([&] { return site->logged().size() >= texts.size(); });
    EXPECT_EQ(site->logged(), texts);
  }

  void expect_troubles(const Value& troubles) const {
    EXPECT_TRUE(eventually([&] { return device("io")["troubles"] == troubles; })) << device("io");
  }

  void expect_offline(const std::string& name, const std::string& reason) const {
    EXPECT_TRUE(eventually([&] {
      const Value state = device(name);
      return state["online"] == false && state["reason"].text().find(reason) != std::string::npos;
    })) << device(name);
  }

  void expect_error(const std::string& text) const {
    EXPECT_TRUE(eventually([&] { return site->errors().find(text) != std::string::npos; })) << text;
  }

  void reload(const std::string& text) {
    const Result result = site->reload(text);
    ASSERT_EQ(result.status, 0) << result.err;
  }

  Value device(const std::string& name) const { return site->status()["devices"][name]; }

  Result run_on_pack(const std::string& command) const {
    return run(belfry_command({command, site->folder().path("site.toml")}));
  }

  static void freeze(pid_t process) {
    ::kill(process, SIGSTOP);
    ASSERT_TRUE(eventually([&] {
      return std::ranges::all_of(
          std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process)),
          [](const auto& task) {
            return read_file(task.path() / "stat").find(") T ") != std::string::npos;
          });
    }));
  }

  // Neither process gets to tidy up.
  void kill_everything(pid_t child) {
    freeze(site->process().pid());
    ::kill(child, SIGKILL);
    site->kill();
  }

  SimulatedChip chip;
  std::optional<LiveSite> site;
};

TEST_F(Gpio, InputsStartAtTheirLevelsAndFollowThem) {
  chip.pull(5, true);
  chip.pull(6, true);
  chip.pull(7, true);
  start(pack(R"(
    inputs.panic = { line = 4, bias = "pull-up", active_low = true }
    inputs.door = { line = 5, bias = "pull-down" }
    inputs.leak = { line = 6 }
    inputs.mains = { line = 7, bias = "disabled", active_low = true })"));
  const Value points = site->status()["points"];
  EXPECT_EQ(points["io/panic"]["value"], false);
  EXPECT_EQ(points["io/door"]["value"], false);
  EXPECT_EQ(points["io/leak"]["value"], true);
  EXPECT_EQ(points["io/mains"]["value"], false);

  chip.pull(4, false);
  expect_logged({"panic true"});
  chip.pull(6, false);
  expect_logged({"panic true", "leak false"});

  // libgpiod 1.6 is libgpiod.so.2, and libgpiod 2 is libgpiod.so.3.
  const char* major = std::getenv("LIBGPIOD_MAJOR");
  ASSERT_NE(major, nullptr);
  EXPECT_THAT(read_file(fmt::format("/proc/{}/maps", site->pid_of("io"))),
              HasSubstr(fmt::format("libgpiod.so.{}", std::stoi(major) + 1)));
}

TEST_F(Gpio, BouncesDoNotCountButAPressDoesEvenWhileBelfryIsStalled) {
  start(pack(R"(
    inputs.noisy = { line = 1, debounce = "1m" }
    inputs.button = { line = 2, debounce = "20ms" }
    inputs.raw = { line = 3, debounce = "0s" })"));
  const pid_t child = site->pid_of("io");
  for (int i = 0; i < 10; ++i) chip.pull(1, i % 2 == 0);

  freeze(child);
  chip.pull(2, true);
  std::this_thread::sleep_for(100ms);  // the length of the press
  chip.pull(2, false);
  ::kill(child, SIGCONT);
  expect_logged({"button true", "button false"});

  // More edges than the kernel keeps: with libgpiod 1.6 the last that it has is a fall.
  freeze(child);
  for (int i = 0; i < 41; ++i) chip.pull(3, i % 2 == 0);
  ::kill(child, SIGCONT);
  expect_point("io/raw", true);
  EXPECT_THAT(site->events("io/noisy"), ElementsAre());
}

TEST_F(Gpio, OutputsNeverGlitchFromStartThroughACrashToStop) {
  start(pack(R"(
    outputs.horn = { line = 27, active_low = true }
    outputs.lamp = { line = 22 }
    outputs.lock = { line = 23, initial = true })"));
  site->emit("set/horn/on");
  site->emit("set/lock/off");
  ASSERT_TRUE(eventually([&] { return site->journal("done").size() == 2; }));
  expect_history(27, "output high, low");

  ::kill(site->pid_of("io"), SIGKILL);
  expect_history(23, "output high, low, output low");
  site->stop();
  expect_history(27, "output high, low, output low, high");
  expect_history(22, "output low, output low");
  expect_history(23, "output high, low, output low, high");
}

TEST_F(Gpio, AReloadTouchesOnlyWhatChanged) {
  start(pack(R"(
    inputs = { same = { line = 1 }, biased = { line = 2 }, gone = { line = 3 } }
    [device.io.outputs]
    horn = { line = 10, active_low = true }
    dropped = { line = 11 }
    moved = { line = 12 }
    flipped = { line = 13 }
    turned = { line = 14 })"));
  for (const std::string output : {"horn", "dropped", "moved"}) site->emit("set/" + output + "/on");
  expect_history(12, "output low, high");

  reload(pack("chip = '" + chip.path() + R"('
    inputs = { same = { line = 1 }, biased = { line = 2, bias = "pull-up" }, turned = { line = 14 } }
    [device.io.outputs]
    horn = { line = 10, active_low = true }
    moved = { line = 15 }
    flipped = { line = 13, active_low = true }
    added = { line = 3, initial = true })"));
  expect_point("io/turned", false);
  expect_history(1, "input");
  expect_history(2, "input, input");
  expect_history(3, "input, output high");
  expect_history(10, "output high, low");
  expect_history(11, "output low, high, low");
  expect_history(12, "output low, high, low");
  expect_history(13, "output low, high");
  expect_history(14, "output low, input");
  expect_history(15, "output high");
  expect_point("io/gone", nullptr);
  EXPECT_NO_THROW(Rival(chip, 11));
  chip.pull(1, true);
  expect_point("io/same", true);
}

TEST_F(Gpio, AHeldLineHurtsOnlyItselfAndRecovers) {
  std::optional<Rival> on_input(std::in_place, chip, 1);
  std::optional<Rival> on_output(std::in_place, chip, 10);
  const std::string lines = R"(
    chip = "pinctrl-rp1"
    inputs = { held = { line = 1 }, free = { line = 2 } }
    outputs.horn = { line = 10, active_low = true }
    outputs.lamp = { line = 11 }
  )";
  start(pack(lines + "outputs.beyond = { line = 32 }"));
  expect_troubles(Value::object({{"line 1", "held: the line is held by \"rival\""},
                                 {"line 10", "horn: the line is held by \"rival\""},
                                 {"line 32", "beyond: the chip has only lines 0 to 31"}}));
  chip.pull(1, true);
  chip.pull(2, true);
  expect_point("io/free", true);
  expect_point("io/held", nullptr);
  site->emit("set/lamp/on");
  expect_history(11, "output low, high");
  site->emit("set/horn/on");
  site->emit("set/siren/on");
  expect_error("there is no output `siren`");
  EXPECT_THAT(site->errors(), HasSubstr("horn: the line is held by \"rival\""));

  on_input.reset();
  on_output.reset();
  expect_point("io/held", true);
  // The host tries the refused `set` again as soon as the line is back.
  expect_history(10, "output high, low");
  reload(pack(lines));
  expect_troubles(Value::object());
}

TEST_F(Gpio, ResetOutputsUndoesWhatADeadBelfryLeftOn) {
  start(pack(R"(
    inputs.panic = { line = 1 }
    outputs.horn = { line = 27, active_low = true }
    outputs.lamp = { line = 22 })"));
  site->emit("set/horn/on");
  expect_history(27, "output high, low");
  const Result while_running = run_on_pack("reset-outputs");
  EXPECT_EQ(while_running.status, 1);
  EXPECT_THAT(while_running.err, HasSubstr("horn: the line is held by \"belfry\""));

  kill_everything(site->pid_of("io"));
  EXPECT_EQ(run_on_pack("check").status, 0);
  expect_history(27, "output high, low");
  EXPECT_TRUE(eventually([&] { return run_on_pack("reset-outputs").status == 0; }));
  expect_history(27, "output high, low, output high");

  const Rival rival(chip, 22);
  EXPECT_THAT(run_on_pack("reset-outputs").err, HasSubstr("lamp: the line is held by \"rival\""));
  expect_history(27, "output high, low, output high, output high");
  expect_history(1, "input");
}

TEST_F(Gpio, APulseEndsEvenIfBelfryIsKilled) {
  // `lock` starts on, so that only the pulse's stored end can turn it off after a restart.
  start(pack(R"(
    outputs = { door = { line = 10 }, lock = { line = 11, initial = true } }
    [[rule]]
    id = "door"
    on = "door/{length}"
    do = [{ action = "io.pulse", output = "door", for = "{length}" }]
    [[rule]]
    id = "lock"
    on = "unlock"
    do = [{ action = "io.set", output = "lock", value = false },
          { action = "io.pulse", output = "lock", for = "8s" }])"));
  site->emit("door/200ms");
  expect_history(10, "output low, high, low");

  const pid_t child = site->pid_of("io");
  site->emit("unlock");
  expect_history(11, "output high, low, high");
  site->emit("all/stored");
  kill_everything(child);
  site->start();
  expect_history(11, "output high, low, high, output high, low");
}

TEST_F(Gpio, ChipsAreFoundByLabelWhateverTheirNumber) {
  const SimulatedChip twin("expander");
  const SimulatedChip other_twin("expander");
  const SimulatedChip last("relay board");
  std::filesystem::create_symlink(chip.path(), "/dev/gpiochip40");
  const auto named = [](const std::string& device, const std::string& name, unsigned line) {
    return fmt::format("[device.{}]\ntype = 'gpio'\nchip = '{}'\noutputs.out.line = {}\n", device,
                       name, line);
  };
  start(pack("outputs.out.line = 1") + named("label", "relay board", 2) +
        named("path", twin.path(), 3) + named("number", other_twin.name(), 4) +
        named("twins", "expander", 5) + named("typo", "relayboard", 6) +
        named("other", "/dev/null", 7));
  for (const auto& claim :
       {std::pair(&std::as_const(chip), 1), {&last, 2}, {&twin, 3}, {&other_twin, 4}}) {
    EXPECT_TRUE(eventually([&] { return claim.first->history(claim.second) == "output low"; }));
  }
  expect_offline("twins", "more than one GPIO chip is labelled \"expander\"");
  expect_offline("typo", last.path() + " is \"relay board\"");
  expect_offline("other", "/dev/null: it is not a GPIO chip");
  site.reset();
  std::filesystem::remove("/dev/gpiochip40");
}

TEST(GpioDefault, IsTheHeaderOfAnyPi) {
  const Folder folder;
  const auto reset =
      belfry_command({"reset-outputs", folder.write("site.toml", pack("outputs.out.line = 1"))});
  const SimulatedChip first("raspberrypi-exp-gpio");
  EXPECT_THAT(run(reset).err, HasSubstr("no GPIO chip is a Raspberry Pi's header"));
  for (const char* label : {"pinctrl-bcm2835", "pinctrl-bcm2711", "pinctrl-rp1"}) {
    const SimulatedChip header(label);
    EXPECT_EQ(run(reset).status, 0);
    EXPECT_EQ(header.history(1), "output low") << label;
    EXPECT_EQ(first.history(1), "");
  }
}

TEST_F(Gpio, AChipMayComeLateAndBeUnplugged) {
  site.emplace(pack("chip = 'usb'\noutputs.horn.line = 1\ninputs.button.line = 2"));
  expect_offline("io", "no GPIO chip is labelled \"usb\"");
  std::optional<SimulatedChip> usb(std::in_place, "usb");
  expect_point("io/button", false);
  site->emit("set/horn/on");
  ASSERT_TRUE(eventually([&] { return usb->is_high(1); }));

  usb.reset();
  expect_offline("io", "no GPIO chip is labelled \"usb\"");
  expect_point("io/button", nullptr);
  usb.emplace("usb");
  usb->pull(2, true);
  expect_point("io/button", true);
  EXPECT_EQ(usb->history(1), "output low");
  site.reset();
}

}  // namespace
}  // namespace belfry::test
