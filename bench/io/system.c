/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/system.h"

#include "engine/raw.h"
#include "io/output.h"

#include <dlfcn.h>
#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

system_t job_system;

typedef struct seat {
    char host[sizeof((struct utsname){0}).nodename];
    cpu_set_t cores;
    size_t memory;
} seat_t;

/* Returns the rest of the first line that starts with `field`, or "". Valid until the next call. */
static const char *read_field(const char *path, const char *field)
{
    static char line[1024];
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, field, strlen(field)) == 0;
    if (file)
        (void)fclose(file);
    if (!found)
        return "";
    line[strcspn(line, "\n")] = '\0';
    const char *value = line + strlen(field);
    return value + strspn(value, " \t:");
}

double system_number(const char *path, const char *field)
{
    return strtod(read_field(path, field), NULL);
}

static const char *read_attribute(const char *folder, const char *name)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return read_field(path, "");
}

static void add_rdma_port(json_t *devices, const char *folder)
{
    const char *device = folder + strlen("/sys/class/infiniband/");
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%.*s:%s", (int)strcspn(device, "/"), device,
                   basename(folder));
    const char *state = read_attribute(folder, "state"); /* As in "4: ACTIVE". */
    json_t *port = PACK("{so ss so}", "device", text_json(name), "kind", "rdma", "state",
                        text_json(state + strspn(state, "0123456789: ")));
    set(port, "rate", text_json(read_attribute(folder, "rate")));
    append(devices, port);
}

static void add_interface(json_t *devices, const char *folder)
{
    double megabits = strtod(read_attribute(folder, "speed"), NULL);
    append(devices,
           PACK("{so ss so so}", "device", text_json(basename(folder)), "kind", "net", "state",
                text_json(read_attribute(folder, "operstate")), "rate",
                megabits > 0 ? json_sprintf("%g Gb/sec", megabits / 1000) : json_string("")));
}

static void add_devices(json_t *devices, const char *pattern, void (*add)(json_t *, const char *))
{
    glob_t found;
    if (glob(pattern, GLOB_ONLYDIR, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        add(devices, found.gl_pathv[i]);
    globfree(&found);
}

static json_t *describe_host(const struct utsname *names)
{
    json_t *devices = PACK("[]");
    add_devices(devices, "/sys/class/infiniband/*/ports/*", add_rdma_port);
    add_devices(devices, "/sys/class/net/*", add_interface);
    /* Oriel has loaded PMIx, and nothing else of it is needed here. */
    const char *(*pmix_version)(void) =
        (const char *(*)(void))dlsym(RTLD_DEFAULT, "PMIx_Get_version");
    const char *pmix = pmix_version ? pmix_version() : "";
    const char *details = strstr(pmix, " (");
    return PACK("{so ss ss ss% so so so}", "host", text_json(names->nodename), "oriel",
                oriel_version(), "ucx", raw_ucx_version(), "pmix", pmix,
                details ? (size_t)(details - pmix) : strlen(pmix), "kernel",
                text_json(names->release), "cpu",
                text_json(read_field("/proc/cpuinfo", "model name")), "devices", devices);
}

static json_t *describe_settings(void)
{
    json_t *settings = PACK("[]");
    const oriel_setting_t *setting;
    for (size_t i = 0; (setting = oriel_setting(i)); i++) {
        const char *value = getenv(setting->name);
        append(settings, PACK("{ss so ss ss}", "setting", setting->name, "value",
                              text_json(value && *value ? value : setting->default_value),
                              "default", setting->default_value, "help", setting->help));
    }
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || strncmp(*entry, "UCX_", strlen("UCX_")) != 0)
            continue;
        char *name = allocated(strndup(*entry, (size_t)(equals - *entry)));
        append(settings, PACK("{so so sn sn}", "setting", text_json(name), "value",
                              text_json(equals + 1), "default", "help"));
        free(name);
    }
    return settings;
}

/* Numbers the host whose lowest rank is `first`, and weighs what its ranks have to share. */
static void add_host(const seat_t *seats, int first)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    size_t ranks = 0;
    for (int rank = first; rank < job_size(); rank++) {
        if (strcmp(seats[rank].host, seats[first].host) != 0)
            continue;
        ranks++;
        job_system.host_of[rank] = job_system.hosts;
        job_system.fewest_cores =
            MIN(job_system.fewest_cores, (size_t)CPU_COUNT(&seats[rank].cores));
        CPU_OR(&cores, &cores, &seats[rank].cores);
    }
    job_system.hosts++;
    job_system.crowded_hosts += (size_t)CPU_COUNT(&cores) < ranks;
    job_system.least_memory = MIN(job_system.least_memory, seats[first].memory / MAX(ranks, 1));
}

void system_explore(void)
{
    struct utsname names;
    seat_t seat = {.memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE)};
    if (uname(&names) != 0)
        job_fail("uname: %m");
    if (sched_getaffinity(0, sizeof seat.cores, &seat.cores) !=
        0) /* More cores than a set holds. */
        memset(&seat.cores, 0xff, sizeof seat.cores);
    memcpy(seat.host, names.nodename, sizeof seat.host);
    seat_t *seats = job_gather(&seat, sizeof seat, oriel_team_world());
    job_system = (system_t){.host_of = allocate((size_t)job_size(), sizeof(int)),
                            .fewest_cores = SIZE_MAX,
                            .least_memory = SIZE_MAX};
    memset(job_system.host_of, -1, (size_t)job_size() * sizeof(int));
    json_t *hosts = PACK("[]");
    for (int rank = 0; rank < job_size(); rank++) {
        if (job_system.host_of[rank] >= 0)
            continue;
        add_host(seats, rank);
        if (rank == job_rank())
            append(hosts, describe_host(&names));
    }
    free(seats);
    json_t *ranks = job_gather_json(
        PACK("[{si so so}]", "rank", job_rank(), "host", text_json(seat.host), "cores",
             text_json(read_field("/proc/self/status", "Cpus_allowed_list"))));
    job_system.description = PACK("{so so so sf}", "hosts", job_gather_json(hosts), "ranks", ranks,
                                  "settings", describe_settings(), "clock_ns", clock_cost());
}

const json_t *system_host(int rank)
{
    return json_array_get(json_object_get(job_system.description, "hosts"),
                          (size_t)job_system.host_of[rank]);
}

const char *system_host_name(int rank)
{
    return json_string_value(json_object_get(system_host(rank), "host"));
}
