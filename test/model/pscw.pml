/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Post, start, complete and wait on one target: src/rma/pscw.c, the pairs of src/path/control.h,
 * and may_serve() in src/path/serve.c. Origin 0 is direct. Origin 1 sends batches, which arrive in
 * any order, and RDMA puts, which nothing orders against them. The target opens its window to any
 * group in each round, and origins run ahead as far as they can.
 */
#define EPOCHS 2 /* For each origin. */
#define BATCHES (3 * EPOCHS)
#define ACCESS 1
#define COMPLETE 2
#define IS_OPEN(origin) (posts[origin] > completes[origin])

byte posts[2], completes[2];

/* What the checks need: whom the window is open to, and the puts of each epoch that are due. */
byte exposed[2], due[2 * (EPOCHS + 1)];
#define DUE(origin, epoch) due[origin * (EPOCHS + 1) + epoch]

/* Origin 1's batches, by sequence number, and its RDMA put. */
byte shipped, served, acked, flags[BATCHES], put_of[BATCHES], rdma_of;

inline land(origin, epoch)
{
    assert(exposed[origin] == epoch);
    DUE(origin, epoch)--
}

active proctype target()
{
    byte group, i;
    do
    :: posts[0] < EPOCHS || posts[1] < EPOCHS ->
        if
        :: posts[0] < EPOCHS -> group = 1
        :: posts[1] < EPOCHS -> group = 2
        :: posts[0] < EPOCHS && posts[1] < EPOCHS -> group = 3
        fi;
        for (i : 0 .. 1) {
            if :: group & (1 << i) -> exposed[i] = posts[i] + 1; posts[i]++ :: else fi
        }
        completes[0] >= posts[0];
        completes[1] >= posts[1];
        atomic {
            assert(DUE(0, exposed[0]) == 0 && DUE(1, exposed[1]) == 0);
            exposed[0] = 0;
            exposed[1] = 0
        }
    :: else -> break
    od
}

active proctype direct_origin()
{
    byte epoch;
    for (epoch : 1 .. EPOCHS) {
        if
        :: DUE(0, epoch)++; IS_OPEN(0); land(0, epoch)
        :: skip /* An empty epoch may end before its post. */
        fi;
        completes[0]++
    }
}

inline ship(more, put)
{
    atomic { flags[shipped] = opening | more; put_of[shipped] = put; opening = 0; shipped++ }
}

active proctype distant_origin()
{
    byte epoch, opening, puts;
    for (epoch : 1 .. EPOCHS) {
        opening = ACCESS;
        for (puts : 1 .. 2) {
            if
            :: DUE(1, epoch)++; ship(0, epoch)
            :: !rdma_of -> DUE(1, epoch)++;
#ifndef FLAW_rdma_before_the_post
                if :: opening -> ship(0, 0) :: else fi; /* batch_confirm() */
                acked == shipped;
#endif
                rdma_of = epoch
            :: skip
            fi
        }
#ifndef FLAW_complete_overtakes_rdma
        !rdma_of;
#endif
        ship(COMPLETE, 0)
    }
}

/* The stream keeps a batch that comes early, so only the next one matters. */
active proctype handler()
{
end:
    do
    :: atomic {
#ifdef FLAW_serves_before_the_post
        served < shipped ->
#else
        served < shipped && (!(flags[served] & ACCESS) || IS_OPEN(1)) ->
#endif
        if :: put_of[served] -> land(1, put_of[served]) :: else fi
       }
        if :: flags[served] & COMPLETE -> completes[1]++ :: else fi;
        served++
    od
}

active proctype fabric()
{
end:
    do
    :: atomic { rdma_of -> land(1, rdma_of); rdma_of = 0 }
    :: atomic { acked < served -> acked++ }
    od
}
