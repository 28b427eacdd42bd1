/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * RMA workloads in plain MPI, so that one program measures any MPI library, with or without Oriel.
 *
 *   yardstick --list                          prints "CELL RANKS SET" for each cell
 *   yardstick allocate|create|dynamic CELL... prints "CELL MICROSECONDS" for each cell
 *
 * The figure is the median, over rounds, of the time of one step. Rank 1 is the target. Every cell
 * checks the data that it moved, and prints "CELL wrong" if the check fails.
 * Linked with raw.c, the figure is a step's time over that of a round trip of raw UCP.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TARGET = 1, WORDS = 1 << 17, BURST = 256, ROWS = 128, COLS = 64, ROUNDS = 9 };
enum { PAIR = 2, CROWD = 8, IDLE_WINDOWS = 1000, PAGE = 4096, LINE = 8, RAW_MOST = 5000 };
enum { SHORT_BURST = 32 };
/* A crowd's round spans many time slices, so that its ranks really contend. */
static const double ROUND_S = 0.02, CROWD_ROUND_S = 0.2, BUSY_S = 0.2;

static int rank, ranks;
static enum { ALLOCATE, CREATE, DYNAMIC, FLAVORS } flavor;
static const char *const flavor_names[FLAVORS] = {"allocate", "create", "dynamic"};
static MPI_Win win;
static MPI_Aint origins[CROWD]; /* displacement of word 0 at each rank */
static double *window, *source, *result;
static MPI_Group other;
static MPI_Datatype column, patch, shuffled, triples, rows, record, singles, pairs, chosen, turned,
    spread;
static int places[1024];    /* of `shuffled` */
static double spaced[4096]; /* as `singles`, what `source` holds as `pairs` */
static int mismatches;
static int64_t ticket;

/* Collective: microseconds for each of n round trips. NULL without raw.c. */
__attribute__((weak)) double raw_round_trip(long n);

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static MPI_Aint at(int word)
{
    return origins[TARGET] + 8 * (MPI_Aint)word;
}
static void flush(void)
{
    MPI_Win_flush(TARGET, win);
}

static void put(int word, int n)
{
    MPI_Put(source + word, n, MPI_DOUBLE, TARGET, at(word), n, MPI_DOUBLE, win);
}

static void get(int word, int n)
{
    MPI_Get(result + word, n, MPI_DOUBLE, TARGET, at(word), n, MPI_DOUBLE, win);
}

static void acc(int word, int n)
{
    MPI_Accumulate(source + word, n, MPI_DOUBLE, TARGET, at(word), n, MPI_DOUBLE, MPI_SUM, win);
}

static void put_8(void)
{
    put(0, 1), flush();
}
static void get_8(void)
{
    get(0, 1), flush();
}
static void acc_8(void)
{
    acc(0, 1), flush();
}
static void put_1m(void)
{
    put(0, WORDS), flush();
}
static void get_1m(void)
{
    get(0, WORDS), flush();
}
static void acc_1m(void)
{
    acc(0, WORDS), flush();
}

static void put_32(void)
{
    put(0, 4), flush();
}
static void put_4k(void)
{
    put(0, 512), flush();
}
static void get_64k(void)
{
    get(0, 8192), flush();
}
static void acc_512(void)
{
    acc(0, 64), flush();
}

static void series(void (*op)(int, int), int blocks, int length, int stride)
{
    for (int i = 0; i < blocks; i++)
        op(stride * i, length);
    flush();
}

static void put_4x16k(void)
{
    series(put, 4, 2048, 2048);
}
static void put_64x16k(void)
{
    series(put, 64, 2048, 2048);
}
static void get_32x32k(void)
{
    series(get, 32, 4096, 4096);
}
static void put_16x64k(void)
{
    series(put, 16, 8192, 8192);
}
static void acc_16x64k(void)
{
    series(acc, 16, 8192, 8192);
}
static void get_8x128k(void)
{
    series(get, 8, 16384, 16384);
}

static void put_256x4k(void)
{
    series(put, 256, 512, 512);
}
static void get_256x4k(void)
{
    series(get, 256, 512, 512);
}
static void acc_256k(void)
{
    acc(0, WORDS / 4), flush();
}
static void acc_x10(void)
{
    for (int word = 0; word < 10; word++)
        acc(word, 1), flush();
}

