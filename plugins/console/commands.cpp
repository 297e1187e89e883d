#include "console/commands.hpp"

namespace belfry::console {
namespace {

using namespace std::chrono_literals;

constexpr size_t longest_question = 16UL * 1024;
constexpr size_t longest_edit = 1024UL * 1024;

enum class Work : uint8_t { acting, searching, editing };

struct Command {
  std::string_view name;
  Role least;
  Work work;
  std::string_view members;
};

constexpr std::array<Command, 13> commands{{
    {"log", Role::viewer, Work::searching,
     "limit after before since until text kind rule signal mode by"},
    {"activity", Role::viewer, Work::searching,
     "buckets since until text kind rule signal mode by"},
    {"explain", Role::viewer, Work::searching, "event"},
    {"rules", Role::viewer, Work::editing, ""},
    {"press", Role::viewer, Work::acting, ""},  // each button has a role of its own
    {"ack", Role::operator_, Work::acting, "alarm mode"},
    {"shelve", Role::operator_, Work::acting, "alarm mode for"},
    {"unshelve", Role::operator_, Work::acting, "alarm mode"},
    {"forms", Role::editor, Work::editing, ""},
    {"file", Role::editor, Work::editing, "file"},
    {"preview", Role::editor, Work::editing, "version changes"},
    {"save", Role::editor, Work::editing, "version changes"},
    {"undo", Role::editor, Work::editing, "version"},
}};

void require(Role least, const User& user) {
  if (user.role >= least) return;
  throw web::Refusal(403, std::string("Only an ") + name_of(least) + " may do this.");
}

Value request_for(const Command& command, const Value& given, const User& user) {
  Value request = Value::object({{"say", command.name}});
  if (command.least != Role::viewer) request.add("by", user.name);
  // An alarm's name holds outside text, in which a star is no wildcard.
  if (command.name == "ack" || command.name == "shelve") request.add("literal", true);
  for (const std::string_view member : split(command.members, ' ')) {
    if (!member.empty()) request.add(member, given[member]);
  }
  return request;
}

web::Response response_to(const Value& reply) {
  if (reply["error"].is_null()) return {200, "application/json", to_json(reply["value"])};
  unsigned status = 422;
  if (reply["code"] == "conflict") status = 409;
  if (reply["code"] == "busy") status = 503;
  if (reply["code"] == "silent") status = 504;
  return web::Response::plain(status, reply["error"].string());
}

}  // namespace

Value parse_body(const Host& host, const std::string& body) {
  ParsedJson parsed = host.parse_json(body);
  if (!parsed.value.is_object()) throw web::Refusal(400, "The body must be a JSON object.");
  return std::move(parsed.value);
}

Commands::Commands(Host host, const Settings& settings)
    : host_(host),
      settings_(settings),
      acting_(host, 10s),
      searching_(host, 60s),
      editing_(host, 150s) {}

web::Plan Commands::plan(std::string_view name, const User& user) {
  const auto* command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) throw web::Refusal(404, "There is no such command.");
  require(command->least, user);
  Lane* lane = std::array{&acting_, &searching_, &editing_}.at(static_cast<size_t>(command->work));
  const auto answer = [this, command, lane, user](const std::string& body,
                                                  const web::Respond& respond) {
    const Value given = parse_body(host_, body);
    lane->ask(command->name == "press" ? press(given, user) : request_for(*command, given, user),
              [respond](const Value& reply) { respond(response_to(reply)); });
  };
  return {.answer = answer,
          .longest_body = command->least == Role::editor ? longest_edit : longest_question,
          .trusted = true};
}

Value Commands::press(const Value& given, const User& user) const {
  for (const Value& button : settings_.buttons.items()) {
    if (button["label"] != given["label"]) continue;
    require(role_named(button["role"]), user);
    Value fields = button["fields"];
    fields.set("by", user.name);
    fields.set("pressed_by", user.name);  // to an alarm, `by` is who acknowledged it
    return Value::object({{"say", "emit"},
                          {"signal", button["signal"]},
                          {"mode", button["mode"]},
                          {"fields", fields},
                          {"by", user.name}});
  }
  throw web::Refusal(404, "There is no such button any more.");
}

}  // namespace belfry::console
