/* SPDX-License-Identifier: BSD-3-Clause */
/*
 *   cases allocate|create serialized|multiple [NAME...]
 *
 * Runs the named cases, or all that were written for this many ranks and this level of threads.
 * Rank 0 prints "ok NAME" for each that passes.
 */
#include "cases.h"

#include <stdarg.h>
#include <time.h>

int me, np, left, right;
bool use_create;
static struct test_case *first_case, **last_case = &first_case;
static const char *running;
static int failures;

void add_case(struct test_case *added)
{
    *last_case = added;
    last_case = &added->next;
}

bool check(bool good, const char *format, ...)
{
    enum { SHOWN = 10 };
    if (good || failures++ >= SHOWN)
        return good;
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "wrong: %s, rank %d: %s\n", running, me, text);
    return false;
}

void check_class(int code, int want, const char *call)
{
    int class;
    MPI_Error_class(code, &class);
    check(class == want, "%s gave class %d, not %d", call, class, want);
}

void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}

void nap(int ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
}

void dawdle(int ms)
{
    for (int i = 0, flag; i < ms; i += 2, nap(2))
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
}

void *open_on(MPI_Comm comm, MPI_Info info, size_t count, int unit, const void *init, MPI_Win *win)
{
    size_t bytes = count * unit;
    void *base = NULL;
    int rank;
    if (use_create) {
        base = bytes ? zeroed(count, unit) : NULL;
        MPI_Win_create(base, bytes, unit, info, comm, win);
    } else {
        MPI_Win_allocate(bytes, unit, info, comm, &base, win);
    }
    if (bytes) {
        MPI_Comm_rank(comm, &rank);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, *win);
        init ? memcpy(base, init, bytes) : memset(base, 0, bytes);
        MPI_Win_unlock(rank, *win);
    }
    MPI_Barrier(comm);
    return base;
}

void *open_window(size_t count, int unit, const void *init, MPI_Win *win)
{
    return open_on(WORLD, MPI_INFO_NULL, count, unit, init, win);
}

void close_window(MPI_Win *win, void *base)
{
    MPI_Win_free(win);
    if (use_create)
        free(base);
}

void settle(MPI_Win win)
{
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, me, 0, win);
    MPI_Win_unlock(me, win);
}

MPI_Group group_of(int rank)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &group);
    MPI_Group_free(&world);
    return group;
}

void *attribute(MPI_Win win, int key)
{
    void *value = NULL;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    if (!check(found, "attribute %d is missing", key))
        abort();
    return value;
}

static bool passes(const struct test_case *c)
{
    running = c->name, failures = 0;
    c->run();
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, WORLD);
    if (me == 0)
        printf("%s %s\n", failures ? "FAILED" : "ok", c->name), (void)fflush(stdout);
    return !failures;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    use_create = !strcmp(argv[1], "create");
    int level = strcmp(argv[2], "multiple") ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE, given;
    MPI_Init_thread(&argc, &argv, level, &given);
    MPI_Comm_rank(WORLD, &me);
    MPI_Comm_size(WORLD, &np);
    left = (me + np - 1) % np, right = (me + 1) % np;
    int ran = 0, passed = 0;
    for (const struct test_case *c = first_case; c; c = c->next) {
        bool wanted = argc == 3 && c->ranks == np && c->threads <= level;
        for (int i = 3; i < argc; i++)
            wanted |= !strcmp(argv[i], c->name);
        if (wanted)
            ran++, passed += passes(c);
    }
    MPI_Finalize();
    return given < level || ran == 0 || passed < ran;
}
