/* SPDX-License-Identifier: BSD-3-Clause */
#include "win/team.h"

static struct list teams = {&teams, &teams};
static struct oriel_team *world;

/* On failure, as after success, `*team` goes to team_destroy(). */
static oriel_status_t team_new(int rank, int size, bool listed, struct oriel_team **team)
{
    struct roster *roster = roster_new(rank, size, listed);
    *team = roster ? calloc(1, sizeof **team) : NULL;
    const oriel_status_t status =
        *team ? port_open(&(*team)->port, roster) : OUT_OF_MEMORY("a team");
    if (*team)
        list_append(&teams, &(*team)->link);
    roster_release(roster);
    return status;
}

static void team_destroy(struct oriel_team *team)
{
    if (!team)
        return;
    list_remove(&team->link);
    port_close(&team->port);
    free(team);
}

/* Its port is the first, and so has the same id everywhere. */
oriel_status_t team_open_world(void)
{
    return team_new(boot.rank, boot.size, false, &world);
}

void teams_release(void)
{
    for (struct list *node; (node = list_take(&teams));)
        team_destroy(OWNER(node, struct oriel_team, link));
    world = NULL;
}

oriel_team_t oriel_team_world(void)
{
    return world;
}

int oriel_team_rank(oriel_team_t team)
{
    return team ? team->port.roster->rank : -1;
}

int oriel_team_size(oriel_team_t team)
{
    return team ? team->port.roster->size : 0;
}

struct applicant {
    struct vote vote;
    int color, key, rank;
    uint32_t port;
};