static void burst(void (*op)(int, int))
{
    series(op, BURST, 1, 16);
}

static void put_burst(void)
{
    burst(put);
}
static void get_burst(void)
{
    burst(get);
}
static void acc_burst(void)
{
    burst(acc);
}

static void rget_burst(void)
{
    MPI_Request requests[SHORT_BURST];
    MPI_Status statuses[SHORT_BURST];
    for (int i = 0, word = 0; i < SHORT_BURST; i++, word += 16)
        MPI_Rget(result + word, 1, MPI_DOUBLE, TARGET, at(word), 1, MPI_DOUBLE, win, &requests[i]);
    MPI_Waitall(SHORT_BURST, requests, statuses);
}

static void acc_and_poll(int word, int n)
{
    int found;
    acc(word, n);
    MPI_Iprobe(TARGET, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void acc_polled(void)
{
    series(acc_and_poll, SHORT_BURST, 1, 16);
}

static void fetch_add(void)
{
    int64_t one = 1, old = -1;
    MPI_Fetch_and_op(&one, &old, MPI_INT64_T, TARGET, at(0), MPI_SUM, win);
    flush();
    mismatches += old != ticket++;
}

static void cas(void)
{
    int64_t next = ticket + 1, old = -1;
    MPI_Compare_and_swap(&next, &ticket, &old, MPI_INT64_T, TARGET, at(0), win);
    flush();
    mismatches += old != ticket++;
}

static void put_layout(int count, MPI_Datatype type)
{
    MPI_Put(source, count, type, TARGET, at(0), count, type, win);
}

static void put_column(void)
{
    put_layout(1, column), flush();
}

static void get_patch(void)
{
    MPI_Get(result, 1, patch, TARGET, at(0), 1, patch, win);
    flush();
}

static void acc_layout(MPI_Datatype type)
{
    MPI_Accumulate(source, 1, type, TARGET, at(0), 1, type, MPI_SUM, win);
}

static void acc_patch(void)
{
    acc_layout(patch), flush();
}

static void put_index(void)
{
    put_layout(1, shuffled), flush();
}

static void get_index(void)
{
    MPI_Get(result, 1, shuffled, TARGET, at(0), 1, shuffled, win);
    flush();
}

static void acc_triples(void)
{
    acc_layout(triples), flush();
}

static void acc_spread(void)
{
    acc_layout(spread), flush();
}

static void put_rows(void)
{
    put_layout(1, rows), flush();
}

static void put_unlike(void)
{
    MPI_Put(spaced, 1, singles, TARGET, at(0), 1, pairs, win);
    flush();
}

static void put_structs(void)
{
    put_layout(256, record), flush();
}

static void put_chosen(void)
{
    put_layout(1, chosen), flush();
}

static void put_turned(void)
{
    put_layout(ROWS, turned), flush();
}

static void put_struct(void)
{
    put_layout(1, record), flush();
}

static void put_and_free(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    put_layout(1, type);
    MPI_Type_free(&type);
    flush();
}

static void once_patch(void)
{
    MPI_Datatype type;
    MPI_Type_vector(16, 16, 1000, MPI_DOUBLE, &type);
    put_and_free(type);
}

/* The rows below the patch change, so no two types are alike. */
static void fresh_patch(void)
{
    static int height = 16;
    MPI_Datatype type;
    MPI_Type_create_subarray(2, (int[]){height++, 1000}, (int[]){16, 16}, (int[]){0, 0},
                             MPI_ORDER_C, MPI_DOUBLE, &type);
    put_and_free(type);
}

static MPI_Datatype make_shuffled(void)
{
    MPI_Datatype type;
    MPI_Type_create_indexed_block(1024, 1, places, MPI_DOUBLE, &type);
    return type;
}

static void once_index(void)
{
    put_and_free(make_shuffled());
}

static void locked(int type, void (*op)(int, int), int words)
{
    MPI_Win_lock(type, TARGET, 0, win);
    op(0, words);
    MPI_Win_unlock(TARGET, win);
}

static void lock_put(void)
{
    locked(MPI_LOCK_EXCLUSIVE, put, 1);
}
static void lock_get(void)
{
    locked(MPI_LOCK_SHARED, get, 1);
}
static void lock_4k(void)
{
    locked(MPI_LOCK_SHARED, get, 512);
}

static void fence_put(void)
{
    if (rank == 0)
        put(0, 1);
    MPI_Win_fence(0, win);
}

static void swap_32k(void)
{
    MPI_Put(source, 4096, MPI_DOUBLE, !rank, origins[!rank], 4096, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);
}

static void trade_8x32k(void)
{
    for (MPI_Aint word = 0; word < 8 * 4096L; word += 4096)
        MPI_Get(result + word, 4096, MPI_DOUBLE, !rank, origins[!rank] + 8 * word, 4096, MPI_DOUBLE,
                win);
    MPI_Win_fence(0, win);
}

/* As in a real program, each cache line is written before it is sent, and read once it is here. */
static void exchange(bool puts, int words)
{
    double *sent = puts ? source : window, *received = puts ? window : result;
    const double step = (double)++ticket;
    for (int i = 0; i < words; i += LINE)
        sent[i] = step;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (puts)
        MPI_Put(source, words, MPI_DOUBLE, !rank, origins[!rank], words, MPI_DOUBLE, win);
    else
        MPI_Get(result, words, MPI_DOUBLE, !rank, origins[!rank], words, MPI_DOUBLE, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    int wrong = 0;
    for (int i = 0; i < words; i += LINE)
        wrong += received[i] != step;
    mismatches |= wrong != 0;
}

static void push_8k(void)
{
    exchange(true, 1024);
}
static void push_128k(void)
{
    exchange(true, 16384);
}
static void push_1m(void)
{
    exchange(true, WORDS);
}
static void pull_128k(void)
{
    exchange(false, 16384);
}
static void pull_1m(void)
{
    exchange(false, WORDS);
}

static void hand_over(int words)
{
    if (rank == TARGET) {
        MPI_Win_post(other, 0, win);
        MPI_Win_wait(win);
    } else {
        MPI_Win_start(other, 0, win);
        put(0, words);
        MPI_Win_complete(win);
    }
}

static void pscw_put(void)
{
    hand_over(1);
}
static void pscw_32k(void)
{
    hand_over(4096);
}

static void shared_counter(void)
{
    int64_t one = 1, old = -1;
    MPI_Fetch_and_op(&one, &old, MPI_INT64_T, TARGET, at(0), MPI_SUM, win);
    flush();
    mismatches += old < ticket;
    ticket = old + 1;
}

/* Only the lock makes this increment atomic. */
static void locked_counter(void)
{
    int64_t count = -1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win);
    MPI_Get(&count, 1, MPI_INT64_T, TARGET, at(0), 1, MPI_INT64_T, win);
    flush();
    count++;
    MPI_Put(&count, 1, MPI_INT64_T, TARGET, at(0), 1, MPI_INT64_T, win);
    MPI_Win_unlock(TARGET, win);
}

static double *make_window(MPI_Aint bytes, MPI_Win *made)
{
    double *memory = flavor == ALLOCATE ? NULL : aligned_alloc(PAGE, (size_t)bytes);
    if (flavor == ALLOCATE) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, made);
    } else if (flavor == CREATE) {
        MPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, made);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, made);
        MPI_Win_attach(*made, memory, bytes);
    }
    if (!memory)
        abort();
    return memory;
}

