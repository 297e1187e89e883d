// The mqtt device, as a pack sees it.
#include <belfry/plugin.hpp>

#include "link.hpp"
#include "payload.hpp"

namespace belfry::mqtt {
namespace {

std::vector<std::string> texts(const Value& list) {
  std::vector<std::string> all;
  for (const Value& item : list.items()) all.push_back(item.string());
  return all;
}

Interests interests_in(const Value& options) {
  return {{texts(options["subscribe"]), texts(options["points"]),
           static_cast<int>(options["qos"].integer())},
          Duration(options["catch_up"].integer())};
}

std::string no_such_output(const Value& outputs, const Value& name) {
  std::string known;
  for (const Member& output : outputs.members()) {
    known += (known.empty() ? "; there are: " : ", ") + output.name.string();
  }
  return "there is no output named " + to_json(name) + known;
}

std::string describe_topic_fault(std::string_view topic) {
  const std::string fault = topic_fault(topic);
  return fault.empty() ? fault : "the topic " + fault;
}

class Mqtt final : private Link::Listener {
 public:
  explicit Mqtt(const DeviceSetup& setup)
      : host_(setup.host),
        default_client_id_("belfry-" + setup.name + "-" + setup.installation),
        outputs_(setup.options["outputs"]),
        link_(host_, Broker(setup.options, default_client_id_), interests_in(setup.options),
              setup.memory, *this) {}

  static void check(const Value& options, const Problems& problems) {
    Broker::check(options, problems);
    for (const char* list : {"subscribe", "points"}) {
      const auto filters = options[list].items();
      for (size_t i = 0; i < filters.size(); ++i) {
        if (const auto fault = filter_fault(filters[i].text()); !fault.empty()) {
          problems.add({list, i}, "the filter " + fault);
        }
      }
    }
    for (const auto& [name, output] : options["outputs"].members()) {
      if (const auto fault = describe_topic_fault(output["topic"].text()); !fault.empty()) {
        problems.add({"outputs", name, "topic"}, fault);
      }
    }
  }

  static void check_action(const Value& options, std::string_view /*operation*/,
                           const Value& parameters, const Problems& problems) {
    if (const Value& topic = parameters["topic"]; topic.is_text()) {
      if (const auto fault = describe_topic_fault(topic.text()); !fault.empty()) {
        problems.add({"topic"}, fault);
      }
    }
    const Value& output = parameters["output"];
    if (output.is_text() && options["outputs"][output.text()].is_null()) {
      problems.add({"output"}, no_such_output(options["outputs"], output));
    }
  }

  // Only a restart makes the host forget a point that is no longer reported.
  bool reconfigure(const Value& options) {
    Interests fresh = interests_in(options);
    const auto stays = [&](const std::string& filter) {
      return fresh.filters.meaning_of(filter) == Meaning::report;
    };
    if (Broker(options, default_client_id_) != link_.broker() ||
        !std::ranges::all_of(link_.interests().filters.points, stays)) {
      return false;
    }
    outputs_ = options["outputs"];
    link_.change(std::move(fresh));
    return true;
  }

  void publish(const Attempt& attempt) {
    send(attempt.id, attempt.parameters, attempt.parameters["payload"]);
  }

  void set(const Attempt& attempt) {
    const Value& name = attempt.parameters["output"];
    const Value& output = outputs_[name.text()];
    if (output.is_null()) throw std::invalid_argument(no_such_output(outputs_, name));
    send(attempt.id, output, output[attempt.parameters["value"].boolean() ? "on" : "off"]);
  }

  void cancel(uint64_t attempt) { link_.cancel(attempt); }

 private:
  void receive(const Message& message, Meaning meaning) override {
    ParsedJson read = read_payload(host_, message.payload);
    if (read.error != nullptr) {
      host_.error("a message on " + message.topic + " is ignored: " + read.error);
    } else if (meaning == Meaning::report) {
      host_.report(message.topic, read.value, message.retained);
    } else if (read.value.is_object()) {
      host_.event(message.topic, read.value);
    } else {
      host_.event(message.topic, Value::object({{"value", std::move(read.value)}}));
    }
  }

  // `how` has the topic, qos and retain.
  void send(uint64_t attempt, const Value& how, const Value& payload) {
    const Publication publication{how["topic"].string(), payload.is_null() ? "" : to_text(payload),
                                  static_cast<int>(how["qos"].integer()), how["retain"].boolean()};
    if (const auto fault = describe_topic_fault(publication.topic); !fault.empty()) {
      throw std::invalid_argument(fault);
    }
    if (publication.payload.size() > most_payload_bytes) {
      throw std::invalid_argument(std::string("cannot send the payload: ") + payload_too_large);
    }
    link_.publish(attempt, publication);
  }

  Host host_;
  std::string default_client_id_;
  Value outputs_;
  Link link_;
};

Option qos(const char* help) { return option::integer("qos", help).between(0, 2).by_default(1); }

std::vector<Option> publishing(std::vector<Option> payloads) {
  payloads.insert(payloads.begin(), option::text("topic", "Where to publish").required());
  payloads.push_back(qos("The quality of service"));
  payloads.push_back(option::boolean("retain", "Whether the broker keeps it for later subscribers")
                         .by_default(false));
  return payloads;
}

std::vector<Option> device_options() {
  return Broker::options(
      "5s",
      {option::text("subscribe", "Filters whose messages are events").list(),
       option::text("points", "Filters whose messages are reports of points").list(),
       qos("The quality of service for events; at 0 the broker queues none"),
       option::duration("catch_up", "The longest gap after which queued events still count")
           .by_default("10m"),
       option::table("outputs", "What set can switch, by name",
                     publishing({option::any("on", "The payload for true").by_default("ON"),
                                 option::any("off", "The payload for false").by_default("OFF")}))
           .map()});
}

}  // namespace

BELFRY_PLUGIN(
    "mqtt", "1.0",
    DeviceType<Mqtt>("mqtt", "Takes events and points from an MQTT broker, and publishes to it",
                     device_options())
        .connects()
        .operation({"publish", "Publishes a message",
                    publishing({option::any("payload", "Text as it is, anything else as JSON")})},
                   &Mqtt::publish)
        .operation(Operation("set", "Publishes an output's on or off payload",
                             {option::text("output", "A name in outputs").required(),
                              option::boolean("value", "On or off").required()})
                       .replaces_by("output"),
                   &Mqtt::set))

}  // namespace belfry::mqtt
