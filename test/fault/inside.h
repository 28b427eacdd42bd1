/* SPDX-License-Identifier: BSD-3-Clause */
/* For cases that reach into the library. Its other headers must come before this one. */
#ifndef TEST_FAULT_INSIDE_H
#define TEST_FAULT_INSIDE_H

#include "net/ucx.h"
#undef FAIL

#include "fault.h"
#include "support/board.h"

static inline void disown(int other)
{
    worker_enter();
    peer_fail(peer_find((uint64_t)other), "the test says so");
    worker_leave();
}

static inline void await_all(int step)
{
    board_announce(step);
    for (int other = 0; other < ranks; other++)
        board_await(other, step);
}

#endif
