/* SPDX-License-Identifier: BSD-3-Clause */
#include "commands/cases.h"

#include "io/system.h"

enum { FULL_BATCH = 64, BATCH_BYTES = 4 << 20 };

size_t cases_count(const options_t *options)
{
    size_t count = 1;
    for (option_t option = 0; option < CASE_OPTIONS; option++)
        count *= MAX(options->values[option].count, 1);
    return count;
}

workload_t case_at(const options_t *options, size_t index)
{
    size_t value[CASE_OPTIONS] = {0};
    for (size_t option = CASE_OPTIONS; option--;) {
        const list_t *list = &options->values[option];
        if (list->count) {
            value[option] = list->items[index % list->count];
            index /= list->count;
        }
    }
    size_t bytes = value[OPTION_SIZES], stride = option_value(options, OPTION_STRIDE);
    size_t fitting = MAX(MIN(BATCH_BYTES / MAX(bytes, 1), FULL_BATCH), 2);
    return (workload_t){.op = &ops[value[OPTION_OP]],
                        .sync = &syncs[value[OPTION_SYNC]],
                        .pattern = &patterns[value[OPTION_PATTERN]],
                        .info = options->info,
                        .flavor = value[OPTION_FLAVOR],
                        .type = value[OPTION_TYPE],
                        .bytes = bytes,
                        .block = value[OPTION_BLOCK],
                        .stride = stride ? stride : 2 * value[OPTION_BLOCK],
                        .batch = value[OPTION_BATCH] ? value[OPTION_BATCH] : fitting,
                        .threads = MAX(value[OPTION_THREADS], 1)};
}

const char *flavor_conflict(size_t flavor)
{
    return flavor == FLAVOR_SHARED && job_system.hosts > 1
               ? "--flavor shared needs all ranks on one host"
               : NULL;
}

void flavors_check(const options_t *options)
{
    const list_t *flavors = &options->values[OPTION_FLAVOR];
    if (flavors->count == 1 && flavor_conflict(flavors->items[0]))
        job_refuse("%s", flavor_conflict(flavors->items[0]));
}

static const char *conflict(const workload_t *work, objection_t objection)
{
    const char *reason = objection ? objection(work) : NULL;
    reason = reason ? reason : workload_conflict(work);
    reason = reason ? reason : flavor_conflict(work->flavor);
    /* The raw baseline takes as much again. */
    if (!reason && 2 * workload_memory(work) > (double)job_system.least_memory)
        return "--sizes times --batch and --threads needs more memory than a host has";
    return reason;
}

void cases_check(const options_t *options, objection_t objection)
{
    json_t *reasons = PACK("[]");
    size_t runnable = 0;
    for (size_t i = 0; i < cases_count(options); i++) {
        workload_t work = case_at(options, i);
        json_t *reason = json_string(conflict(&work, objection));
        runnable += !reason;
        if (reason && !array_has(reasons, reason))
            append(reasons, json_incref(reason));
        json_decref(reason);
    }
    if (!runnable)
        job_refuse("%s", json_string_value(json_array_get(reasons, 0)));
    for (size_t i = 0; i < json_array_size(reasons); i++)
        job_note("some cases are left out: %s", json_string_value(json_array_get(reasons, i)));
    json_decref(reasons);
}

void cases_run(const options_t *options, objection_t objection,
               void (*measure)(const options_t *options, const workload_t *work))
{
    size_t count = cases_count(options);
    for (size_t i = 0; i < count; i++) {
        workload_t work = case_at(options, i);
        if (conflict(&work, objection))
            continue;
        if (!job_goes_on(oriel_team_world()))
            return;
        output_progress(options, i, count);
        measure(options, &work);
    }
}

json_t *case_row(const options_t *options, const transfer_t *transfer)
{
    const workload_t *work = &transfer->work;
    json_t *identity =
        PACK("{ss sI ss ss ss ss sI sI si}", "op", work->op->name, "bytes", (json_int_t)work->bytes,
             "sync", work->sync->name, "flavor", flavor_name(work->flavor), "pattern",
             work->pattern->name, "type", type_name(work->type), "batch", (json_int_t)work->batch,
             "threads", (json_int_t)work->threads, "ranks", job_size());
    if (work->block) {
        set(identity, "block", json_integer((json_int_t)work->block));
        set(identity, "stride", json_integer((json_int_t)work->stride));
    }
    json_t *row = output_new_row(options, identity);
    set(row, "path", json_string(path_name(transfer_path(transfer))));
    set(row, "transport", text_json(peer_of(transfer->team, transfer_peer(transfer)).transport));
    return row;
}
