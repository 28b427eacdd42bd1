/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Hands any bytes to the function that UCX calls with a message: batches with their layouts,
 * replies to operations that are under way, marks and probes, for live windows and a freed one.
 * All memory that a message may touch has blocks of its own, so AddressSanitizer sees the rest.
 */
#include "input.h"
#include "net/segment.h"
#include "net/ucx.h"
#include "path/direct.h"
#include "path/reply.h"

enum { RANKS = 3, COUNTERS = 2, REGIONS = 3, GETS_MOST = 16, NOWHERE = 1000 };
enum { STATIC, DYNAMIC, FREED, WINDOWS };

/* A dynamic window's first two regions touch, and the third lies across two stripes. */
static const struct range ranges[WINDOWS][REGIONS] = {
    [STATIC] = {{0, STRIPE_BYTES + 100}},
    [DYNAMIC] = {{16, 40}, {56, 21}, {STRIPE_BYTES - 30, 61}},
    [FREED] = {{0, 64}},
};

static struct window {
    struct region regions[REGIONS];
    union {
        struct hub hub;
        char with_targets[sizeof(struct hub) + sizeof(struct target *[RANKS])];
    };
} windows[WINDOWS];
static void *results[GETS_MOST];
static size_t result_count;
static struct registration valid;

/* Every rank is this process, and what it sends to them finds no port. */
static void window_open(struct window *window, int kind)
{
    struct roster *roster = roster_new(1, RANKS, true);
    struct hub *hub = &window->hub;
    memset(window, 0, sizeof *window);
    *hub =
        (struct hub){.paths = ORIEL_PATH_MESSAGE, .dynamic = kind == DYNAMIC, .counters = COUNTERS};
    for (int rank = 0; rank < RANKS; rank++)
        roster->ids[rank] = own_card->id;
    assert(hub_open(hub, roster) == ORIEL_OK);
    roster_release(roster);
    for (int rank = 0; rank < RANKS; rank++)
        assert(port_link(&hub->port, rank, NOWHERE) == ORIEL_OK);
    const size_t control_bytes = counters_offset(RANKS) + COUNTERS * sizeof(uint64_t);
    assert(posix_memalign((void **)&hub->control, CACHE_LINE, control_bytes) == 0);
    memset(hub->control, 0, control_bytes);
    for (int i = 0; i < REGIONS && ranges[kind][i].size; i++) {
        window->regions[i].range = ranges[kind][i];
        window->regions[i].memory = calloc(ranges[kind][i].size, 1);
        assert(region_add(hub, &window->regions[i]) == ORIEL_OK);
    }
}

static void window_close(struct window *window)
{
    while (worker_poll())
        continue;
    for (struct region *region = window->regions; region < window->regions + REGIONS; region++)
        if (region->memory) {
            region_remove(&window->hub, region);
            memory_deregister(&region->registration);
            free(region->holders);
            free(region->memory);
        }
    hub_close(&window->hub);
    free(window->hub.control);
}

/* So that replies have somewhere to land. */
static void start_fetch(input_t *input, struct target *target)
{
    const uint8_t element = (uint8_t)(take(input, 1) % (ELEMENTS - 1) + 1);
    const size_t span = elements[element].span;
    struct piece piece = {.bytes = span * (take(input, 1) % 4 + 1),
                          .blocks = take(input, 1) % 3 + 1};
    if (result_count == GETS_MOST)
        return;
    void *result = results[result_count++] = malloc(piece.bytes * piece.blocks);
    piece.side[SIDE_RESULT] = side_at(result, piece.bytes);
    assert(batch_add(target, (struct action){VERB_FETCH, element, ORIEL_NO_OP, 0}, &piece) ==
           ORIEL_OK);
    batch_ship(target, 0);
}

/* The same for crumbs, which land on a stage. */
static void start_gather(input_t *input, struct target *target)
{
    static const int32_t offsets[] = {16, 0, 9};
    static const uint16_t sizes[] = {8, 3, 7};
    if (result_count == GETS_MOST)
        return;
    const uintptr_t result = (uintptr_t)(results[result_count++] = malloc(24));
    const struct crumbs crumbs = {3,  18, 0, sizes, {take(input, 1), offsets}, {result, offsets},
                                  {0}};
    assert(batch_add_crumbs(target, (struct action)GET_ACTION(0), &crumbs) == ORIEL_OK);
    batch_ship(target, 0);
}

