/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Deferred lock requests, lock-all and its lease: src/rma/lock.c and lock_all.c,
 * src/path/lease.c, and serve_lock() in src/path/serve.c.
 * One rank locks both targets in rank order; one does that or locks all; one locks either or all.
 * No such program may deadlock.
 *
 * A lock is reduced to what lock.pml shows it to be: a writer shuts the gate, which keeps new
 * readers out, and then waits for the old ones.
 */
#define RANKS 3
#define TARGETS 2
#define SHARED 1
#define EXCLUSIVE 2
#define AT(target) (_pid * TARGETS + target)

byte gate[TARGETS], readers[TARGETS];

/* A lock is asked for by a batch, and is held once the handler has granted it. */
byte deferred[RANKS * TARGETS], asked[RANKS * TARGETS], granted[RANKS * TARGETS];
bool only_try[RANKS * TARGETS];

inline ship(target)
{
    atomic { if :: deferred[AT(target)] -> asked[AT(target)] = deferred[AT(target)] :: else fi;
             deferred[AT(target)] = 0 }
}

inline confirm(target)
{
    ship(target);
    !asked[AT(target)]
}

inline lock(target)
{
#ifndef FLAW_defers_two_locks
    confirm(0);
#endif
    atomic { if :: deferred[AT(target)] = SHARED :: deferred[AT(target)] = EXCLUSIVE fi }
    if
    :: true -> confirm(target) /* A direct target, a flush or an RDMA operation. */
    :: true -> ship(target)    /* An operation whose batch a poll sends. */
    :: true
    fi
}

inline unlock(target)
{
    confirm(target);
    d_step {
        if
        :: granted[AT(target)] == SHARED -> assert(readers[target]); readers[target]--
        :: granted[AT(target)] == EXCLUSIVE -> assert(!readers[target]); gate[target] = 0
        :: else
        fi;
        granted[AT(target)] = 0
    }
}

inline lock_all()
{
    atomic { for (t : 0 .. TARGETS - 1) { only_try[AT(t)] = true; asked[AT(t)] = SHARED } }
    !asked[AT(0)] && !asked[AT(1)];
    if
    :: granted[AT(0)] && granted[AT(1)]
    :: else ->
#ifndef FLAW_keeps_what_it_got
        unlock(0);
        unlock(1);
#endif
        for (t : 0 .. TARGETS - 1) {
            if :: !granted[AT(t)] -> asked[AT(t)] = SHARED; !asked[AT(t)] :: else fi
        }
    fi;
    assert(granted[AT(0)] == SHARED && granted[AT(1)] == SHARED);
    t = 0
}

active [RANKS] proctype rank()
{
    byte t;
    if
    :: _pid == 0 -> lock(0)
    :: _pid == 0 -> lock(1)
    :: _pid != 0 -> lock(0); lock(1)
    :: _pid != 1 -> lock_all()
    :: _pid == 2 -> /* Whoever waits for it recalls the lease. */
        lock_all();
end_leased:
        if
#ifdef FLAW_never_recalls
        :: false
#else
        :: gate[0] || gate[1]
#endif
        fi
    fi;
    if
    :: true -> unlock(0); unlock(1)
    :: true -> unlock(1); unlock(0)
    fi
}

active [RANKS * TARGETS] proctype handler()
{
    byte at = _pid - RANKS;
    byte target = at % TARGETS;
end:
    do
    :: d_step {
        asked[at] == SHARED && (!gate[target] || only_try[at]) ->
        if :: !gate[target] -> readers[target]++; granted[at] = SHARED :: else fi;
        asked[at] = 0;
        only_try[at] = false
    }
    :: d_step { asked[at] == EXCLUSIVE && !gate[target] -> gate[target] = at + 1 }
    :: d_step {
        asked[at] && gate[target] == at + 1 && !readers[target] ->
        granted[at] = EXCLUSIVE;
        asked[at] = 0
    }
    od
}
