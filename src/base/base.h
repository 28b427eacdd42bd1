/* SPDX-License-Identifier: BSD-3-Clause */
/* What every file of the library needs: the API, error reports and a few small tools. */
#ifndef ORIEL_BASE_H
#define ORIEL_BASE_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The library is built with hidden symbols; what the header declares is exported. */
#pragma GCC visibility push(default)
#include <oriel.h>
#pragma GCC visibility pop

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define INTERNAL __attribute__((visibility("hidden")))
/* This model reaches a variable in one instruction; its space is scarce, so keep to words. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Each argument is evaluated once, since another rank or thread may change it meanwhile. */
#define MIN(a, b) EXTREME(a, <, b, __COUNTER__)
#define MAX(a, b) EXTREME(a, >, b, __COUNTER__)
#define EXTREME(a, beats, b, serial) EXTREME_NAMED(a, beats, b, serial)
#define EXTREME_NAMED(a, beats, b, serial)                                                         \
    __extension__({                                                                                \
        __typeof__(1 ? (a) : (b)) left##serial = (a), right##serial = (b);                         \
        left##serial beats right##serial ? left##serial : right##serial;                           \
    })

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

enum { CACHE_LINE = 64, MESSAGE_BYTES = 320 };

/* Returns from the caller if the call fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        oriel_status_t tried_ = (call);                                                            \
        if (UNLIKELY(tried_ != ORIEL_OK))                                                          \
            return tried_;                                                                         \
    } while (0)

/* Sets this thread's error message, and has the status as its value. */
#define FAIL(status, ...) (set_last_error(__VA_ARGS__), (oriel_status_t)(status))
#define OUT_OF_MEMORY(what) FAIL(ORIEL_ERR_NO_MEMORY, "out of memory for %s", what)
#define REQUIRE(pointer) TRY((pointer) ? ORIEL_OK : FAIL(ORIEL_ERR_ARG, "%s is NULL", #pointer))

__attribute__((cold, format(printf, 1, 2))) void set_last_error(const char *format, ...);
__attribute__((cold, format(printf, 1, 2))) void warn(const char *format, ...);

/* Copy a struct that can grow, given the size that the caller was compiled with. */
oriel_status_t struct_read(void *ours, size_t size, const void *theirs);
oriel_status_t struct_write(void *theirs, const void *ours, size_t size);

/*
 * For memory without which a rank could not tell the others that it has run out. When malloc fails,
 * a reserve is given back to it; collective calls renew the reserve before they begin.
 */
void *malloc_vital(size_t bytes);
void reserve_renew(void);
bool reserve_release(void);

/* For tsearch trees of structs that begin with a uint64_t key. */
int by_key(const void *left, const void *right);

/* PMIx and UCX end the process where they cannot get a descriptor, so ask before they do. */
oriel_status_t descriptors_check(int needed, const char *user);

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);
uint64_t clock_ns(void);

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* For counts that wrap, and are never half their range apart. */
static inline bool is_at_least(unsigned count, unsigned goal)
{
    return (int)(count - goal) >= 0;
}

static inline oriel_status_t first_error(oriel_status_t first, oriel_status_t second)
{
    return first != ORIEL_OK ? first : second;
}

/*
 * Orders stores before later loads too. A locked instruction is cheaper than x86's mfence, and
 * cheapest on a word that the next calls will not push to.
 */
static inline void full_fence(void)
{
#ifdef __x86_64__
    __asm__ volatile("lock orq $0, -128(%%rsp)" ::: "memory", "cc");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

/* Begins to take a cache line from other cores, so that a store soon after need not wait. */
static inline void line_claim(const void *line)
{
#ifdef __x86_64__ /* where the builtin is a plain prefetch, unless built with -mprfchw */
    __asm__ volatile("prefetchw (%0)" : : "r"(line));
#else
    __builtin_prefetch(line, 1);
#endif
}

static inline void cpu_pause(void)
{
#if defined __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

/* One turn, counted from 1, of a wait for a thread that waits for nothing but may lack a core. */
static inline void spin_turn(unsigned turn)
{
    turn % 32 ? cpu_pause() : (void)sched_yield();
}

/* Macros, since the builtins take only literals. */
#ifdef __x86_64__
#define CPU_IS(name) __builtin_cpu_is(name)
#define CPU_HAS(feature) __builtin_cpu_supports(feature)
#else
#define CPU_IS(name) false
#define CPU_HAS(feature) false
#endif

#endif