static void free_window(double *memory, MPI_Win *made)
{
    if (flavor == DYNAMIC)
        MPI_Win_detach(*made, memory);
    MPI_Win_free(made);
    if (flavor != ALLOCATE)
        free(memory);
}

static void window_cycle(MPI_Aint bytes)
{
    MPI_Win brief;
    free_window(make_window(bytes, &brief), &brief);
}

static void make_free(void)
{
    window_cycle(PAGE);
}
static void make_16m(void)
{
    window_cycle(16 << 20);
}

enum epoch { LOCK_ALL, OWN_LOCK, FENCE, COLLECTIVE, BUSY_TARGET };
enum effect { WRITES, READS, ADDS, COUNTS, CHECKS_ITSELF };

/* A step touches `blocks` runs of `length` words, `stride` words apart. */
struct cell {
    const char *name;
    void (*step)(void);
    enum epoch epoch;
    enum effect effect;
    int blocks, length, stride;
};

static const struct cell standard[] = {
    {"put_8", put_8, LOCK_ALL, WRITES, 1, 1, 1},
    {"get_8", get_8, LOCK_ALL, READS, 1, 1, 1},
    {"acc_8", acc_8, LOCK_ALL, ADDS, 1, 1, 1},
    {"fetch_add", fetch_add, LOCK_ALL, COUNTS, 1, 1, 1},
    {"cas", cas, LOCK_ALL, COUNTS, 1, 1, 1},
    {"put_burst", put_burst, LOCK_ALL, WRITES, BURST, 1, 16},
    {"get_burst", get_burst, LOCK_ALL, READS, BURST, 1, 16},
    {"acc_burst", acc_burst, LOCK_ALL, ADDS, BURST, 1, 16},
    {"put_1m", put_1m, LOCK_ALL, WRITES, 1, WORDS, WORDS},
    {"get_1m", get_1m, LOCK_ALL, READS, 1, WORDS, WORDS},
    {"acc_1m", acc_1m, LOCK_ALL, ADDS, 1, WORDS, WORDS},
    {"put_column", put_column, LOCK_ALL, WRITES, 1024, 1, 24},
    {"get_patch", get_patch, LOCK_ALL, READS, ROWS, COLS, 1000},
    {"acc_patch", acc_patch, LOCK_ALL, ADDS, ROWS, COLS, 1000},
    {"lock_put", lock_put, OWN_LOCK, WRITES, 1, 1, 1},
    {"lock_get", lock_get, OWN_LOCK, READS, 1, 1, 1},
    {"fence_put", fence_put, FENCE, WRITES, 1, 1, 1},
    {"pscw_put", pscw_put, COLLECTIVE, WRITES, 1, 1, 1},
    {"busy_get", get_8, BUSY_TARGET, READS, 1, 1, 1},
    {"busy_acc", acc_8, BUSY_TARGET, ADDS, 1, 1, 1},
};