/* Most headers are addressed rightly, and nearly in sequence: few would be by chance. */
static void receive(input_t *input, struct target *target, uint32_t port, bool exact)
{
    struct header header = {.port = port, .source = (uint32_t)target->rank};
    header.kind = (uint8_t)(take(input, 1) % (KIND_REVOKED + 2));
    header.flags = (uint8_t)take(input, 1);
    header.fence = (uint16_t)((int8_t)take(input, 1) / 8);
    header.sequence = (header.kind == KIND_BATCH ? target->batches : target->replies).next +
                      (uint32_t)((int8_t)take(input, 1) / 48);
    size_t body_bytes = take(input, 1), tail_bytes = take(input, 1);
    char *body = take_copy(input, &body_bytes, false), *tail = take_copy(input, &tail_bytes, false);

    /* Two things are trusted, as the fabric is: the place of a ring, and UCX's own packed keys. */
    if (header.kind == KIND_RING)
        body_bytes = MIN(body_bytes, sizeof(struct place) - 1);
    const bool has_key = header.kind == KIND_REPLY && header.flags == REPLY_KEY &&
                         body_bytes > sizeof(struct key_note);
    body_bytes = has_key ? sizeof(struct key_note) : body_bytes;
    size_t head_bytes = sizeof header + body_bytes + (has_key ? valid.key_bytes : 0);
    char *head = memcpy(malloc(head_bytes), &header, sizeof header);
    memcpy(head + sizeof header, body, body_bytes);
    if (has_key)
        memcpy(head + sizeof header + body_bytes, valid.key, valid.key_bytes);
    if (!exact && !has_key) { /* Another source, and perhaps not even a whole header. */
        ((struct header *)head)->source = (uint32_t)take(input, 4);
        head_bytes = MIN(head_bytes, take(input, 1) + 1);
        head = realloc(head, head_bytes);
    }
    const ucp_am_recv_param_t param = {0};
    if (tail_bytes)
        port_receive(NULL, head, head_bytes, tail, tail_bytes, &param);
    else
        port_receive(NULL, NULL, 0, head, head_bytes, &param);
    free(head);
    free(body);
    free(tail);
}

static void act(input_t *input, uint32_t freed_port)
{
    const size_t choice = take(input, 1), where = take(input, 1);
    struct hub *hub = &windows[where % 2].hub;
    struct target *target = target_make(hub, (int)(where / 2 % RANKS));
    switch (choice % 16) {
    case 0:
        return start_gather(input, target);
    case 1:
        return start_fetch(input, target);
    case 2:
        assert(mark_ask(target) == ORIEL_OK);
        return;
    case 3:
        count_up(&control_pair(hub->control, RANKS, target->rank)->posts);
        count_up(&hub->control->fences);
        return hub_resume(hub, false);
    case 4:
        worker_poll();
        return;
    default:
        return receive(input, target, choice % 16 == 5 ? freed_port : hub->port.id,
                       choice % 16 != 6);
    }
}

/* No input is long enough to ask for more than a batch may fetch in small records. */
static void check_fetch_limit(void)
{
    enum { BYTES = 2048, MOST = 2 * FETCH_MOST / BYTES };
    static struct record gets[MOST + 1];
    for (size_t i = 0; i <= MOST; i++)
        gets[i] = (struct record){VERB_GET, ELEMENT_BYTE, ORIEL_NO_OP, 0, BYTES, 0};
    window_open(&windows[STATIC], STATIC);
    struct target *origin = target_make(&windows[STATIC].hub, 0);
    for (size_t count = MOST; count <= MOST + 1; count++) {
        const struct message batch = {.body = (char *)gets, .body_bytes = count * sizeof *gets};
        assert(serve_records(origin, &batch) == (count == MOST));
        reply_send(origin, 0);
    }
    window_close(&windows[STATIC]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char registered[64];
    input_t input = {data, size};
    if (!valid.key) {
        start_oriel();
        assert(memory_register(registered, sizeof registered, &valid) == ORIEL_OK);
        worker_enter();
        check_fetch_limit();
        worker_leave();
    }
    worker_enter();
    /* The freed window's slot goes to a live one, which a stale message must not reach. */
    window_open(&windows[FREED], FREED);
    const uint32_t freed_port = windows[FREED].hub.port.id;
    window_close(&windows[FREED]);
    window_open(&windows[STATIC], STATIC);
    window_open(&windows[DYNAMIC], DYNAMIC);
    assert(!port_find(freed_port));
    while (input.left)
        act(&input, freed_port);
    window_close(&windows[DYNAMIC]);
    window_close(&windows[STATIC]);
    while (result_count)
        free(results[--result_count]);
    worker_leave();
    assert(!boot_failures()); /* After that, every message would be dropped unread. */
    return 0;
}
