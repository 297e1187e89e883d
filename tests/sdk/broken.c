/* A device and a stage that keep the contract, but for the one breach that $BROKEN names. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include <belfry/plugin.h>

int stray_counter;

static bool broken(const char* how) {
  const char* chosen = getenv("BROKEN");
  return chosen != NULL && strcmp(chosen, how) == 0;
}

static void fail_if(const char* crashing, const char* hanging) {
  if (broken(crashing)) abort();
  while (broken(hanging)) pause();
}

static void check(const belfry_device_type* type, const belfry_value* options,
                  const belfry_problems* problems) {
  (void)type;
  fail_if("check crashes", "check hangs");
  if (broken("needs an optional key") && belfry_find(options, "path") == NULL) abort();
  const belfry_value* colour = belfry_find(options, "colour");
  if (broken("is choosy") && strcmp(colour->as.text, "1.50") != 0)
    problems->add(problems->context, NULL, "wrong colour");
}

static void check_action(const belfry_device_type* type, const belfry_value* options,
                         const char* operation, const belfry_value* parameters,
                         const belfry_problems* problems) {
  (void)type, (void)options, (void)operation, (void)problems;
  if (broken("trusts parameters") && belfry_find(parameters, "zone")->kind == BELFRY_NULL) abort();
}

/* Its equipment is the file at `path`, and the network. */
static const char* reach(const belfry_value* path) {
  if (path != NULL) close(open(path->as.text, O_WRONLY | O_CREAT, 0600));
  const int network = socket(AF_INET, SOCK_DGRAM, 0);
  close(network);
  return network < 0 ? "no network" : NULL;
}

static void* start(const belfry_device_type* type, const belfry_device_setup* setup) {
  (void)type;
  fail_if("start crashes", "start hangs");
  const char* fault = broken("reaches out") ? reach(belfry_find(setup->options, "path")) : NULL;
  if (fault != NULL) setup->host->health(setup->host->context, false, fault);
  return fault != NULL || broken("start is mute") ? NULL : (void*)setup->host;
}

static void stop(void* device) {
  (void)device;
  fail_if("stop crashes", "stop hangs");
}

static atomic_bool cancelled;
static uint64_t slow_attempt;

static void* answer_unless_cancelled(void* device) {
  const belfry_device_host* host = device;
  sleep(4);
  if (!cancelled) host->answer(host->context, slow_attempt, BELFRY_DONE, NULL);
  return NULL;
}

static void perform(void* device, const belfry_attempt* attempt) {
  const belfry_device_host* host = device;
  fail_if("perform crashes", "perform hangs");
  if (broken("exits")) _exit(0);
  while (broken("floods")) host->log(host->context, BELFRY_LOG_NOTE, "again"), usleep(1000);
  if (broken("never answers")) return;
  if (broken("drops what is cancelled")) {
    pthread_t thread = 0;
    slow_attempt = attempt->id;
    pthread_create(&thread, NULL, answer_unless_cancelled, device);
    return;
  }
  host->answer(host->context, attempt->id + broken("answers another"),
               broken("answers nonsense") ? 9 : BELFRY_DONE, NULL);
  if (broken("answers twice")) host->answer(host->context, attempt->id, BELFRY_DONE, NULL);
}

static void cancel(void* device, uint64_t attempt) {
  const belfry_device_host* host = device;
  fail_if("cancel crashes", "cancel hangs");
  cancelled = true;
  if (broken("answers a late cancel"))
    host->answer(host->context, attempt, BELFRY_RETRY, "cancelled");
}

static void* create(const belfry_stage_type* type, const belfry_stage_setup* setup) {
  (void)type, (void)setup;
  return broken("create is mute") ? NULL : &stray_counter;
}

static void destroy(void* stage) { (void)stage; }

static uint32_t verdicts(const void* stage) {
  (void)stage;
  return (1U << BELFRY_PASS) | (1U << BELFRY_SKIP) | (1U << BELFRY_REDIRECT);
}

static uint32_t judge(const void* stage, const belfry_stage_event* event,
                      const belfry_stage_state* state, const belfry_stage_reply* reply) {
  (void)stage, (void)state;
  fail_if("judge crashes", "judge hangs");
  if (broken("judge blocks")) usleep(150000);
  if (broken("has no slot")) reply->state(reply->context, event->fields);
  if (broken("keeps state")) return stray_counter++ % 2 == 0 ? BELFRY_PASS : BELFRY_SKIP;
  if (broken("redirects nowhere")) return BELFRY_REDIRECT;
  if (broken("hides a verdict")) return BELFRY_STOP;
  return broken("judges nonsense") ? 9 : BELFRY_PASS;
}

static const belfry_value soon = {.kind = BELFRY_TEXT, .count = 4, .as.text = "soon"};
static belfry_option options[] = {
    {sizeof(belfry_option), "colour", .type = BELFRY_TYPE_TEXT, .flags = BELFRY_OPTION_REQUIRED},
    {sizeof(belfry_option), "path", .type = BELFRY_TYPE_TEXT},
    {sizeof(belfry_option), "pause", .type = BELFRY_TYPE_DURATION},
    {0},
};
static belfry_option parameters[] = {
    {sizeof(belfry_option), "zone", .type = BELFRY_TYPE_INTEGER, .flags = BELFRY_OPTION_REQUIRED},
    {0},
};
static belfry_operation operations[] = {
    {sizeof(belfry_operation), "ring", .parameters = parameters}, {0}};
static belfry_device_type bell = {.size = sizeof bell,
                                  .name = "bell",
                                  .options = options,
                                  .operations = operations,
                                  .check = check,
                                  .check_action = check_action,
                                  .start = start,
                                  .stop = stop,
                                  .perform = perform,
                                  .cancel = cancel};
static belfry_stage_type gate = {.size = sizeof gate,
                                 .name = "gate",
                                 .create = create,
                                 .destroy = destroy,
                                 .verdicts = verdicts,
                                 .judge = judge};
static const belfry_device_type* const devices[] = {&bell, NULL};
static const belfry_stage_type* const stages[] = {&gate, NULL};
static belfry_plugin plugin = {sizeof plugin, BELFRY_INTERFACE, "broken", "1", devices, stages};

static void break_declarations(void) {
  if (broken("is nameless")) plugin.name = NULL;
  if (broken("repeats a key")) options[1].name = "colour";
  if (broken("takes a host's key")) parameters[0].name = "timeout";
  if (broken("has a bad default")) options[2].default_value = &soon;
  if (broken("has an unknown type")) options[2].type = 99;
  if (broken("has a stage's type")) options[2].type = BELFRY_TYPE_KEY;
  if (broken("has no such subject")) operations[0].subject = "door";
}

const belfry_plugin* belfry_describe(void) {
  fail_if("describe crashes", "describe hangs");
  if (broken("forgets a size")) bell.size = 0;
  if (broken("lacks perform")) bell.perform = NULL;
  if (broken("lacks judge")) gate.judge = NULL;
  if (broken("nests for ever")) options[0].members = options;
  break_declarations();
  return broken("describes nothing") ? NULL : &plugin;
}