static const struct extra {
    const char *set;
    struct cell cell;
    int ranks, idle_windows;
} extras[] = {
    {"scaling", {"crowd_fence", fence_put, FENCE, WRITES, 1, 1, 1}, CROWD, 0},
    {"scaling", {"crowd_lock", locked_counter, OWN_LOCK, COUNTS, 1, 1, 1}, CROWD, 0},
    {"scaling", {"crowd_count", shared_counter, LOCK_ALL, COUNTS, 1, 1, 1}, CROWD, 0},
    {"scaling", {"make_free", make_free, COLLECTIVE, WRITES, 0, 1, 1}, PAIR, 0},
    {"scaling", {"make_16m", make_16m, COLLECTIVE, WRITES, 0, 1, 1}, PAIR, 0},
    {"scaling", {"put_8_idle", put_8, LOCK_ALL, WRITES, 1, 1, 1}, PAIR, IDLE_WINDOWS},
    {"varied", {"put_32", put_32, LOCK_ALL, WRITES, 1, 4, 4}, PAIR, 0},
    {"varied", {"put_4k", put_4k, LOCK_ALL, WRITES, 1, 512, 512}, PAIR, 0},
    {"varied", {"get_64k", get_64k, LOCK_ALL, READS, 1, 8192, 8192}, PAIR, 0},
    {"varied", {"acc_512", acc_512, LOCK_ALL, ADDS, 1, 64, 64}, PAIR, 0},
    {"varied", {"put_4x16k", put_4x16k, LOCK_ALL, WRITES, 1, 8192, 8192}, PAIR, 0},
    {"varied", {"rget_burst", rget_burst, LOCK_ALL, READS, SHORT_BURST, 1, 16}, PAIR, 0},
    {"varied", {"acc_polled", acc_polled, LOCK_ALL, ADDS, SHORT_BURST, 1, 16}, PAIR, 0},
    {"varied", {"lock_4k", lock_4k, OWN_LOCK, READS, 1, 512, 512}, PAIR, 0},
    {"varied", {"swap_32k", swap_32k, FENCE, WRITES, 1, 4096, 4096}, PAIR, 0},
    {"varied", {"trade_8x32k", trade_8x32k, FENCE, READS, 8, 4096, 4096}, PAIR, 0},
    {"varied", {"pscw_32k", pscw_32k, COLLECTIVE, WRITES, 1, 4096, 4096}, PAIR, 0},
    {"varied", {"put_index", put_index, LOCK_ALL, WRITES, 1024, 1, 4}, PAIR, 0},
    {"varied", {"get_index", get_index, LOCK_ALL, READS, 1024, 1, 4}, PAIR, 0},
    {"varied", {"acc_triples", acc_triples, LOCK_ALL, ADDS, 1024, 3, 4}, PAIR, 0},
    {"varied", {"acc_spread", acc_spread, LOCK_ALL, ADDS, 1024, 1, 124}, PAIR, 0},
    {"varied", {"put_rows", put_rows, LOCK_ALL, WRITES, ROWS, 50, 64}, PAIR, 0},
    {"varied", {"put_unlike", put_unlike, LOCK_ALL, WRITES, 1024, 2, 4}, PAIR, 0},
    {"varied", {"put_structs", put_structs, LOCK_ALL, WRITES, 1024, 1, 4}, PAIR, 0},
    {"varied", {"put_chosen", put_chosen, LOCK_ALL, WRITES, 4 * ROWS, 1, 4}, PAIR, 0},
    {"varied", {"put_turned", put_turned, LOCK_ALL, WRITES, ROWS, ROWS, ROWS}, PAIR, 0},
    {"varied", {"put_struct", put_struct, LOCK_ALL, WRITES, 4, 1, 4}, PAIR, 0},
    {"varied", {"once_patch", once_patch, LOCK_ALL, WRITES, 16, 16, 1000}, PAIR, 0},
    {"varied", {"fresh_patch", fresh_patch, LOCK_ALL, WRITES, 16, 16, 1000}, PAIR, 0},
    {"varied", {"once_index", once_index, LOCK_ALL, WRITES, 1024, 1, 4}, PAIR, 0},
    {"halo", {"push_8k", push_8k, COLLECTIVE, CHECKS_ITSELF, 0, 1, 1}, PAIR, 0},
    {"halo", {"push_128k", push_128k, COLLECTIVE, CHECKS_ITSELF, 0, 1, 1}, PAIR, 0},
    {"halo", {"push_1m", push_1m, COLLECTIVE, CHECKS_ITSELF, 0, 1, 1}, PAIR, 0},
    {"halo", {"pull_128k", pull_128k, COLLECTIVE, CHECKS_ITSELF, 0, 1, 1}, PAIR, 0},
    {"halo", {"pull_1m", pull_1m, COLLECTIVE, CHECKS_ITSELF, 0, 1, 1}, PAIR, 0},
    {"bulk", {"put_64x16k", put_64x16k, LOCK_ALL, WRITES, 1, WORDS, WORDS}, PAIR, 0},
    {"bulk", {"get_32x32k", get_32x32k, LOCK_ALL, READS, 1, WORDS, WORDS}, PAIR, 0},
    {"bulk", {"put_16x64k", put_16x64k, LOCK_ALL, WRITES, 1, WORDS, WORDS}, PAIR, 0},
    {"bulk", {"acc_16x64k", acc_16x64k, LOCK_ALL, ADDS, 1, WORDS, WORDS}, PAIR, 0},
    {"bulk", {"get_8x128k", get_8x128k, LOCK_ALL, READS, 1, WORDS, WORDS}, PAIR, 0},
    {"near", {"put_256x4k", put_256x4k, LOCK_ALL, WRITES, 1, WORDS, WORDS}, PAIR, 0},
    {"near", {"get_256x4k", get_256x4k, LOCK_ALL, READS, 1, WORDS, WORDS}, PAIR, 0},
    {"near", {"busy_put_1m", put_1m, BUSY_TARGET, WRITES, 1, WORDS, WORDS}, PAIR, 0},
    {"near", {"busy_get_8x128k", get_8x128k, BUSY_TARGET, READS, 1, WORDS, WORDS}, PAIR, 0},
    {"near", {"busy_acc_256k", acc_256k, BUSY_TARGET, ADDS, 1, WORDS / 4, WORDS}, PAIR, 0},
    {"near", {"busy_acc_x10", acc_x10, BUSY_TARGET, ADDS, 1, 10, 10}, PAIR, 0},
};

