/* SPDX-License-Identifier: BSD-3-Clause */
/* What an operation does to each of its pieces, on whichever path. */
#ifndef ORIEL_PATH_ACTION_H
#define ORIEL_PATH_ACTION_H

#include "type/walk.h"

enum verb {
    VERB_PUT,
    VERB_GET, /* into the result's side */
    VERB_ACCUMULATE,
    VERB_FETCH,
    VERB_SWAP,    /* the origin's side holds the new element, then the one to compare */
    VERB_NOTICE,  /* in batches only: adds one to the counter that the displacement names */
    VERB_ASK_KEY, /* in batches only: asks for the key of the region at the displacement */
    VERB_DUE, /* in batches only: `bytes` last batches are due to rank `at / 2` in barrier `at % 2`
               */
};

struct action {
    uint8_t verb;
    uint8_t element; /* ELEMENT_BYTE in a put or get */
    uint8_t op;      /* ORIEL_REPLACE in a put, ORIEL_NO_OP in a get */
    uint8_t flags;
};

enum {
    ACTION_COUNTED = 1,   /* a notice follows */
    ACTION_SCATTERED = 2, /* of several blocks */
    ACTION_AWAITED = 4,   /* its epoch will end in a wait for the target: a fence or an unlock */
    ACTION_UNCUT = 8,     /* makes one record: it has small blocks, and at most UNCUT_MOST bytes */
    ACTION_IN_FRAGMENTS = 16, /* not by reference */
    ACTION_HOLDS = 32,        /* all the stripes that it needs; no record can say so */
};

enum { UNCUT_MOST = 7680 };

#define PUT_ACTION(flags)                                                                          \
    {                                                                                              \
        VERB_PUT, ELEMENT_BYTE, ORIEL_REPLACE, flags                                               \
    }
#define GET_ACTION(flags)                                                                          \
    {                                                                                              \
        VERB_GET, ELEMENT_BYTE, ORIEL_NO_OP, flags                                                 \
    }

static inline bool action_is_atomic(struct action action)
{
    return action.verb >= VERB_ACCUMULATE;
}

static inline bool action_fetches(struct action action)
{
    return (1U << action.verb) & (1U << VERB_GET | 1U << VERB_FETCH | 1U << VERB_SWAP);
}

/* How many bytes go to the target for each byte that is touched there. */
static inline size_t action_sends(struct action action)
{
    return action.verb == VERB_SWAP ? 2 : action.op != ORIEL_NO_OP;
}

INLINE bool action_uses(struct action action, int side)
{
    return side == SIDE_TARGET ||
           (side == SIDE_ORIGIN ? action_sends(action) : action_fetches(action));
}

/* Whether an accumulate call may do this. The element must be valid. */
static inline bool action_fits(struct action action)
{
    const struct element *element = &elements[action.element];
    if (action.verb == VERB_SWAP)
        return element->is_integer;
    return action.op < OPS ? element->kernels[action.op].strided != NULL
                           : action.op == ORIEL_NO_OP && action.verb == VERB_FETCH;
}

/* Crumbs are copied whole, with any gap inside a pair. */
static inline bool action_takes_crumbs(struct action action)
{
    return action.verb != VERB_SWAP && !elements[action.element].value_bytes;
}

/* Copies fetched data, leaving the gap inside a pair alone. */
static inline kernel_fn *action_copier(struct action action)
{
    const struct element *element = &elements[action.element];
    return element->value_bytes ? element->kernels[ORIEL_REPLACE].strided : copy_blocks;
}

#endif
