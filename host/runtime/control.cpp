#include "runtime/control.hpp"

#include "language/spelling.hpp"
#include "language/suggest.hpp"
#include "language/syntax_error.hpp"
#include "store/journal_reader.hpp"

namespace belfry {
namespace {

constexpr size_t most_clients = 256;

Value success(Value value) { return Value::object({{"value", std::move(value)}}); }
Value failure(std::string_view why) { return Value::object({{"error", why}}); }

Mode mode_of(const Value& message) {
  const auto mode = message["mode"].is_null() ? Mode::live : mode_named(message["mode"].text());
  if (!mode) throw SyntaxError(unknown("mode", to_text(message["mode"]), {"live", "drill"}));
  return *mode;
}

const Value& name_in(const Value& message, const char* key) {
  const Value& name = message[key];
  if (name.text().empty() || name.size() > longest_signal) {
    throw SyntaxError(std::string("the ") + key + " must be text of 1 to 4,096 bytes");
  }
  return name;
}

}  // namespace

void Control::serve(Descriptor listener) {
  services_.loop.accept(std::move(listener), [this](Descriptor socket) {
    if (clients_.size() >= most_clients) return;
    const uint64_t id = next_client_++;
    const Reply reply = [this, id](const Value& message) {
      if (Channel* client = find_in(clients_, id)) client->send(message);
    };
    const auto on_message = [this, reply](const Value& message) {
      try {
        handle(message, reply);
      } catch (const SyntaxError& error) {
        reply(failure(error.what()));
      }
    };
    clients_.try_emplace(id, services_.loop, std::move(socket), on_message,
                         [this, id] { clients_.erase(id); });
  });
}

void Control::handle(const Value& message, const Reply& reply) {
  const std::string_view what = message["say"].text();
  if (what == "emit") {
    const Value& fields = message["fields"];
    const uint64_t id = services_.engine.signal(
        name_in(message, "signal"), fields.is_object() ? fields : Value(), mode_of(message));
    reply_when_stored(Value::object({{"event", id}}), reply);
  } else if (what == "ack" || what == "shelve") {
    command_alarms(message, reply);
  } else if (what == "status") {
    reply(success(site_.status()));
  } else if (what == "reload") {
    site_.reload(reply);
  } else if (what == "log" || what == "explain") {
    read_journal(message, reply);
  } else {
    reply(failure("unknown command"));
  }
}

void Control::command_alarms(const Value& message, const Reply& reply) const {
  Engine& engine = services_.engine;
  const std::string_view alarm = name_in(message, "alarm").text();
  const Value reached =
      message["say"] == "ack"
          ? engine.acknowledge(alarm, message["by"], mode_of(message))
          : engine.shelve(alarm, parse_duration(message["for"]), message["by"], mode_of(message));
  reply_when_stored(Value::object({{"alarms", reached}}), reply);
}

void Control::reply_when_stored(Value value, const Reply& reply) const {
  services_.committer.when_stored(
      [&committer = services_.committer, value = std::move(value), reply](bool stored) {
        reply(stored ? success(value)
                     : failure("it was acted on, but could not be stored: " + committer.failure()));
      });
}

// A search can take a while, so it has a thread and a connection of its own.
void Control::read_journal(const Value& question, const Reply& reply) {
  const auto search = [this, question, reply] {
    Value answer;
    try {
      answer = success(belfry::read_journal(services_.state_folder, question));
    } catch (const std::runtime_error& error) {
      answer = failure(error.what());
    }
    services_.loop.post([this, reply, answer] {
      --searches_;
      reply(answer);
    });
  };
  ++searches_;
  services_.committer.when_written([this, search](bool) { reader_.post(search); });
}

}  // namespace belfry