static int by_key_then_rank(const void *left, const void *right)
{
    const struct applicant *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static oriel_status_t enrol(struct port *port, const struct roster *parent, struct applicant *all)
{
    struct roster *roster = port->roster;
    const int color = all[parent->rank].color;
    roster->size = 0;
    for (int rank = 0; rank < parent->size; rank++)
        if (all[rank].color == color)
            all[roster->size++] = all[rank];
    qsort(all, (size_t)roster->size, sizeof *all, by_key_then_rank);
    for (int rank = 0; rank < roster->size; rank++) {
        roster->ids[rank] = roster_id(parent, all[rank].rank);
        if (all[rank].rank == parent->rank)
            roster->rank = rank;
        TRY(port_link(port, rank, all[rank].port));
    }
    return ORIEL_OK;
}

static oriel_status_t team_hand_over(oriel_status_t status, struct oriel_team *made,
                                     oriel_team_t *team)
{
    if (status != ORIEL_OK)
        team_destroy(made);
    if (team)
        *team = status == ORIEL_OK ? made : NULL;
    return worker_leave_with(status);
}

oriel_status_t oriel_team_split(oriel_team_t parent, int color, int key, oriel_team_t *team)
{
    REQUIRE(parent);
    const struct roster *roster = parent->port.roster;
    struct oriel_team *made = NULL;
    struct applicant *all = NULL;
    reserve_renew();
    worker_enter();
    oriel_status_t status = !team        ? FAIL(ORIEL_ERR_ARG, "team is NULL")
                            : color >= 0 ? team_new(0, roster->size, true, &made)
                                         : ORIEL_OK;
    struct applicant mine = {{0}, color, key, roster->rank, made ? made->port.id : 0};
    status = agree(&parent->port, status, &mine.vote, sizeof mine, &all);
    if (status == ORIEL_OK)
        status = agree_on(&parent->port, made ? enrol(&made->port, roster, all) : ORIEL_OK);
    free(all);
    return team_hand_over(status, made, team);
}

/* The host's collective may drive Oriel's progress, so it runs without ownership. */
static oriel_status_t gather_by_host(void *group, const void *mine, void *all, size_t bytes)
{
    const oriel_host_team_t *host = group;
    worker_leave();
    const int code = host->allgather(mine, all, bytes, host->context);
    worker_enter();
    return code ? FAIL(ORIEL_ERR_TRANSPORT, "the host's allgather returned %d", code) : ORIEL_OK;
}

/* A card follows. */
struct greeting {
    struct vote vote;
    uint32_t port, card_bytes;
};

static oriel_status_t meet(struct port *port, const char *rows, size_t stride)
{
    for (int rank = 0; rank < port->roster->size; rank++, rows += stride) {
        const struct greeting *greeting = (const void *)rows;
        const struct card *card = (const void *)(greeting + 1);
        port->roster->ids[rank] = card->id;
        TRY(peer_introduce(card));
        TRY(port_link(port, rank, greeting->port));
    }
    return ORIEL_OK;
}

static oriel_status_t greet(oriel_host_team_t *host, oriel_status_t status, struct oriel_team *team)
{
    struct greeting brief = {.port = team ? team->port.id : 0, .card_bytes = own_card->bytes},
                    *all = NULL;
    TRY(agree_by(gather_by_host, host, host->size, status, &brief.vote, sizeof brief, &all));
    size_t stride = 0;
    for (int rank = 0; rank < host->size; rank++)
        stride = MAX(stride, round_up(sizeof brief + all[rank].card_bytes, sizeof(uint64_t)));
    free(all);
    struct greeting *full = malloc_vital(stride);
    if (!full)
        return OUT_OF_MEMORY("a collective call");
    *(struct greeting *)memset(full, 0, stride) = brief;
    memcpy(full + 1, own_card, own_card->bytes);
    status = agree_by(gather_by_host, host, host->size, ORIEL_OK, &full->vote, stride, &all);
    free(full);
    TRY(status);
    status = team ? meet(&team->port, (const char *)all, stride) : OUT_OF_MEMORY("a team");
    free(all);
    return agree_by(gather_by_host, host, host->size, status, &brief.vote, sizeof brief.vote, NULL);
}

oriel_status_t oriel_team_from_host(const oriel_host_team_t *host, oriel_team_t *team)
{
    oriel_host_team_t group;
    struct oriel_team *made = NULL;
    if (!atomic_load_explicit(&worker.running, memory_order_acquire) || !settings.hosted)
        return FAIL(ORIEL_ERR_STATE, "a host's team needs oriel_init() with ORIEL_INIT_HOSTED");
    REQUIRE(host);
    REQUIRE(team);
    TRY(struct_read(&group, sizeof group, host));
    REQUIRE(group.allgather);
    if (group.rank < 0 || group.rank >= group.size)
        return FAIL(ORIEL_ERR_RANK, "rank %d is not in a group of %d", group.rank, group.size);
    reserve_renew();
    worker_enter();
    const oriel_status_t status = team_new(group.rank, group.size, true, &made);
    return team_hand_over(greet(&group, status, made), made, team);
}

oriel_status_t oriel_team_free(oriel_team_t *team)
{
    REQUIRE(team);
    REQUIRE(*team);
    if (*team == world)
        return FAIL(ORIEL_ERR_ARG, "the world team is freed by oriel_finalize()");
    worker_enter();
    team_destroy(*team);
    *team = NULL;
    return worker_leave_with(ORIEL_OK);
}

oriel_status_t oriel_team_barrier(oriel_team_t team)
{
    REQUIRE(team);
    worker_enter();
    return worker_leave_with(port_barrier(&team->port));
}

oriel_status_t oriel_team_allgather(const void *mine, void *all, size_t bytes, oriel_team_t team)
{
    REQUIRE(team);
    if (!bytes)
        return oriel_team_barrier(team);
    REQUIRE(mine);
    REQUIRE(all);
    if (bytes > PTRDIFF_MAX / (size_t)team->port.roster->size)
        return FAIL(ORIEL_ERR_COUNT, "%zu bytes from each rank overflow", bytes);
    worker_enter();
    return worker_leave_with(port_allgather(&team->port, mine, all, bytes));
}

oriel_status_t oriel_team_query_peer(oriel_team_t team, int rank, oriel_peer_attr_t *attr)
{
    REQUIRE(team);
    REQUIRE(attr);
    TRY(rank_check(rank, team->port.roster->size));
    worker_enter();
    struct peer *peer = peer_find(roster_id(team->port.roster, rank));
    if (!peer)
        return worker_leave_with(OUT_OF_MEMORY("a peer"));
    peer_connect(peer);
    oriel_peer_attr_t ours = {.same_host = peer->same_host,
                              .rdma = peer->rdma,
                              .device_atomics = peer->device_atomics,
                              .failed = peer_failed(peer)};
    memcpy(ours.transport, peer->transport, sizeof ours.transport);
    return worker_leave_with(struct_write(attr, &ours, sizeof ours));
}
