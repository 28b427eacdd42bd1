/* SPDX-License-Identifier: BSD-3-Clause */
/* info: what the job runs on, and how rank 0 reaches each rank. */
#include "commands/commands.h"

#include "engine/window.h"
#include "io/system.h"

#include <string.h>

enum { SMALL_BYTES = 8, LARGE_BYTES = 1 << 20 };

static json_t *section_row(const options_t *options, const char *section, json_t *fields)
{
    json_t *row = output_new_row(options, PACK("{ss}", "section", section));
    (void)json_object_update(row, fields);
    return row;
}

static void list(const options_t *options, const char *section)
{
    json_t *rows = PACK("[]"), *items = json_object_get(job_system.description, section);
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *row = section_row(options, section, json_array_get(items, i));
        (void)json_object_del(row, "devices");
        append(rows, row);
    }
    output_add(rows);
}

static void list_devices(const options_t *options)
{
    json_t *rows = PACK("[]"), *hosts = json_object_get(job_system.description, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        json_t *host = json_array_get(hosts, i), *devices = json_object_get(host, "devices");
        for (size_t j = 0; j < json_array_size(devices); j++) {
            json_t *row = section_row(options, "devices", json_array_get(devices, j));
            set(row, "host", json_incref(json_object_get(host, "host")));
            append(rows, row);
        }
    }
    output_add(rows);
}

/* RDMA devices are listed first. */
static const char *rdma_device_of(int rank)
{
    const char *name = NULL, *kind = "";
    (void)json_unpack(json_array_get(json_object_get(system_host(rank), "devices"), 0), "{ss ss}",
                      "device", &name, "kind", &kind);
    return strcmp(kind, "rdma") == 0 ? name : NULL;
}

static void warn_of_tcp(int rank, const oriel_peer_attr_t *peer)
{
    int owner = rdma_device_of(rank) ? rank : 0;
    if (strncmp(peer->transport, "tcp/", strlen("tcp/")) == 0 && rdma_device_of(owner))
        output_finding(PACK("{ss ss}", "kind", "tcp", "host", system_host_name(rank)),
                       "%s is reached by %s, although %s has the RDMA device %s; check its state, "
                       "UCX_TLS and UCX_NET_DEVICES",
                       system_host_name(rank), peer->transport, system_host_name(owner),
                       rdma_device_of(owner));
}

static void list_peers(const options_t *options, const window_t *allocate, const window_t *create)
{
    json_t *rows = PACK("[]"), *ranks = json_object_get(job_system.description, "ranks");
    for (int rank = 0; rank < (int)json_array_size(ranks); rank++) {
        oriel_peer_attr_t peer = peer_of(oriel_team_world(), rank);
        json_t *row = section_row(options, "peers", json_array_get(ranks, (size_t)rank));
        set(row, "allocated_path",
            json_string(path_name(window_path(allocate, rank, SMALL_BYTES))));
        set(row, "small_path", json_string(path_name(window_path(create, rank, SMALL_BYTES))));
        set(row, "large_path", json_string(path_name(window_path(create, rank, LARGE_BYTES))));
        set(row, "transport", text_json(peer.transport));
        set(row, "atomics", json_string(peer.device_atomics ? "native" : "emulated"));
        append(rows, row);
        warn_of_tcp(rank, &peer);
    }
    output_add(rows);
}

static void run(const options_t *options)
{
    window_t allocate =
        window_open(FLAVOR_ALLOCATE, SMALL_BYTES, options->info, oriel_team_world());
    window_t create = window_open(FLAVOR_CREATE, LARGE_BYTES, options->info, oriel_team_world());
    list(options, "hosts");
    list_devices(options);
    list_peers(options, &allocate, &create);
    list(options, "settings");
    window_close(&create);
    window_close(&allocate);
}

const command_t info_command = {
    .name = "info",
    .summary = "versions, devices, the path and transport to each peer, and settings",
    .example = "srun --mpi=pmix -N 2 oriel-bench info",
    .min_ranks = 1,
    .defaults = {[OPTION_INFO] = ""},
    .run = run,
};
