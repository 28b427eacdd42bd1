/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The window lock, word by word: src/path/lock.c. Each statement is one atomic access.
 * With DEATH, rank 1 may stop for good at any point, and the others must still finish.
 */
#define RANKS 3
#ifdef DEATH
#define PATIENCE 0
#else
#define PATIENCE 1
#endif
#define WRITING 8
#define BIT (1 << _pid)
#define MINE (_pid + 1)

byte gate, readers, waiting;
byte reading, writing; /* Who is inside; the library has no such words. */
byte dead;
bool wants[RANKS];

inline gate_pass()
{
    d_step { /* One load of `waiting`, for up to 64 ranks. */
        seen = 0;
        for (other : 0 .. RANKS - 1) {
#ifdef FLAW_lowest_rank_first
            if :: !seen && (waiting & (1 << other)) -> seen = other + 1 :: else fi
#else
            if
            :: !seen && (waiting & (1 << ((_pid + other) % RANKS))) ->
                seen = (_pid + other) % RANKS + 1
            :: else
            fi
#endif
        }
        other = 0
    }
    atomic { gate = seen; seen = 0 }
}

inline lock_try_shared()
{
    if
    :: gate == 0 ->
        readers = readers | BIT;
#ifdef FLAW_no_second_look
        held = true
#else
        if
        :: gate == 0 -> held = true
        :: else -> readers = readers & ~BIT
        fi
#endif
    :: else
    fi
}

inline through_gate()
{
    if :: queued -> atomic { waiting = waiting & ~BIT; queued = false } :: else fi;
    if
    :: !exclusive -> readers = readers | BIT; gate_pass(); held = true
    :: else ->
        if :: readers == 0 -> gate = MINE | WRITING; held = true :: else fi
    fi
}

inline lock_step()
{
    if :: !exclusive && !queued -> lock_try_shared() :: else fi;
    if
    :: held
    :: else ->
        if
        :: atomic { gate == MINE || gate == 0 -> gate = MINE }; through_gate()
        :: else ->
            if
            :: tries < PATIENCE -> tries++
            :: tries == PATIENCE && !queued -> atomic { queued = true; waiting = waiting | BIT }
            :: else
            fi
        fi
    fi
}

inline lock_rescue()
{
    seen = gate;
    if
    :: seen == MINE -> readers = readers & ~dead
    :: seen != 0 && (dead & (1 << ((seen & ~WRITING) - 1))) ->
        if
        :: gate != seen
        :: gate == seen && (seen & WRITING) -> lost = true
        :: else ->
#ifndef FLAW_dead_stay_queued
            waiting = waiting & ~dead;
#endif
            atomic { if :: gate == seen -> gate = 0 :: else fi }
        fi
    :: else
    fi;
    seen = 0
}

active [RANKS] proctype rank() provided (!(dead & BIT))
{
    bool exclusive, queued, held, lost;
    byte tries, seen, other;
    do
    :: atomic { !lost -> if :: exclusive = true :: exclusive = false fi; wants[_pid] = true }
        do
        :: held || lost -> break
        :: else ->
            lock_step();
#ifdef DEATH
            if :: !held && dead -> lock_rescue() :: else fi
#endif
        od;
        atomic {
            wants[_pid] = false;
            tries = 0;
            if
            :: lost
            :: held && exclusive -> assert(!writing && !(reading & ~dead)); writing = BIT
            :: else -> assert(!writing); reading = reading | BIT
            fi
        }
        atomic { writing = writing & ~BIT; reading = reading & ~BIT }
        if
        :: lost
        :: held && exclusive -> gate_pass()
        :: else -> readers = readers & ~BIT
        fi;
        held = false
    :: lost -> break
    od
}

#ifdef DEATH
active proctype reaper()
{
    dead = 1 << 1
}
#endif

/* The last rank is the one that an unfair queue would pass over. */
ltl no_starvation { [] (wants[RANKS - 1] -> <> !wants[RANKS - 1]) }
