/* A device in plain C: counts, reports the count as a point, and remembers it across restarts. */
#include <stdlib.h>

#include <belfry/plugin.h>

typedef struct {
  const belfry_device_host* host;
  belfry_value total;
} counter;

static void* start(const belfry_device_type* type, const belfry_device_setup* setup) {
  (void)type;
  const belfry_device_host* host = setup->host;
  counter* self = malloc(sizeof *self);
  if (self == NULL) {
    host->health(host->context, false, "out of memory");
    return NULL;
  }
  *self = (counter){host, {.kind = BELFRY_INTEGER, .as.integer = 0}};
  if (setup->memory->kind == BELFRY_INTEGER) self->total = *setup->memory;
  host->report(host->context, "total", &self->total, BELFRY_REPORT_INITIAL);
  return self;
}

static void perform(void* device, const belfry_attempt* attempt) {
  counter* self = device;
  const belfry_device_host* host = self->host;
  self->total.as.integer += belfry_find(attempt->parameters, "amount")->as.integer;
  host->remember(host->context, &self->total);
  host->report(host->context, "total", &self->total, 0);
  host->answer(host->context, attempt->id, BELFRY_DONE, NULL);
}

static const belfry_value one = {.kind = BELFRY_INTEGER, .as.integer = 1};
static const belfry_option parameters[] = {
    {.size = sizeof(belfry_option),
     .name = "amount",
     .help = "How much",
     .type = BELFRY_TYPE_INTEGER,
     .flags = BELFRY_OPTION_BOUNDED,
     .default_value = &one,
     .minimum = -1e6,
     .maximum = 1e6},
    {0},
};
static const belfry_operation operations[] = {
    {.size = sizeof(belfry_operation),
     .name = "add",
     .help = "Adds to the count",
     .parameters = parameters,
     .flags = BELFRY_OPERATION_UNSAFE_TO_REPEAT},
    {0},
};
static const belfry_device_type type = {.size = sizeof type,
                                        .name = "counter",
                                        .help = "Keeps a count",
                                        .operations = operations,
                                        .start = start,
                                        .stop = free,
                                        .perform = perform};
static const belfry_device_type* const devices[] = {&type, NULL};

const belfry_plugin* belfry_describe(void) {
  static const belfry_plugin plugin = {.size = sizeof plugin,
                                       .interface_version = BELFRY_INTERFACE,
                                       .name = "counter",
                                       .version = "1.0",
                                       .devices = devices};
  return &plugin;
}
