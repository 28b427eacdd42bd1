/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The calls that random programs make, turned into MPI's. Linked in place of the library, it sends
 * the same programs through an adapter. The names are hidden, so the adapter gets the real ones.
 */
#include "program.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

struct oriel_team {
    MPI_Comm comm;
};
struct oriel_type {
    MPI_Datatype type;
};
struct oriel_win {
    MPI_Win win;
};
struct oriel_request {
    MPI_Request request;
};

static struct oriel_team whole_job;

/* MPI's default error handler ends the job, with its own message. */
#define STATUS(call) ((call) == MPI_SUCCESS ? ORIEL_OK : ORIEL_ERR_TRANSPORT)
#define NEW(handle) (*(handle) = allocate(sizeof **(handle)))
#define RELEASE(handle, call) release(STATUS(call), (void **)(handle))

static oriel_status_t release(oriel_status_t status, void **handle)
{
    free(*handle);
    *handle = NULL;
    return status;
}

const char *oriel_status_text(oriel_status_t status)
{
    return status == ORIEL_OK ? "success" : "an MPI error";
}

const char *oriel_last_error(void)
{
    return "see MPI's message";
}

oriel_status_t oriel_init(const oriel_init_params_t *params)
{
    const int wanted =
        params->flags & ORIEL_INIT_ONE_THREAD ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
    int given = -1;
    const oriel_status_t status = STATUS(MPI_Init_thread(NULL, NULL, wanted, &given));
    whole_job.comm = MPI_COMM_WORLD;
    CHECK(given >= wanted);
    return status;
}

oriel_status_t oriel_finalize(void)
{
    return STATUS(MPI_Finalize());
}

oriel_team_t oriel_team_world(void)
{
    return &whole_job;
}

int oriel_team_rank(oriel_team_t team)
{
    int number = -1;
    MPI_Comm_rank(team->comm, &number);
    return number;
}

int oriel_team_size(oriel_team_t team)
{
    int size = 0;
    MPI_Comm_size(team->comm, &size);
    return size;
}

oriel_status_t oriel_team_split(oriel_team_t parent, int color, int key, oriel_team_t *team)
{
    return STATUS(MPI_Comm_split(parent->comm, color, key, &NEW(team)->comm));
}

oriel_status_t oriel_team_free(oriel_team_t *team)
{
    return RELEASE(team, MPI_Comm_free(&(*team)->comm));
}

/* Hosts spin while they wait, which takes minutes where ranks share cores. */
static oriel_status_t wait_yielding(int started, MPI_Request *request)
{
    int done = 0;
    while (started == MPI_SUCCESS && MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
           !done)
        sched_yield();
    return done ? ORIEL_OK : ORIEL_ERR_TRANSPORT;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Test or RMA requests */
oriel_status_t oriel_team_barrier(oriel_team_t team)
{
    MPI_Request request;
    return wait_yielding(MPI_Ibarrier(team->comm, &request), &request);
}

oriel_status_t oriel_team_allgather(const void *mine, void *all, size_t bytes, oriel_team_t team)
{
    MPI_Request request;
    return wait_yielding(
        MPI_Iallgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, team->comm, &request),
        &request);
}

oriel_status_t oriel_request_wait(oriel_request_t *request)
{
    return *request ? RELEASE(request, MPI_Wait(&(*request)->request, MPI_STATUS_IGNORE))
                    : ORIEL_OK;
}

