/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies of the messages that must wait. */
#include "base/pool.h"
#include "net/ucx.h"

/*
 * Letters come and go in bursts, and after each malloc would give their pages back. So some stay
 * here, in sizes of a power of two.
 */
enum { ORDER_LEAST = 8, ORDER_MOST = 21, POOLED_BYTES_MOST = 8 << 20 };

static struct pool pools[ORDER_MOST + 1];
static size_t pooled_bytes;

static struct letter *letter_new(size_t bytes)
{
    const int order = MAX(64 - __builtin_clzll(bytes - 1), ORDER_LEAST);
    struct pool *pool = order <= ORDER_MOST ? &pools[order] : NULL;
    if (pool) {
        pool->size = (size_t)1 << order;
        pooled_bytes -= pool->first ? pool->size : 0;
    }
    struct letter *letter = pool ? pool_get(pool) : malloc_vital(bytes);
    if (letter)
        letter->pool = pool;
    return letter;
}

void letter_free(struct letter *letter)
{
    struct pool *pool = letter ? letter->pool : NULL;
    if (!pool || pooled_bytes + pool->size > POOLED_BYTES_MOST) {
        free(letter);
        return;
    }
    pooled_bytes += pool->size;
    pool_put(pool, letter);
}

struct letter *letter_keep(const struct message *message, struct peer *sender)
{
    const size_t head_bytes = sizeof *message->header + message->body_bytes;
    struct letter *letter = letter_new(sizeof *letter + head_bytes + message->tail_bytes);
    if (!letter) {
        warn("out of memory for a message; its sender now counts as failed");
        if (sender)
            peer_give_up(sender, "there was no memory here for its message");
        return NULL;
    }
    char *copy = memcpy(letter + 1, message->header, head_bytes);
    letter->message = (struct message){(struct header *)copy, copy + sizeof *message->header,
                                       copy + head_bytes,     message->body_bytes,
                                       message->tail_bytes,   NULL};
    if (message->tail_bytes && !tail_copy(message, copy + head_bytes, message->tail_bytes))
        letter->message.tail_owner = &nobody;
    return letter;
}

void letters_discard(struct list *letters)
{
    for (struct list *node; (node = list_take(letters));)
        letter_free(OWNER(node, struct letter, link));
}

void letters_release(void)
{
    for (size_t order = 0; order < LENGTH(pools); order++)
        pool_drain(&pools[order]);
    pooled_bytes = 0;
}
