/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of operations. */
#include "engine/transfer.h"

#define ORIGIN(a) (a)->origin, (a)->transfer->count, (a)->transfer->type
#define RESULT(a) (a)->result, (a)->transfer->count, (a)->transfer->type
#define TARGET(a)                                                                                  \
    (a)->target, (a)->disp, (a)->transfer->target_type_count, (a)->transfer->target_type
#define WIN(a) (a)->transfer->window.win

static void put(access_t *a)
{
    must(oriel_put(ORIGIN(a), TARGET(a), WIN(a)));
}

static void get(access_t *a)
{
    must(oriel_get(RESULT(a), TARGET(a), WIN(a)));
}

static void acc(access_t *a)
{
    must(oriel_accumulate(ORIGIN(a), TARGET(a), ORIEL_SUM, WIN(a)));
}

static void get_acc(access_t *a)
{
    must(oriel_get_accumulate(ORIGIN(a), RESULT(a), TARGET(a), ORIEL_SUM, WIN(a)));
}

static void fetch_op(access_t *a)
{
    must(oriel_fetch_and_op(a->origin, a->result, a->transfer->type, a->target, a->disp, ORIEL_SUM,
                            WIN(a)));
}

static void swap(access_t *a)
{
    must(oriel_fetch_and_op(a->origin, a->result, a->transfer->type, a->target, a->disp,
                            ORIEL_REPLACE, WIN(a)));
}

static void cas(access_t *a)
{
    must(oriel_compare_and_swap(a->origin, a->compare, a->result, a->transfer->type, a->target,
                                a->disp, WIN(a)));
    access_swap_values(a);
}

static void rput(access_t *a)
{
    must(oriel_rput(ORIGIN(a), TARGET(a), WIN(a), &a->request));
}

static void rget(access_t *a)
{
    must(oriel_rget(RESULT(a), TARGET(a), WIN(a), &a->request));
}

static void racc(access_t *a)
{
    must(oriel_raccumulate(ORIGIN(a), TARGET(a), ORIEL_SUM, WIN(a), &a->request));
}

static void rget_acc(access_t *a)
{
    must(oriel_rget_accumulate(ORIGIN(a), RESULT(a), TARGET(a), ORIEL_SUM, WIN(a), &a->request));
}

static void put_notify(access_t *a)
{
    must(oriel_put_notify(ORIGIN(a), TARGET(a), 0, WIN(a)));
}

static void get_notify(access_t *a)
{
    must(oriel_get_notify(RESULT(a), TARGET(a), 0, WIN(a)));
}

static void acc_notify(access_t *a)
{
    must(oriel_accumulate_notify(ORIGIN(a), TARGET(a), ORIEL_SUM, 0, WIN(a)));
}

const op_t ops[] = {
    [OP_PUT] = {"put", put, EFFECT_WRITE, 0},
    [OP_GET] = {"get", get, EFFECT_READ, OP_FETCHES},
    {"acc", acc, EFFECT_ADD, OP_ATOMIC},
    {"get-acc", get_acc, EFFECT_ADD, OP_ATOMIC | OP_FETCHES},
    {"fetch-op", fetch_op, EFFECT_ADD, OP_ATOMIC | OP_FETCHES | OP_ONE_ELEMENT},
    {"swap", swap, EFFECT_WRITE, OP_ATOMIC | OP_FETCHES | OP_ONE_ELEMENT},
    {"cas", cas, EFFECT_SWAP, OP_ATOMIC | OP_FETCHES | OP_ONE_ELEMENT},
    {"rput", rput, EFFECT_WRITE, OP_REQUEST},
    {"rget", rget, EFFECT_READ, OP_FETCHES | OP_REQUEST},
    {"racc", racc, EFFECT_ADD, OP_ATOMIC | OP_REQUEST},
    {"rget-acc", rget_acc, EFFECT_ADD, OP_ATOMIC | OP_FETCHES | OP_REQUEST},
    {"put-notify", put_notify, EFFECT_WRITE, OP_NOTIFIES},
    {"get-notify", get_notify, EFFECT_READ, OP_FETCHES | OP_NOTIFIES},
    {"acc-notify", acc_notify, EFFECT_ADD, OP_ATOMIC | OP_NOTIFIES},
    {0},
};

const char *op_name(size_t index)
{
    return ops[index].name;
}
