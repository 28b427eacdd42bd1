/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fences with dues: src/rma/fence.c, and batch_take() in src/path/serve.c. Ranks 0 to 3 lead a crew
 * each, so a note can need both rounds, and rank 4 is in rank 0's. It may make one put, to any
 * rank. Streams keep their order, but overtake one another.
 */
#define RANKS 5
#define CREWS 4
#define ROUNDS 2
#define EPOCHS 2
#define LEADER(rank) (rank % CREWS)
#define AHEAD(rank) ((LEADER(rank) + CREWS - me) % CREWS)
#define PAIR(owner, other) (owner * RANKS + other)
#ifdef FLAW_one_count_for_all_barriers
#define DUE(leader, rank, barrier) due[2 * PAIR(leader, rank)]
#else
#define DUE(leader, rank, barrier) due[2 * PAIR(leader, rank) + barrier % 2]
#endif

byte arrivals, fences[RANKS], last_batches[RANKS], barriers[RANKS * RANKS], due[2 * CREWS * RANKS];
bool has_been_put;
byte unserved[RANKS * EPOCHS]; /* Puts, by target and epoch. */

/* Last batches: the origin's count of fences, whether it has a put, and its notes, two bits each. */
chan streams[RANKS * RANKS] = [EPOCHS] of {byte, bool, short};
hidden byte fence, each, has_put;
hidden short notes;

inline put()
{
    if
    :: me == 4 && !has_been_put ->
        has_been_put = true;
        select (target : 0 .. 4);
        unserved[target * EPOCHS + fences[me]]++;
        streams[PAIR(target, me)] ! fences[me], true, 0;
        DUE(LEADER(me), target, fences[me])++;
        target = 0
    :: skip
    fi
}

inline tell(partner)
{
    notes = 0;
    for (each : 0 .. RANKS - 1) {
        if
#ifdef FLAW_notes_take_only_one_round
        :: AHEAD(each) == 1 << round ->
#else
        :: AHEAD(each) >> round & 1 ->
#endif
            notes = notes | DUE(me, each, fences[me]) << 2 * each;
            DUE(me, each, fences[me]) = 0
        :: else
        fi
    }
    streams[PAIR(partner, me)] ! fences[me], false, notes
}

active [RANKS] proctype rank()
{
    byte me = _pid, target, round, awaited;
    do
    :: atomic { fences[me] < EPOCHS -> put() }
        if
        :: me < CREWS ->
#ifndef FLAW_leader_leaves_its_crew_behind
            me != 0 || arrivals >= 2 * fences[me] + 1;
#endif
            for (round : 0 .. ROUNDS - 1) {
                d_step { tell(((me + (1 << round)) % CREWS)) }
                d_step {
                    barriers[PAIR(me, (me + CREWS - (1 << round)) % CREWS)] > fences[me];
                    awaited++
                }
            }
        :: else
        fi;
        if :: LEADER(me) == 0 -> arrivals++; arrivals >= 2 * (fences[me] + 1) :: else fi;
        d_step {
            awaited = awaited + DUE(LEADER(me), me, fences[me]);
            DUE(LEADER(me), me, fences[me]) = 0
        }
        d_step {
            last_batches[me] >= awaited;
            assert(unserved[me * EPOCHS + fences[me]] == 0);
            fences[me]++
        }
    :: else -> break
    od
}

#ifdef FLAW_serves_before_the_fence
#define MAY_SERVE(owner, origin) nempty(streams[PAIR(owner, origin)])
#else
#define MAY_SERVE(owner, origin) streams[PAIR(owner, origin)] ? [eval(fences[owner]), _, _]
#endif

#define SERVE(owner, origin) :: d_step { MAY_SERVE(owner, origin) -> serve(owner, origin) }
#define SERVE_ALL(owner) \
    SERVE(owner, 0) SERVE(owner, 1) SERVE(owner, 2) SERVE(owner, 3) SERVE(owner, 4)

inline serve(owner, origin)
{
    streams[PAIR(owner, origin)] ? fence, has_put, notes;
    unserved[owner * EPOCHS + fence] = unserved[owner * EPOCHS + fence] - has_put;
    for (each : 0 .. RANKS - 1) {
        DUE(LEADER(owner), each, fence) = DUE(LEADER(owner), each, fence) + (notes >> 2 * each & 3)
    }
    barriers[PAIR(owner, origin)]++;
    last_batches[owner]++
}

active proctype handlers()
{
end:
    do
    SERVE_ALL(0) SERVE_ALL(1) SERVE_ALL(2) SERVE_ALL(3) SERVE_ALL(4)
    od
}
