/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file oriel.h
 * @brief One-sided communication with MPI's RMA semantics, over UCX.
 *
 * Calls that share a name with an MPI call mean what MPI 4.1's chapter on one-sided communication
 * says, and take their arguments in the same order. A call that is misused returns a status,
 * changes no memory and leaves its window usable. The library never exits or aborts.
 *
 * A struct that begins with `struct_size` may grow in later releases: zero it, and set that member
 * to its `sizeof`.
 */
#ifndef ORIEL_H
#define ORIEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup oriel_errors Statuses and messages
 * @brief What a call returns, and how to learn why it failed.
 * @{
 */

/** The result of a call. Later releases may add values. */
typedef enum oriel_status {
    ORIEL_OK = 0,               /**< Success. */
    ORIEL_ERR_ARG = 1,          /**< An argument is wrong in a way that no other status names. */
    ORIEL_ERR_RANK = 2,         /**< The rank is not in the team. */
    ORIEL_ERR_RANGE = 3,        /**< The access is outside the window or its attached memory. */
    ORIEL_ERR_COUNT = 4,        /**< A count overflows, or the data does not fit its destination. */
    ORIEL_ERR_TYPE = 5,         /**< The type is invalid, or not allowed in this call. */
    ORIEL_ERR_OP = 6,           /**< The operation is invalid, or does not fit the type. */
    ORIEL_ERR_EPOCH = 7,        /**< There is no epoch for this call, or the wrong one. */
    ORIEL_ERR_ASSERT = 8,       /**< The call does not take one of the assertions given. */
    ORIEL_ERR_LOCK_TYPE = 9,    /**< The lock type is neither shared nor exclusive. */
    ORIEL_ERR_FLAVOR = 10,      /**< The window's flavor does not have this call. */
    ORIEL_ERR_ATTACH = 11,      /**< The region overlaps an attached one, or is not attached. */
    ORIEL_ERR_INFO = 12,        /**< Ranks disagree on an info key, or a key's promise is false. */
    ORIEL_ERR_SETTING = 13,     /**< A setting in the environment cannot be read. */
    ORIEL_ERR_STATE = 14,       /**< The library is not initialised, or is so already. */
    ORIEL_ERR_LAUNCHER = 15,    /**< The launcher has no PMIx, or PMIx failed. */
    ORIEL_ERR_NO_MEMORY = 16,   /**< Memory, shared memory or descriptors ran out. */
    ORIEL_ERR_TRANSPORT = 17,   /**< UCX or the host's collective failed. */
    ORIEL_ERR_UNSUPPORTED = 18, /**< Device memory, or a shared window across hosts. */
    ORIEL_ERR_PEER_FAILED = 19  /**< A rank that the call depends on died or is cut off. */
} oriel_status_t;

/** Returns a fixed, short text for a status. */
const char *oriel_status_text(oriel_status_t status);

/**
 * Returns the message of the calling thread's last failed call: the cause, and what was valid.
 * The text stays until that thread's next call.
 */
const char *oriel_last_error(void);

/** @} */

/**
 * @defgroup oriel_job Starting and ending
 * @brief Joining a job, driving progress, and listing settings.
 * @{
 */

/** Only one thread at a time will call Oriel. Without it, any call may come from any thread. */
#define ORIEL_INIT_ONE_THREAD 1u
/** Operations will use predefined types only; any other type gives #ORIEL_ERR_TYPE. */
#define ORIEL_INIT_CONTIGUOUS_ONLY 2u
/**
 * A host runtime, such as an MPI library, started the job. Oriel leaves PMIx alone, oriel_init()
 * and oriel_finalize() are local, there is no world team, and teams come from
 * oriel_team_from_host(). Ranks that disagree on an info key get the safest value by default.
 */
#define ORIEL_INIT_HOSTED 4u

/** Options of oriel_init(). */
typedef struct oriel_init_params {
    size_t struct_size; /**< `sizeof` this struct. */
    unsigned flags;     /**< #ORIEL_INIT_ONE_THREAD and its like, or 0. */
    /**
     * Drives the host's progress, or is NULL. Oriel calls it now and then from a thread that waits
     * or polls in Oriel, never from the progress thread or from oriel_progress(). It may call
     * oriel_progress() and oriel_request_peek().
     */
    void (*host_progress)(void *context);
    void *host_context; /**< Passed to `host_progress`. */
} oriel_init_params_t;

/**
 * Joins the job through PMIx, or makes a job of one rank where there is no launcher. Collective.
 * A launcher without PMIx gives #ORIEL_ERR_LAUNCHER. `params` may be NULL.
 */
oriel_status_t oriel_init(const oriel_init_params_t *params);

/**
 * Leaves the job, and releases the windows and teams that are left. Collective. With
 * #ORIEL_INIT_HOSTED the host must first pass a barrier of its own, during which it calls
 * oriel_progress(). After #ORIEL_ERR_PEER_FAILED the library is finalized all the same.
 */
oriel_status_t oriel_finalize(void);

/**
 * Serves other ranks and sends what is batched, once and without waiting. Returns nonzero if
 * anything happened. It is safe at any time: it does nothing before oriel_init(), or when called
 * from within itself. After a long time without traffic, most calls leave the watch to the progress
 * thread, if there is one.
 */
int oriel_progress(void);

/** Returns the library's version, such as "0.1.0". */
const char *oriel_version(void);

/** One setting. The library owns this struct, and may add members at its end. */
typedef struct oriel_setting {
    const char *name;          /**< The environment variable. */
    const char *default_value; /**< What holds when it is not set. */
    const char *help;          /**< One line on what it does. */
} oriel_setting_t;

/** Returns the setting at `index`, from 0, or NULL past the last. Needs no oriel_init(). */
const oriel_setting_t *oriel_setting(size_t index);

/** @} */

/**
 * @defgroup oriel_teams Teams
 * @brief The groups of ranks that share windows.
 *
 * All members make a team's collective calls in the same order, one at a time. If a member has
 * failed, a collective call returns #ORIEL_ERR_PEER_FAILED, perhaps before the others have entered
 * it.
 * @{
 */

/** A group of ranks. */
typedef struct oriel_team *oriel_team_t;

/** Returns the team of the whole job; NULL before oriel_init() and with #ORIEL_INIT_HOSTED. */
oriel_team_t oriel_team_world(void);

/** Returns this process's rank in the team, or -1 if `team` is NULL. */
int oriel_team_rank(oriel_team_t team);

/** Returns the number of ranks in the team, or 0 if `team` is NULL. */
int oriel_team_size(oriel_team_t team);

/**
 * Makes one team of the ranks of `parent` that give the same `color`, ordered by `key` and then by
 * their old rank. A negative color gives NULL. Collective over `parent`.
 */
oriel_status_t oriel_team_split(oriel_team_t parent, int color, int key, oriel_team_t *team);

/** A group of processes, as a host runtime describes it. */
typedef struct oriel_host_team {
    size_t struct_size; /**< `sizeof` this struct. */
    int rank;           /**< This process's rank in the group. */
    int size;           /**< The number of processes. */
    /**
     * Gathers `bytes` from each process into `all`, in rank order, and returns 0 on success.
     * It is called only during oriel_team_from_host().
     */
    int (*allgather)(const void *mine, void *all, size_t bytes, void *context);
    void *context; /**< Passed to `allgather`. */
} oriel_host_team_t;

/** Makes a team of a host's group. Collective over the group; needs #ORIEL_INIT_HOSTED. */
oriel_status_t oriel_team_from_host(const oriel_host_team_t *host, oriel_team_t *team);

/** Releases a team and sets the handle to NULL. Local; the team's windows stay usable. */
oriel_status_t oriel_team_free(oriel_team_t *team);

/** Returns when all members have called it. It completes no one-sided operation. */
oriel_status_t oriel_team_barrier(oriel_team_t team);

/** Gathers `bytes` from each member into `all`, in rank order. Collective. */
oriel_status_t oriel_team_allgather(const void *mine, void *all, size_t bytes, oriel_team_t team);

/** How a member of a team is reached. */
typedef struct oriel_peer_attr {
    size_t struct_size; /**< `sizeof` this struct. */
    int same_host;      /**< Nonzero if it can share memory with this rank. */
    int rdma;           /**< Nonzero if a device that does RDMA leads to it. */
    int device_atomics; /**< Nonzero if that device does UCP's atomics; zero if UCX emulates them.
                         */
    int failed;         /**< Nonzero if it is known to have died or to be cut off. */
    char transport[64]; /**< UCX's transport and device for messages, such as "tcp/eth0". */
} oriel_peer_attr_t;

/** Describes the way to `rank`, making the endpoint if there is none yet. Local. */
oriel_status_t oriel_team_query_peer(oriel_team_t team, int rank, oriel_peer_attr_t *attr);

/** @} */

/**
 * @defgroup oriel_types Types and layouts
 * @brief Predefined element types, and layouts built from them.
 *
 * The constructors mean what MPI's do, with strides and displacements in bytes, and no commit.
 * They need no oriel_init(). A layout may be freed as soon as the call that uses it has returned.
 * @{
 */

/** A predefined type or a layout. */
typedef struct oriel_type *oriel_type_t;

#define ORIEL_BYTE ((oriel_type_t)1)                 /**< A byte: bitwise operations only. */
#define ORIEL_BOOL ((oriel_type_t)2)                 /**< `bool`: logical operations only. */
#define ORIEL_INT8 ((oriel_type_t)3)                 /**< `int8_t` */
#define ORIEL_UINT8 ((oriel_type_t)4)                /**< `uint8_t` */
#define ORIEL_INT16 ((oriel_type_t)5)                /**< `int16_t` */
#define ORIEL_UINT16 ((oriel_type_t)6)               /**< `uint16_t` */
#define ORIEL_INT32 ((oriel_type_t)7)                /**< `int32_t` */
#define ORIEL_UINT32 ((oriel_type_t)8)               /**< `uint32_t` */
#define ORIEL_INT64 ((oriel_type_t)9)                /**< `int64_t` */
#define ORIEL_UINT64 ((oriel_type_t)10)              /**< `uint64_t` */
#define ORIEL_INT128 ((oriel_type_t)11)              /**< `__int128` */
#define ORIEL_FLOAT ((oriel_type_t)12)               /**< `float` */
#define ORIEL_DOUBLE ((oriel_type_t)13)              /**< `double` */
#define ORIEL_LONG_DOUBLE ((oriel_type_t)14)         /**< `long double` */
#define ORIEL_FLOAT128 ((oriel_type_t)15)            /**< IEEE quadruple precision. */
#define ORIEL_FLOAT_COMPLEX ((oriel_type_t)16)       /**< `float _Complex` */
#define ORIEL_DOUBLE_COMPLEX ((oriel_type_t)17)      /**< `double _Complex` */
#define ORIEL_LONG_DOUBLE_COMPLEX ((oriel_type_t)18) /**< `long double _Complex` */
#define ORIEL_FLOAT128_COMPLEX ((oriel_type_t)19)    /**< Two quadruple-precision parts. */
#define ORIEL_INT_INT ((oriel_type_t)20)             /**< An `int` value and an `int` index. */
#define ORIEL_FLOAT_INT ((oriel_type_t)21)           /**< A `float` value and an `int` index. */
#define ORIEL_FLOAT_FLOAT ((oriel_type_t)22)         /**< A `float` value and a `float` index. */
#define ORIEL_DOUBLE_DOUBLE ((oriel_type_t)23)       /**< A `double` value and a `double` index. */
#define ORIEL_SHORT_INT ((oriel_type_t)24)           /**< A `short` value and an `int` index. */
#define ORIEL_LONG_INT ((oriel_type_t)25)            /**< A `long` value and an `int` index. */
#define ORIEL_DOUBLE_INT ((oriel_type_t)26)          /**< A `double` value and an `int` index. */
#define ORIEL_LONG_DOUBLE_INT ((oriel_type_t)27)     /**< A `long double` value, an `int` index. */

/** How deeply layouts may nest; a deeper one gives #ORIEL_ERR_TYPE. Regular levels often merge. */
#define ORIEL_TYPE_MAX_DEPTH 128

/** Makes `count` copies of `old`, one extent apart. */
oriel_status_t oriel_type_contiguous(size_t count, oriel_type_t old, oriel_type_t *type);

/** Makes `count` blocks of `length` copies of `old`, `stride` bytes apart. */
oriel_status_t oriel_type_vector(size_t count, size_t length, ptrdiff_t stride, oriel_type_t old,
                                 oriel_type_t *type);

/** Makes `count` blocks: `lengths[i]` copies of `old` at `displacements[i]` bytes. */
oriel_status_t oriel_type_indexed(size_t count, const size_t *lengths,
                                  const ptrdiff_t *displacements, oriel_type_t old,
                                  oriel_type_t *type);

/**
 * Makes `count` blocks: `lengths[i]` copies of `types[i]` at `displacements[i]` bytes. The extent
 * gets no padding for alignment; give it with oriel_type_resized().
 */
oriel_status_t oriel_type_struct(size_t count, const size_t *lengths,
                                 const ptrdiff_t *displacements, const oriel_type_t *types,
                                 oriel_type_t *type);

/** Which index of an array varies fastest. */
typedef enum oriel_order {
    ORIEL_ORDER_C = 0,      /**< The last. */
    ORIEL_ORDER_FORTRAN = 1 /**< The first. */
} oriel_order_t;

/** Makes a box of `subsizes` at `starts` in an array of `sizes`, with the whole array's extent. */
oriel_status_t oriel_type_subarray(size_t dimensions, const size_t *sizes, const size_t *subsizes,
                                   const size_t *starts, oriel_order_t order, oriel_type_t old,
                                   oriel_type_t *type);

/** Makes `old` with another lower bound and extent. */
oriel_status_t oriel_type_resized(oriel_type_t old, ptrdiff_t lower_bound, ptrdiff_t extent,
                                  oriel_type_t *type);

/** Frees a layout and sets the handle to NULL. A predefined type's handle is only set to NULL. */
oriel_status_t oriel_type_free(oriel_type_t *type);

/** The measures of a type, in bytes. */
typedef struct oriel_type_attr {
    size_t struct_size;         /**< `sizeof` this struct. */
    size_t size;                /**< The data, without gaps. */
    ptrdiff_t lower_bound;      /**< Where one copy begins. */
    ptrdiff_t extent;           /**< The distance from one copy to the next. */
    ptrdiff_t true_lower_bound; /**< The offset of the lowest byte of data. */
    ptrdiff_t true_extent;      /**< From there to just past the highest byte of data. */
    oriel_type_t element;       /**< The one predefined type that it is made of, or NULL. */
} oriel_type_attr_t;

/** Measures a type. */
oriel_status_t oriel_type_query(oriel_type_t type, oriel_type_attr_t *attr);

/** @} */

/**
 * @defgroup oriel_windows Windows
 * @brief Memory that the ranks of a team open to one another.
 *
 * Making a window is collective over its team. If one rank fails, all return its status, with a
 * message that names the rank and the cause. Sizes and displacement units may differ by rank.
 * A size may be 0; a unit of 0 makes every displacement mean the start of that rank's memory.
 * @{
 */

/** A window. */
typedef struct oriel_win *oriel_win_t;

/**
 * An info key and its value. Calls take an array that ends with a NULL key, or NULL for none.
 * Unknown keys are ignored; so, with a warning, is a value that cannot be read. Letter case and
 * spaces do not matter.
 *
 * Local keys: `no_locks`, `mpi_minimum_memory_alignment`. Keys that must be the same on all ranks:
 * `same_size`, `same_disp_unit`, `accumulate_ordering`, `accumulate_ops`,
 * `alloc_shared_noncontig`, `mpi_accumulate_granularity`, `oriel_atomics` (`cpu` or `ucp`;
 * `acc_single_intrinsic=true` means `ucp`), `oriel_memory_model` (`unified` or `separate`),
 * `oriel_counters` (how many; 0 by default) and `oriel_info_mismatch` (`error` or `safest`).
 */
typedef struct oriel_info {
    const char *key;   /**< The key. */
    const char *value; /**< Its value. */
} oriel_info_t;

/** How a window got its memory. */
typedef enum oriel_flavor {
    ORIEL_FLAVOR_CREATE = 1,   /**< From oriel_win_create(). */
    ORIEL_FLAVOR_ALLOCATE = 2, /**< From oriel_win_allocate(). */
    ORIEL_FLAVOR_DYNAMIC = 3,  /**< From oriel_win_create_dynamic(). */
    ORIEL_FLAVOR_SHARED = 4    /**< From oriel_win_allocate_shared(). */
} oriel_flavor_t;

/** How many copies of its memory a window keeps. */
typedef enum oriel_model {
    ORIEL_MODEL_UNIFIED = 1, /**< One. */
    ORIEL_MODEL_SEPARATE =
        2 /**< A private one for loads and stores, a public one for operations. */
} oriel_model_t;

/** Makes a window over the caller's memory. Device memory gives #ORIEL_ERR_UNSUPPORTED. */
oriel_status_t oriel_win_create(void *base, size_t size, size_t disp_unit, const oriel_info_t *info,
                                oriel_team_t team, oriel_win_t *win);

/**
 * Makes a window over new memory, which the ranks of a host reach by loads and stores. `baseptr`
 * points to a pointer, which gets its address. The memory is not cleared.
 */
oriel_status_t oriel_win_allocate(size_t size, size_t disp_unit, const oriel_info_t *info,
                                  oriel_team_t team, void *baseptr, oriel_win_t *win);

/**
 * Like oriel_win_allocate(), for a team on one host. The ranks' parts follow one another without
 * gaps, unless `alloc_shared_noncontig` is true.
 */
oriel_status_t oriel_win_allocate_shared(size_t size, size_t disp_unit, const oriel_info_t *info,
                                         oriel_team_t team, void *baseptr, oriel_win_t *win);

/** Makes a window with no memory yet. Its displacements are addresses in the target. */
oriel_status_t oriel_win_create_dynamic(const oriel_info_t *info, oriel_team_t team,
                                        oriel_win_t *win);

/** Adds memory to a dynamic window. Local. Regions may share a page, but may not overlap. */
oriel_status_t oriel_win_attach(oriel_win_t win, void *base, size_t size);

/** Removes the region that starts at `base`. On return no rank can reach that memory. */
oriel_status_t oriel_win_detach(oriel_win_t win, const void *base);

/**
 * Gives the size, unit and address in this process of `rank`'s part; `baseptr` points to a pointer.
 * Any flavor but dynamic may be asked. Another rank's part has size 0 and address NULL, unless the
 * window is shared, or is allocated with all its ranks on the direct path. Inside an epoch, the
 * first pointer to another rank's part may wait for the posts or the fence that open that epoch.
 */
oriel_status_t oriel_win_shared_query(oriel_win_t win, int rank, size_t *size, size_t *disp_unit,
                                      void *baseptr);

/**
 * Frees a window and sets the handle to NULL. Collective. Inside an epoch it gives
 * #ORIEL_ERR_EPOCH and does nothing. After #ORIEL_ERR_PEER_FAILED the window is freed all the same.
 */
oriel_status_t oriel_win_free(oriel_win_t *win);

/**
 * Changes `no_locks`, `accumulate_ordering`, `accumulate_ops` or `mpi_accumulate_granularity`; the
 * other keys are fixed when the window is made. Collective. On failure nothing changes.
 */
oriel_status_t oriel_win_set_info(oriel_win_t win, const oriel_info_t *info);

/**
 * Gives every supported key with the value in force, as an array that ends with a NULL key. It
 * belongs to the window, and holds until oriel_win_set_info() or oriel_win_free().
 */
oriel_status_t oriel_win_get_info(oriel_win_t win, const oriel_info_t **info);

/** What a window is, at the calling rank. */
typedef struct oriel_win_attr {
    size_t struct_size;    /**< `sizeof` this struct. */
    void *base;            /**< This rank's memory; NULL in a dynamic window. */
    size_t size;           /**< Its size in bytes. */
    size_t disp_unit;      /**< Its displacement unit. */
    oriel_flavor_t flavor; /**< How the window was made. */
    oriel_model_t model;   /**< The memory model in force. */
    int rank;              /**< This rank in the window's team. */
    int ranks;             /**< The size of that team. */
    size_t counters;       /**< How many counters each rank has. */
    uint64_t direct;       /**< With `ORIEL_STATS=1`: operations that took the direct path. */
    uint64_t rdma;         /**< With `ORIEL_STATS=1`: operations that took the RDMA path. */
    uint64_t message;      /**< With `ORIEL_STATS=1`: operations that took the message path. */
} oriel_win_attr_t;

/** Describes a window. Local. */
oriel_status_t oriel_win_query(oriel_win_t win, oriel_win_attr_t *attr);

/** A way to reach a target. */
typedef enum oriel_path {
    ORIEL_PATH_DIRECT = 1, /**< Loads and stores on mapped memory. */
    ORIEL_PATH_RDMA = 2,   /**< UCP's put, get and atomics. */
    ORIEL_PATH_MESSAGE = 4 /**< Batched active messages. */
} oriel_path_t;

/** Gives the path that a contiguous put or get of `bytes` takes to `target`. Local. */
oriel_status_t oriel_win_query_path(oriel_win_t win, int target, size_t bytes, oriel_path_t *path);

/** @} */

/**
 * @defgroup oriel_operations Operations
 * @brief Put, get and the accumulate calls.
 *
 * An operation needs an access epoch on its target, and is complete after the flush or the end of
 * the epoch that follows. The side that receives data must hold at least as much as is sent. In a
 * dynamic window, #ORIEL_ERR_RANGE may come as late as from the call that completes the operation.
 *
 * Accumulate calls need types that are made of one and the same predefined type. All of them on a
 * window are atomic per element against one another, whatever their operation or size. With
 * `oriel_atomics=ucp` their elements must have 4 or 8 bytes and be aligned to that size.
 * @{
 */

/** What an accumulate call does to each element. Each fits the types that MPI allows it on. */
typedef enum oriel_op {
    ORIEL_SUM = 0,      /**< Add. Integers wrap. */
    ORIEL_PROD = 1,     /**< Multiply. Integers wrap. */
    ORIEL_MIN = 2,      /**< Keep the smaller. */
    ORIEL_MAX = 3,      /**< Keep the larger. */
    ORIEL_LAND = 4,     /**< Logical and. */
    ORIEL_LOR = 5,      /**< Logical or. */
    ORIEL_LXOR = 6,     /**< Logical exclusive or. */
    ORIEL_BAND = 7,     /**< Bitwise and. */
    ORIEL_BOR = 8,      /**< Bitwise or. */
    ORIEL_BXOR = 9,     /**< Bitwise exclusive or. */
    ORIEL_MINLOC = 10,  /**< Keep the pair with the smaller value; on a tie, the smaller index. */
    ORIEL_MAXLOC = 11,  /**< Keep the pair with the larger value; on a tie, the smaller index. */
    ORIEL_REPLACE = 12, /**< Take the origin's element. */
    ORIEL_NO_OP = 13    /**< Change nothing, and ignore the origin. Only in calls that fetch. */
} oriel_op_t;

/** Writes the origin's data to the target's window. */
oriel_status_t oriel_put(const void *origin, size_t origin_count, oriel_type_t origin_type,
                         int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                         oriel_win_t win);

/** Reads the target's window into `origin`. */
oriel_status_t oriel_get(void *origin, size_t origin_count, oriel_type_t origin_type, int target,
                         ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                         oriel_win_t win);

/** Combines the origin's data into the target's window. */
oriel_status_t oriel_accumulate(const void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, oriel_op_t op, oriel_win_t win);

/** Like oriel_accumulate(), and fetches the old elements into `result`. */
oriel_status_t oriel_get_accumulate(const void *origin, size_t origin_count,
                                    oriel_type_t origin_type, void *result, size_t result_count,
                                    oriel_type_t result_type, int target, ptrdiff_t disp,
                                    size_t target_count, oriel_type_t target_type, oriel_op_t op,
                                    oriel_win_t win);

/** oriel_get_accumulate() on one element of a predefined type. */
oriel_status_t oriel_fetch_and_op(const void *origin, void *result, oriel_type_t type, int target,
                                  ptrdiff_t disp, oriel_op_t op, oriel_win_t win);

/**
 * Fetches one integer, bool or byte into `result`, and replaces it by `origin` if it equals
 * `compare`.
 */
oriel_status_t oriel_compare_and_swap(const void *origin, const void *compare, void *result,
                                      oriel_type_t type, int target, ptrdiff_t disp,
                                      oriel_win_t win);

/** @} */

/**
 * @defgroup oriel_requests Requests
 * @brief Operations that can be waited for one by one.
 *
 * The request forms need a passive-target epoch. Their request is done when the origin's buffers
 * are free again and any fetched data is there; it says nothing about the target. Requests may be
 * waited for in any order, also after their epoch has ended or their window is freed.
 * @{
 */

/** Something to wait for. NULL is a request that is done; any call may give it. */
typedef struct oriel_request *oriel_request_t;

/** oriel_put() with a request. */
oriel_status_t oriel_rput(const void *origin, size_t origin_count, oriel_type_t origin_type,
                          int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request);

/** oriel_get() with a request. */
oriel_status_t oriel_rget(void *origin, size_t origin_count, oriel_type_t origin_type, int target,
                          ptrdiff_t disp, size_t target_count, oriel_type_t target_type,
                          oriel_win_t win, oriel_request_t *request);

/** oriel_accumulate() with a request. */
oriel_status_t oriel_raccumulate(const void *origin, size_t origin_count, oriel_type_t origin_type,
                                 int target, ptrdiff_t disp, size_t target_count,
                                 oriel_type_t target_type, oriel_op_t op, oriel_win_t win,
                                 oriel_request_t *request);

/** oriel_get_accumulate() with a request. */
oriel_status_t oriel_rget_accumulate(const void *origin, size_t origin_count,
                                     oriel_type_t origin_type, void *result, size_t result_count,
                                     oriel_type_t result_type, int target, ptrdiff_t disp,
                                     size_t target_count, oriel_type_t target_type, oriel_op_t op,
                                     oriel_win_t win, oriel_request_t *request);

/** Waits until the request is done or has failed, frees it and sets the handle to NULL. */
oriel_status_t oriel_request_wait(oriel_request_t *request);

/** Drives progress once. If the request is done or has failed, sets `done` and frees it. */
oriel_status_t oriel_request_test(oriel_request_t *request, int *done);

/**
 * Like oriel_request_test(), but drives no progress, neither Oriel's nor the host's. It is meant
 * for a host's progress engine, after oriel_progress().
 */
oriel_status_t oriel_request_peek(oriel_request_t *request, int *done);

/** Frees a request without waiting, and sets the handle to NULL. Its operations go on. */
oriel_status_t oriel_request_free(oriel_request_t *request);

/** @} */

/**
 * @defgroup oriel_epochs Epochs
 * @brief Active-target and passive-target synchronisation.
 * @{
 */

/** The matching post or start is known to have been made, or no lock conflicts: nothing is asked.
 */
#define ORIEL_MODE_NOCHECK 1u
/** This rank has not stored to its window since the last synchronisation. */
#define ORIEL_MODE_NOSTORE 2u
/** Nobody will update this rank's window until the next synchronisation. */
#define ORIEL_MODE_NOPUT 4u
/** The fence completes no operation, so it need not be a barrier. All ranks give it, or none. */
#define ORIEL_MODE_NOPRECEDE 8u
/** The fence starts no epoch. All ranks give it, or none. */
#define ORIEL_MODE_NOSUCCEED 16u

/** Ends one epoch on all ranks and starts the next. Collective. Takes all assertions but NOCHECK.
 */
oriel_status_t oriel_win_fence(unsigned assertions, oriel_win_t win);

/** Opens this rank's window to `count` origins, without waiting. Takes NOCHECK, NOSTORE, NOPUT. */
oriel_status_t oriel_win_post(const int *origins, size_t count, unsigned assertions,
                              oriel_win_t win);

/** Starts an access epoch on `count` targets. None is touched before its post. Takes NOCHECK. */
oriel_status_t oriel_win_start(const int *targets, size_t count, unsigned assertions,
                               oriel_win_t win);

/** Ends the epoch of oriel_win_start(). Its operations are then complete at this rank. */
oriel_status_t oriel_win_complete(oriel_win_t win);

/** Ends the epoch of oriel_win_post(), when all its origins have completed. */
oriel_status_t oriel_win_wait(oriel_win_t win);

/** Like oriel_win_wait() if that would not block, and sets `done` to say so. */
oriel_status_t oriel_win_test(oriel_win_t win, int *done);

/** The kinds of window lock. */
typedef enum oriel_lock {
    ORIEL_LOCK_SHARED = 1,   /**< Excludes exclusive locks. */
    ORIEL_LOCK_EXCLUSIVE = 2 /**< Excludes all other locks. */
} oriel_lock_t;

/**
 * Starts a passive-target epoch on `target`. Takes NOCHECK. A lock on oneself, or in a shared
 * window, is held on return; any other is held at the latest when a flush of `target` returns.
 */
oriel_status_t oriel_win_lock(oriel_lock_t type, int target, unsigned assertions, oriel_win_t win);

/** Completes the operations on `target` and ends the epoch, even if it reports their failure. */
oriel_status_t oriel_win_unlock(int target, oriel_win_t win);

/** Takes a shared lock on every rank. Not collective. Takes NOCHECK. */
oriel_status_t oriel_win_lock_all(unsigned assertions, oriel_win_t win);

/** Completes all operations and ends the epoch of oriel_win_lock_all(). */
oriel_status_t oriel_win_unlock_all(oriel_win_t win);

/** Completes this rank's operations on `target`, here and in the target's memory. */
oriel_status_t oriel_win_flush(int target, oriel_win_t win);

/** oriel_win_flush() on every target. */
oriel_status_t oriel_win_flush_all(oriel_win_t win);

/** Completes this rank's operations on `target` here: buffers are free, fetched data is there. */
oriel_status_t oriel_win_flush_local(int target, oriel_win_t win);

/** oriel_win_flush_local() on every target. */
oriel_status_t oriel_win_flush_local_all(oriel_win_t win);

/** oriel_win_out() and oriel_win_in() in one call, which also drives progress. Needs no epoch. */
oriel_status_t oriel_win_sync(oriel_win_t win);

/** Makes this rank's own stores visible to later gets, and safe from later puts. Needs no epoch. */
oriel_status_t oriel_win_out(oriel_win_t win);

/** Makes completed updates of this rank's window visible to its loads. Needs no epoch. */
oriel_status_t oriel_win_in(oriel_win_t win);

/** @} */

/**
 * @defgroup oriel_completion Flush requests, order, marks and signals
 * @brief Completion and order without waiting.
 * @{
 */

/** Stands for every target in oriel_win_rflush(), oriel_win_rflush_local() and oriel_win_order().
 */
#define ORIEL_ALL_TARGETS (-1)

/**
 * A flush that does not wait. The request is done when every operation that this rank issued to
 * `target` before the call is complete; it does not wait for later ones. Needs a passive epoch.
 *
 * A flush request completes; it does not order. In a window without `accumulate_ordering`, an
 * accumulate, a flush request, another accumulate, another flush request and a wait for both leave
 * the two accumulates unordered. Use oriel_win_order() for that.
 */
oriel_status_t oriel_win_rflush(int target, oriel_win_t win, oriel_request_t *request);

/** Like oriel_win_rflush(), for completion at this rank only. */
oriel_status_t oriel_win_rflush_local(int target, oriel_win_t win, oriel_request_t *request);

/**
 * What this rank issued to `target` before this call takes effect there before what it issues
 * afterwards. The call does not wait, and completes nothing. Needs an access epoch.
 */
oriel_status_t oriel_win_order(int target, oriel_win_t win);

/** Whose operations a mark covers. */
typedef enum oriel_mark {
    ORIEL_MARK_SELF = 1, /**< Those that this rank has started towards the peer. */
    ORIEL_MARK_PEER = 2  /**< Those that the peer has started towards this rank. */
} oriel_mark_t;

/**
 * Gives a request that is done when the marked operations are complete. A peer mark covers all that
 * some synchronisation puts before this call, flushed or not, even if the peer is now computing.
 * A self mark is a flush request. Needs no epoch.
 */
oriel_status_t oriel_win_mark(oriel_mark_t whose, int peer, oriel_win_t win,
                              oriel_request_t *request);

/** Write the value to `local`. */
#define ORIEL_SIGNAL_LOCAL 1u
/** Write the value to the peer's window. */
#define ORIEL_SIGNAL_REMOTE 2u

/** What oriel_win_signal() writes, and where. Both words must be aligned to 8 bytes. */
typedef struct oriel_signal {
    size_t struct_size;    /**< `sizeof` this struct. */
    unsigned flags;        /**< #ORIEL_SIGNAL_LOCAL, #ORIEL_SIGNAL_REMOTE or both. */
    uint64_t value;        /**< The value. */
    uint64_t *local;       /**< Any word of this process; read it with an acquiring atomic load. */
    ptrdiff_t remote_disp; /**< The displacement of a word in the peer's window. */
} oriel_signal_t;

/**
 * Marks operations as oriel_win_mark() does, and writes a 64-bit value in one piece when they are
 * complete, with nobody waiting. Nothing is written if they fail. oriel_win_free() waits for the
 * signals that are still due.
 */
oriel_status_t oriel_win_signal(oriel_mark_t whose, int peer, const oriel_signal_t *signal,
                                oriel_win_t win);

/** @} */

/**
 * @defgroup oriel_counters Window counters
 * @brief Operations that tell their target when they have taken effect.
 *
 * Each rank has as many 64-bit counters as the info key `oriel_counters` says, starting at 0. A
 * notifying operation adds one to a counter of its target once its data is visible there, or has
 * been read; also with a count of 0. It is sent at once, and needs no flush to arrive. The calls
 * that read a counter need no epoch, and do not imply oriel_win_in().
 * @{
 */

/** oriel_put() that then adds one to the target's `counter`. */
oriel_status_t oriel_put_notify(const void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, size_t counter, oriel_win_t win);

/** oriel_get() that adds one to the target's `counter` once the data has been read. */
oriel_status_t oriel_get_notify(void *origin, size_t origin_count, oriel_type_t origin_type,
                                int target, ptrdiff_t disp, size_t target_count,
                                oriel_type_t target_type, size_t counter, oriel_win_t win);

/** oriel_accumulate() that then adds one to the target's `counter`. */
oriel_status_t oriel_accumulate_notify(const void *origin, size_t origin_count,
                                       oriel_type_t origin_type, int target, ptrdiff_t disp,
                                       size_t target_count, oriel_type_t target_type, oriel_op_t op,
                                       size_t counter, oriel_win_t win);

/** Reads one of this rank's counters. */
oriel_status_t oriel_counter_read(size_t counter, uint64_t *value, oriel_win_t win);

/**
 * Waits until one of this rank's counters is at least `threshold`. Gives #ORIEL_ERR_PEER_FAILED
 * instead once any rank of the window has failed, since that rank may be the one awaited.
 */
oriel_status_t oriel_counter_wait(size_t counter, uint64_t threshold, oriel_win_t win);

/** Reads one of this rank's counters and sets it to 0, atomically. */
oriel_status_t oriel_counter_reset(size_t counter, uint64_t *value, oriel_win_t win);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
