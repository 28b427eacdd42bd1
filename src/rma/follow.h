/* SPDX-License-Identifier: BSD-3-Clause */
/* What a request form does before and after its operation. Both need ownership. */
#ifndef ORIEL_RMA_FOLLOW_H
#define ORIEL_RMA_FOLLOW_H

#include "path/message.h"

struct follower {
    struct oriel_request *request; /* taken first: later, it would be too late to refuse the call */
    uint64_t from;
    unsigned copies;
    bool reached;
};

INLINE oriel_status_t follow_begin(struct follower *follower, struct target *target,
                                   struct action action)
{
    *follower =
        (struct follower){pool_get(&records), tickets, target->hub->copies, target->reached};
    if (action_sends(action)) /* a linked block would keep its request waiting for a send */
        target->burst_blocks = 0;
    return follower->request ? ORIEL_OK : OUT_OF_MEMORY("a request");
}

/* Passes the operation's status on. Sets `*request` only if there is something to wait for. */
INLINE oriel_status_t follow_end(const struct follower *follower, struct target *target,
                                 struct action action, oriel_status_t status,
                                 oriel_request_t *request)
{
    if (action.verb == VERB_GET) /* it begins no burst, since no flush need ever follow */
        target->reached = follower->reached, target->hub->copies = follower->copies;
    if (status == ORIEL_OK && request_follow(follower->request, target, follower->from)) {
        habit_meet_request(target);
        *request = follower->request;
    } else {
        pool_put(&records, follower->request);
    }
    return status;
}

#endif
