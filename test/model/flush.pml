/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Flush requests on one target: the ledgers of src/path/completion.c, the receipts of batch.c and
 * landing.c, the streams of parcel.c, and the covers of rdma.c. The fabric reorders everything,
 * except that an endpoint flush ends after the RDMA puts that were started before it.
 *
 * Sets are bit masks. What takes ticket t is bit t of its ledger.
 */
#define STEPS 6
#define UP_TO(ticket) ((2 << (ticket)) - 1)
#define ONES(set) ((set & 1) + (set >> 1 & 1) + (set >> 2 & 1) + (set >> 3 & 1) + (set >> 4 & 1) + \
                   (set >> 5 & 1) + (set >> 6 & 1))

#if defined FLAW_counts_started_and_finished
#define DONE(ticket) (tickets - ONES(receipts) - ONES(covers) >= ticket)
#elif defined FLAW_waits_for_later_ones
#define DONE(ticket) ((receipts | covers) == 0)
#else
#define DONE(ticket) (((receipts | covers) & UP_TO(ticket)) == 0)
#endif

/* Operations, by the step that issued them. */
byte issued, landed, by_rdma;

/* The origin. */
byte tickets, receipts, covers;
byte open, open_cover; /* The tickets of the batch and the cover that are being filled, or 0. */
byte shipped, asked, acked, next_reply;
byte receipt_of[STEPS + 1];
byte requests; /* By ticket. */
byte promised[STEPS + 1];

/* The fabric and the target. Batches and replies go by their sequence numbers. */
byte batches, wants_reply, holds[STEPS + 1], served;
byte replies, replied, says_served[STEPS + 1];
byte flushes, flush_after[STEPS + 1];

inline batch_open()
{
    if :: !open -> tickets++; open = tickets; receipts = receipts | (1 << open) :: else fi
}

inline batch_ship(reply)
{
    batch_open();
    receipt_of[shipped] = open;
    open = 0;
    batches = batches | (1 << shipped);
    if :: reply -> wants_reply = wants_reply | (1 << shipped); asked = shipped + 1 :: else fi;
    shipped++
}

inline request_start()
{
    if
    :: open_cover ->
        flushes = flushes | (1 << open_cover);
        flush_after[open_cover] = by_rdma;
        open_cover = 0
    :: else
    fi;
#ifdef FLAW_asks_only_with_data
    if :: open -> batch_ship(true) :: else fi;
#else
    if :: open || asked != shipped -> batch_ship(true) :: else fi;
#endif
    requests = requests | (1 << tickets);
    promised[tickets] = issued
}

active proctype origin()
{
    byte step;
    do
    :: step < STEPS ->
        atomic {
            if
            :: true -> batch_open(); /* A put by message, which a poll may then send. */
                holds[shipped] = holds[shipped] | (1 << step);
                issued = issued | (1 << step);
                if :: true -> batch_ship(false) :: true fi
            :: by_rdma = by_rdma | (1 << step);
                issued = issued | (1 << step);
                if
                :: !open_cover -> tickets++; open_cover = tickets; covers = covers | (1 << tickets)
                :: else
                fi
            :: true -> request_start()
            fi;
            step++
        }
    :: else -> break
    od;
    /* Nothing is kicked any more, so later operations never complete. No request may need them. */
    requests == 0
}

/* One of these for each ticket, step and sequence number, so that they run in every order. */
active [STEPS + 1] proctype fabric()
{
    byte i = _pid - 1;
end:
    do
    :: d_step { by_rdma & ~landed & (1 << i) -> landed = landed | (1 << i) }
    :: d_step {
        (flushes & (1 << i)) && (flush_after[i] & ~landed) == 0 ->
        flushes = flushes & ~(1 << i);
        covers = covers & ~(1 << i)
    }
    :: d_step { /* The stream keeps a batch that comes early. */
#ifdef FLAW_serves_as_they_come
        batches & (1 << i) ->
#else
        (batches & (1 << i)) && i == served ->
#endif
        batches = batches & ~(1 << i);
        landed = landed | holds[i];
        served = i + 1;
        if
        :: wants_reply & (1 << i) ->
            says_served[replied] = served;
            replies = replies | (1 << replied);
            replied++
        :: else
        fi
    }
    :: d_step {
        (replies & (1 << i)) && i == next_reply ->
        replies = replies & ~(1 << i);
        next_reply++;
        do
        :: acked < says_served[i] -> receipts = receipts & ~(1 << receipt_of[acked]); acked++
        :: else -> break
        od;
        skip
    }
    :: d_step {
        (requests & (1 << i)) && DONE(i) ->
        assert((promised[i] & ~landed) == 0);
        requests = requests & ~(1 << i)
    }
    od
}