static void open_window(const struct cell *c)
{
    window = make_window(8 * (MPI_Aint)WORDS, &win);
    if (flavor == DYNAMIC) {
        MPI_Get_address(window, &origins[rank]);
        MPI_Allgather(MPI_IN_PLACE, 1, MPI_AINT, origins, 1, MPI_AINT, MPI_COMM_WORLD);
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (int i = 0; i < WORDS; i++) {
        source[i] = i + 1, result[i] = 0;
        window[i] = c->effect == READS ? i + 1 : 0;
    }
    MPI_Win_unlock(rank, win);
    mismatches = 0, ticket = 0;
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Seconds that n steps take at the origin, or at the slowest of a crowd; the same on all ranks. */
static double run(const struct cell *c, long n)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    if (c->epoch == BUSY_TARGET) {
        /* The target computes without calling MPI; the origin starts a little later. */
        while (now() - start < (rank == TARGET ? BUSY_S : BUSY_S / 10))
            ;
        start = now();
    }
    if (rank != TARGET || ranks == CROWD || c->epoch == FENCE || c->epoch == COLLECTIVE)
        for (long i = 0; i < n; i++)
            c->step();
    double seconds = now() - start;
    if (ranks == CROWD)
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    else
        MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static bool data_is_right(const struct cell *c, long steps)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    if (c->effect == COUNTS) {
        int64_t count;
        memcpy(&count, window, sizeof count);
        mismatches += rank == TARGET && count != steps * (ranks == CROWD ? CROWD : 1);
    } else if (c->effect != CHECKS_ITSELF && (rank == TARGET) != (c->effect == READS)) {
        const double *seen = c->effect == READS ? result : window;
        for (int i = 0; i < WORDS; i++) {
            int touched = i / c->stride < c->blocks && i % c->stride < c->length;
            mismatches += seen[i] != touched * (i + 1.0) * (c->effect == ADDS ? (double)steps : 1);
        }
    }
    MPI_Win_unlock(rank, win);
    MPI_Allreduce(MPI_IN_PLACE, &mismatches, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return mismatches == 0;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool measure(const struct cell *c)
{
    const bool lock_all = c->epoch == LOCK_ALL || c->epoch == BUSY_TARGET;
    open_window(c);
    if (lock_all)
        MPI_Win_lock_all(0, win);
    if (c->epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);

    long n = 1, steps = 1;
    run(c, 1);
    if (c->epoch != BUSY_TARGET)
        while (steps += n, run(c, n) < (ranks == CROWD ? CROWD_ROUND_S : ROUND_S) / 2)
            n *= 2;
    const int rounds = c->epoch == BUSY_TARGET ? 3 : ROUNDS;
    double us[ROUNDS];
    for (int r = 0; r < rounds; r++, steps += n) {
        us[r] = 1e6 * run(c, n) / (double)n;
        if (raw_round_trip)
            us[r] /= raw_round_trip(n < RAW_MOST ? n : RAW_MOST);
    }
    qsort(us, (size_t)rounds, sizeof *us, ascending);

    if (lock_all)
        MPI_Win_unlock_all(win);
    if (c->epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    const bool right = data_is_right(c, steps);
    if (rank == 0) {
        right ? printf("%s %.4f\n", c->name, us[rounds / 2]) : printf("%s wrong\n", c->name);
        (void)fflush(stdout);
    }
    free_window(window, &win);
    return right;
}

static bool measure_beside_idle(const struct extra *s)
{
    static MPI_Win idle[IDLE_WINDOWS];
    static double *memory[IDLE_WINDOWS];
    for (int i = 0; i < s->idle_windows; i++)
        memory[i] = make_window(PAGE, &idle[i]);
    const bool right = measure(&s->cell);
    for (int i = 0; i < s->idle_windows; i++)
        free_window(memory[i], &idle[i]);
    return right;
}

#define END(array) ((array) + sizeof(array) / sizeof *(array))

static bool measure_named(const char *name)
{
    for (const struct cell *c = standard; c < END(standard); c++)
        if (!strcmp(name, c->name) && ranks == PAIR)
            return measure(c);
    for (const struct extra *s = extras; s < END(extras); s++)
        if (!strcmp(name, s->cell.name) && ranks == s->ranks)
            return measure_beside_idle(s);
    if (rank == 0)
        (void)fprintf(stderr, "yardstick: no cell \"%s\" for %d ranks; see --list\n", name, ranks);
    return false;
}

static int list_cells(void)
{
    for (const struct cell *c = standard; c < END(standard); c++)
        printf("%s %d standard\n", c->name, PAIR);
    for (const struct extra *s = extras; s < END(extras); s++)
        printf("%s %d %s\n", s->cell.name, s->ranks, s->set);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--list"))
        return list_cells();
    while (argc > 2 && flavor < FLAVORS && strcmp(argv[1], flavor_names[flavor]) != 0)
        flavor++;
    if (argc <= 2 || flavor == FLAVORS) {
        (void)fprintf(stderr, "usage: yardstick --list | allocate|create|dynamic CELL...\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    source = aligned_alloc(PAGE, sizeof(double[WORDS]));
    result = aligned_alloc(PAGE, sizeof(double[WORDS]));
    if (!source || !result)
        abort();

    MPI_Group world;
    const int peer = (rank + 1) % ranks;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &other);
    MPI_Type_vector(1024, 1, 24, MPI_DOUBLE, &column), MPI_Type_commit(&column);
    MPI_Type_vector(ROWS, COLS, 1000, MPI_DOUBLE, &patch), MPI_Type_commit(&patch);
    for (int i = 1; i < 1024; i++) /* each place once: the generator has a full period */
        places[i] = (places[i - 1] / 4 * 141 + 3) % 1024 * 4;
    shuffled = make_shuffled(), MPI_Type_commit(&shuffled);
    MPI_Type_create_indexed_block(1024, 3, places, MPI_DOUBLE, &triples), MPI_Type_commit(&triples);
    int far[1024], starts[ROWS] = {0};
    for (int i = 0; i < 1024; i++)
        far[i] = 31 * places[i];
    MPI_Type_create_indexed_block(1024, 1, far, MPI_DOUBLE, &spread), MPI_Type_commit(&spread);
    for (int i = 1; i < ROWS; i++)
        starts[i] = (starts[i - 1] / 64 * 141 + 3) % ROWS * 64;
    MPI_Type_create_indexed_block(ROWS, 50, starts, MPI_DOUBLE, &rows), MPI_Type_commit(&rows);
    MPI_Type_vector(2048, 1, 2, MPI_DOUBLE, &singles), MPI_Type_commit(&singles);
    MPI_Type_vector(1024, 2, 4, MPI_DOUBLE, &pairs), MPI_Type_commit(&pairs);
    for (int i = 0; i < 4096; i += 4)
        spaced[i] = i + 1, spaced[i + 2] = i + 2;
    MPI_Datatype members;
    MPI_Type_create_indexed_block(4, 1, (int[]){8, 0, 12, 4}, MPI_DOUBLE, &members);
    MPI_Type_create_resized(members, 0, 128, &record), MPI_Type_commit(&record);
    for (int i = 0; i < ROWS; i++)
        starts[i] /= 64;
    MPI_Type_create_indexed_block(ROWS, 1, starts, record, &chosen), MPI_Type_commit(&chosen);
    MPI_Datatype downwards;
    MPI_Type_vector(ROWS, 1, ROWS, MPI_DOUBLE, &downwards);
    MPI_Type_create_resized(downwards, 0, sizeof(double), &turned), MPI_Type_commit(&turned);

    int failures = 0;
    for (int i = 2; i < argc; i++)
        failures += !measure_named(argv[i]);

    MPI_Type_free(&column), MPI_Type_free(&patch), MPI_Type_free(&shuffled);
    MPI_Type_free(&triples), MPI_Type_free(&singles), MPI_Type_free(&pairs);
    MPI_Type_free(&members), MPI_Type_free(&record), MPI_Type_free(&rows);
    MPI_Type_free(&chosen), MPI_Type_free(&downwards), MPI_Type_free(&turned);
    MPI_Type_free(&spread);
    MPI_Group_free(&other), MPI_Group_free(&world);
    MPI_Finalize();
    return failures != 0;
}
