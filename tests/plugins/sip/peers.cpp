#include "plugins/sip/peers.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "support/wait.hpp"

namespace belfry::test {

testing::AssertionResult sipp_dials(const std::string& code, int port, const Command& more,
                                    const std::string& host, const Command& prefix) {
  Command command{"sipp",        fmt::format("{}:{}", host, port),
                  "-sf",         std::string(TEST_FOLDER) + "/dial.xml",
                  "-s",          code,
                  "-i",          host,
                  "-p",          std::to_string(free_port()),
                  "-ci",         "127.0.0.1",
                  "-m",          "1",
                  "-timeout",    "60",
                  "-max_socket", "100",
                  "-nostdin",    "-timeout_error"};
  command.insert(command.begin(), prefix.begin(), prefix.end());
  command.insert(command.end(), more.begin(), more.end());
  const Result result = run(command);
  return testing::AssertionResult(result.status == 0) << result.out << result.err;
}

void Pbx::start() {
  process_.emplace(Command{"/usr/sbin/kamailio", "-f", std::string(TEST_FOLDER) + "/kamailio.cfg",
                           "-DD", "-E", "-Y", folder_.path(),  //
                           "-l", fmt::format("udp:127.0.0.1:{}", port_), "-l",
                           fmt::format("tcp:127.0.0.1:{}", port_), "-A",
                           fmt::format("PASSWORD=\"{}\"", password), "-A",
                           fmt::format("SECRET=\"start {}\"", ++starts_)});
  if (!eventually([&] { return listening(port_); })) throw std::runtime_error(process_->err());
}

void Pbx::stop() {
  process_->signal(SIGTERM);
  process_->wait();
  process_.reset();
}

void Pbx::freeze() const { kill(-process_->pid(), SIGSTOP); }

bool Pbx::has(const std::string& extension, const std::string& transport) const {
  const std::string line = fmt::format("registered {} over {}", extension, transport);
  return eventually([&] { return process_->err().find(line) != std::string::npos; });
}

Softphone::Softphone(const Pbx& pbx, const std::string& options) {
  folder_.write("accounts",
                fmt::format("<sip:201@127.0.0.1:{}>;regint=600{}\n", pbx.port(), options));
  folder_.write(
      "config",
      fmt::format(R"(
sip_listen 127.0.0.1:{}
net_interface 127.0.0.1
cons_listen 127.0.0.1:{}
audio_source aufile,{}
audio_player aubridge,nowhere
audio_alert aubridge,nowhere
snd_path {}
module_path /usr/lib/baresip/modules
module cons.so
module g711.so
module aufile.so
module aubridge.so
module sndfile.so
module_tmp account.so
module_app menu.so
)",
                  free_port(), console_port_,
                  sine_file(folder_.path("voice.wav"), 300, 100, {"-ar", "8000"}), folder_.path()));
  process_.emplace(Command{"stdbuf", "-oL", "baresip", "-4", "-f", folder_.path()});
  if (!pbx.has("201") || !shows("200 OK")) throw std::runtime_error(process_->out());
}

void Softphone::type(const std::string& line) const { keyboard_.send(line + "\n", console_port_); }

bool Softphone::shows(const std::string& text) const {
  const bool shown = eventually([&] { return process_->out().find(text) != std::string::npos; });
  if (!shown) std::cerr << process_->out() << process_->err();
  return shown;
}

Audio Softphone::heard() const {
  EXPECT_TRUE(shows("terminated"));
  return heard_so_far();
}

// The header gives no length until the call ends.
Audio Softphone::heard_so_far() const {
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().string().ends_with("-dec.wav")) {
      const std::string wav = read_file(entry.path());
      if (wav.size() > 1000) return decode(wav.substr(44), "s16le");
    }
  }
  return {};
}

}  // namespace belfry::test