oriel_status_t oriel_request_test(oriel_request_t *request, int *done)
{
    return STATUS(MPI_Test(&(*request)->request, done, MPI_STATUS_IGNORE));
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool is_predefined(oriel_type_t type)
{
    return (uintptr_t)type <= (uintptr_t)ORIEL_LONG_DOUBLE_INT;
}

static MPI_Datatype datatype(oriel_type_t type)
{
    /* By the handle's value; the model leaves out the three that are given as bytes. */
    /* clang-format off */
    const MPI_Datatype predefined[] = {
        MPI_BYTE, MPI_BYTE, MPI_C_BOOL, MPI_INT8_T, MPI_UINT8_T, MPI_INT16_T, MPI_UINT16_T,
        MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_BYTE,
        MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE, MPI_BYTE,
        MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_BYTE,
        MPI_2INT, MPI_FLOAT_INT, MPI_2REAL, MPI_2DOUBLE_PRECISION,
        MPI_SHORT_INT, MPI_LONG_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT};
    /* clang-format on */
    return is_predefined(type) ? predefined[(uintptr_t)type] : type->type;
}

static MPI_Op operation(oriel_op_t op)
{
    const MPI_Op ops[] = {MPI_SUM,    MPI_PROD,   MPI_MIN,     MPI_MAX,  MPI_LAND,
                          MPI_LOR,    MPI_LXOR,   MPI_BAND,    MPI_BOR,  MPI_BXOR,
                          MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP};
    return ops[op];
}

static oriel_status_t committed(int made, oriel_type_t *type)
{
    return STATUS(made == MPI_SUCCESS ? MPI_Type_commit(&(*type)->type) : made);
}

static int *narrowed(const size_t *wide, size_t count, int *narrow)
{
    for (size_t i = 0; i < count; i++)
        narrow[i] = (int)wide[i];
    return narrow;
}

oriel_status_t oriel_type_contiguous(size_t count, oriel_type_t old, oriel_type_t *type)
{
    return committed(MPI_Type_contiguous((int)count, datatype(old), &NEW(type)->type), type);
}

oriel_status_t oriel_type_vector(size_t count, size_t length, ptrdiff_t stride, oriel_type_t old,
                                 oriel_type_t *type)
{
    return committed(
        MPI_Type_create_hvector((int)count, (int)length, stride, datatype(old), &NEW(type)->type),
        type);
}

oriel_status_t oriel_type_indexed(size_t count, const size_t *lengths,
                                  const ptrdiff_t *displacements, oriel_type_t old,
                                  oriel_type_t *type)
{
    int narrow[count];
    return committed(MPI_Type_create_hindexed((int)count, narrowed(lengths, count, narrow),
                                              displacements, datatype(old), &NEW(type)->type),
                     type);
}

oriel_status_t oriel_type_struct(size_t count, const size_t *lengths,
                                 const ptrdiff_t *displacements, const oriel_type_t *types,
                                 oriel_type_t *type)
{
    int narrow[count];
    MPI_Datatype members[count];
    for (size_t i = 0; i < count; i++)
        members[i] = datatype(types[i]);
    return committed(MPI_Type_create_struct((int)count, narrowed(lengths, count, narrow),
                                            displacements, members, &NEW(type)->type),
                     type);
}

oriel_status_t oriel_type_subarray(size_t dimensions, const size_t *sizes, const size_t *subsizes,
                                   const size_t *starts, oriel_order_t order, oriel_type_t old,
                                   oriel_type_t *type)
{
    int narrow[3][dimensions];
    return committed(
        MPI_Type_create_subarray((int)dimensions, narrowed(sizes, dimensions, narrow[0]),
                                 narrowed(subsizes, dimensions, narrow[1]),
                                 narrowed(starts, dimensions, narrow[2]),
                                 order == ORIEL_ORDER_C ? MPI_ORDER_C : MPI_ORDER_FORTRAN,
                                 datatype(old), &NEW(type)->type),
        type);
}

oriel_status_t oriel_type_resized(oriel_type_t old, ptrdiff_t lower_bound, ptrdiff_t extent,
                                  oriel_type_t *type)
{
    return committed(MPI_Type_create_resized(datatype(old), lower_bound, extent, &NEW(type)->type),
                     type);
}

oriel_status_t oriel_type_free(oriel_type_t *type)
{
    if (!is_predefined(*type))
        return RELEASE(type, MPI_Type_free(&(*type)->type));
    *type = NULL;
    return ORIEL_OK;
}

/* The object lasts until the next call. */
static MPI_Info info_object(const oriel_info_t *info)
{
    static MPI_Info object;
    static bool made;
    if (made)
        MPI_Info_free(&object);
    made = MPI_Info_create(&object) == MPI_SUCCESS;
    for (; info->key; info++)
        MPI_Info_set(object, info->key, info->value);
    return object;
}

oriel_status_t oriel_win_create(void *base, size_t size, size_t disp_unit, const oriel_info_t *info,
                                oriel_team_t team, oriel_win_t *win)
{
    return STATUS(MPI_Win_create(base, (MPI_Aint)size, (int)disp_unit, info_object(info),
                                 team->comm, &NEW(win)->win));
}

oriel_status_t oriel_win_allocate(size_t size, size_t disp_unit, const oriel_info_t *info,
                                  oriel_team_t team, void *baseptr, oriel_win_t *win)
{
    return STATUS(MPI_Win_allocate((MPI_Aint)size, (int)disp_unit, info_object(info), team->comm,
                                   baseptr, &NEW(win)->win));
}

oriel_status_t oriel_win_allocate_shared(size_t size, size_t disp_unit, const oriel_info_t *info,
                                         oriel_team_t team, void *baseptr, oriel_win_t *win)
{
    return STATUS(MPI_Win_allocate_shared((MPI_Aint)size, (int)disp_unit, info_object(info),
                                          team->comm, baseptr, &NEW(win)->win));
}

oriel_status_t oriel_win_create_dynamic(const oriel_info_t *info, oriel_team_t team,
                                        oriel_win_t *win)
{
    return STATUS(MPI_Win_create_dynamic(info_object(info), team->comm, &NEW(win)->win));
}

oriel_status_t oriel_win_free(oriel_win_t *win)
{
    return RELEASE(win, MPI_Win_free(&(*win)->win));
}

static int modes(unsigned assertions)
{
    return (assertions & ORIEL_MODE_NOCHECK ? MPI_MODE_NOCHECK : 0) |
           (assertions & ORIEL_MODE_NOSTORE ? MPI_MODE_NOSTORE : 0) |
           (assertions & ORIEL_MODE_NOPUT ? MPI_MODE_NOPUT : 0) |
           (assertions & ORIEL_MODE_NOPRECEDE ? MPI_MODE_NOPRECEDE : 0) |
           (assertions & ORIEL_MODE_NOSUCCEED ? MPI_MODE_NOSUCCEED : 0);
}

static oriel_status_t with_group(int (*call)(MPI_Group, int, MPI_Win), const int *members,
                                 size_t count, unsigned assertions, oriel_win_t win)
{
    MPI_Group all, group;
    MPI_Win_get_group(win->win, &all);
    MPI_Group_incl(all, (int)count, members, &group);
    const oriel_status_t status = STATUS(call(group, modes(assertions), win->win));
    MPI_Group_free(&group);
    MPI_Group_free(&all);
    return status;
}

oriel_status_t oriel_win_post(const int *origins, size_t count, unsigned assertions,
                              oriel_win_t win)
{
    return with_group(MPI_Win_post, origins, count, assertions, win);
}

oriel_status_t oriel_win_start(const int *targets, size_t count, unsigned assertions,
                               oriel_win_t win)
{
    return with_group(MPI_Win_start, targets, count, assertions, win);
}

/* The rest differ from MPI's only in the types of their arguments. */
#define FORWARD(name, call, ...)                                                                   \
    oriel_status_t oriel_##name(__VA_ARGS__)                                                       \
    {                                                                                              \
        return STATUS(MPI_##call);                                                                 \
    }
#define BUFFER(side) void *side, size_t side##_count, oriel_type_t side##_type
#define TARGET int target, ptrdiff_t disp, size_t target_count, oriel_type_t target_type
#define ORIGIN origin, (int)origin_count, datatype(origin_type)
#define RESULT result, (int)result_count, datatype(result_type)
#define THERE target, disp, (int)target_count, datatype(target_type)
#define WIN oriel_win_t win
#define WIN_AND_REQUEST oriel_win_t win, oriel_request_t *request
#define NEW_REQUEST win->win, &NEW(request)->request

/* clang-format off */
FORWARD(put, Put(ORIGIN, THERE, win->win), const BUFFER(origin), TARGET, WIN)
FORWARD(rput, Rput(ORIGIN, THERE, NEW_REQUEST), const BUFFER(origin), TARGET, WIN_AND_REQUEST)
FORWARD(get, Get(ORIGIN, THERE, win->win), BUFFER(origin), TARGET, WIN)
FORWARD(rget, Rget(ORIGIN, THERE, NEW_REQUEST), BUFFER(origin), TARGET, WIN_AND_REQUEST)
FORWARD(accumulate, Accumulate(ORIGIN, THERE, operation(op), win->win),
        const BUFFER(origin), TARGET, oriel_op_t op, WIN)
FORWARD(raccumulate, Raccumulate(ORIGIN, THERE, operation(op), NEW_REQUEST),
        const BUFFER(origin), TARGET, oriel_op_t op, WIN_AND_REQUEST)
FORWARD(get_accumulate, Get_accumulate(ORIGIN, RESULT, THERE, operation(op), win->win),
        const BUFFER(origin), BUFFER(result), TARGET, oriel_op_t op, WIN)
FORWARD(rget_accumulate, Rget_accumulate(ORIGIN, RESULT, THERE, operation(op), NEW_REQUEST),
        const BUFFER(origin), BUFFER(result), TARGET, oriel_op_t op, WIN_AND_REQUEST)
FORWARD(fetch_and_op,
        Fetch_and_op(origin, result, datatype(type), target, disp, operation(op), win->win),
        const void *origin, void *result, oriel_type_t type, int target, ptrdiff_t disp,
        oriel_op_t op, WIN)
FORWARD(compare_and_swap,
        Compare_and_swap(origin, compare, result, datatype(type), target, disp, win->win),
        const void *origin, const void *compare, void *result, oriel_type_t type, int target,
        ptrdiff_t disp, WIN)
FORWARD(win_attach, Win_attach(win->win, base, (MPI_Aint)size), WIN, void *base, size_t size)
FORWARD(win_detach, Win_detach(win->win, base), WIN, const void *base)
FORWARD(win_fence, Win_fence(modes(assertions), win->win), unsigned assertions, WIN)
FORWARD(win_complete, Win_complete(win->win), WIN)
FORWARD(win_wait, Win_wait(win->win), WIN)
FORWARD(win_test, Win_test(win->win, done), WIN, int *done)
FORWARD(win_lock,
        Win_lock(type == ORIEL_LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target,
                 modes(assertions), win->win),
        oriel_lock_t type, int target, unsigned assertions, WIN)
FORWARD(win_unlock, Win_unlock(target, win->win), int target, WIN)
FORWARD(win_lock_all, Win_lock_all(modes(assertions), win->win), unsigned assertions, WIN)
FORWARD(win_unlock_all, Win_unlock_all(win->win), WIN)
FORWARD(win_flush, Win_flush(target, win->win), int target, WIN)
FORWARD(win_flush_all, Win_flush_all(win->win), WIN)
FORWARD(win_flush_local, Win_flush_local(target, win->win), int target, WIN)
FORWARD(win_flush_local_all, Win_flush_local_all(win->win), WIN)
FORWARD(win_sync, Win_sync(win->win), WIN)
/* clang-format on */
