/* SPDX-License-Identifier: BSD-3-Clause */
/* Every datatype arrives as the host's own packing and reducing say it should. */
#include "cases.h"

#include <dlfcn.h>

/* A type without gaps need not start at offset 0: Accumulate honours the lower bound on both
 * sides, whether the origin type is relative to a buffer or to MPI_BOTTOM. */
CASE(acc_lower_bound, 4)
{
    enum { N = 500, FROM = 7, STEP = 41, SLOTS = 12 };
    double source[N];
    for (int i = 0; i < N; i++)
        source[i] = (i + 1) * (me + 1);
    MPI_Win win;
    double *mem = open_window(N, sizeof *mem, NULL, &win);
    MPI_Win_lock_all(0, win);
    for (int slot = 0; slot < SLOTS; slot++) {
        bool absolute = slot >= SLOTS / 2;
        int from = FROM + slot, to = slot * STEP, one = 1;
        MPI_Datatype origin, target;
        MPI_Aint address;
        MPI_Get_address(&source[from], &address);
        if (absolute)
            MPI_Type_create_hindexed(1, &one, &address, MPI_DOUBLE, &origin);
        else
            MPI_Type_create_indexed_block(1, 1, &from, MPI_DOUBLE, &origin);
        MPI_Type_create_indexed_block(1, 1, &to, MPI_DOUBLE, &target);
        MPI_Type_commit(&origin);
        MPI_Type_commit(&target);
        for (int rank = 0; rank < np; rank++)
            MPI_Accumulate(absolute ? MPI_BOTTOM : source, 1, origin, rank, 0, 1, target, MPI_SUM,
                           win);
        MPI_Win_flush_all(win);
        MPI_Type_free(&origin);
        MPI_Type_free(&target);
    }
    MPI_Win_unlock_all(win);
    settle(win);
    for (int i = 0; i < N; i++) {
        bool hit = i % STEP == 0 && i / STEP < SLOTS;
        int slot = i / STEP;
        double want = hit ? (FROM + slot + 1) * np * (np + 1) / 2.0 : 0;
        check(mem[i] == want, "element %d is %g, not %g", i, mem[i], want);
    }
    close_window(&win, mem);
}

/* Accumulate takes an irregular target type of any number of blocks (256 to 131072 here). */
CASE(acc_many_blocks, 2)
{
    for (int blocks = 256; blocks <= 131072; blocks *= 8) {
        int span = 5 * blocks, used = 0;
        int *length = zeroed(blocks, sizeof *length), *start = zeroed(blocks, sizeof *start);
        double *source = zeroed(span, sizeof *source), *want = zeroed(span, sizeof *want);
        for (int i = 0; i < span; i++)
            want[i] = 0.5;
        MPI_Win win;
        double *mem = open_window(span, sizeof *mem, want, &win);
        for (int b = 0, at = 0; b < blocks; b++) {
            unsigned dice = b * 2654435761U >> 16;
            start[b] = at += 1 + dice % 2;
            length[b] = 1 + dice / 2 % 3;
            for (int i = 0; i < length[b]; i++, used++)
                want[at++] += source[used] = used + 1;
        }
        MPI_Datatype type;
        MPI_Type_indexed(blocks, length, start, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
        MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
        MPI_Accumulate(source, used, MPI_DOUBLE, right, 0, 1, type, MPI_SUM, win);
        MPI_Win_unlock(right, win);
        MPI_Type_free(&type);
        settle(win);
        for (int i = 0; i < span; i++)
            check(mem[i] == want[i], "%d blocks: element %d is %.1f, not %.1f", blocks, i, mem[i],
                  want[i]);
        close_window(&win, mem);
        free(length), free(start), free(source), free(want);
    }
}

enum { SPACE = 1 << 15, MIDDLE = SPACE / 2, COPIES = 2 };

static void fill(unsigned char *bytes, int seed)
{
    for (int i = 0; i < SPACE; i++)
        bytes[i] = (unsigned char)(i * 7 + i / 251 + seed);
}

/* Puts the type into the next rank's window, and gets it back packed. Frees a derived type. */
static void moves_like_pack(const char *name, MPI_Datatype type, bool derived, unsigned char *mem,
                            MPI_Win win)
{
    static unsigned char source[SPACE], packed[SPACE], want[SPACE], got[SPACE];
    int bytes = 0, position = 0;
    if (derived)
        MPI_Type_commit(&type);
    fill(source, 1), fill(want, 2), fill(got, 2), fill(mem, 2);
    MPI_Pack(source + MIDDLE, COPIES, type, packed, SPACE, &bytes, WORLD);
    if (bytes) /* MPICH 4.0 divides by the type's size. */
        MPI_Unpack(packed, SPACE, &position, want + MIDDLE, COPIES, type, WORLD);
    MPI_Win_fence(0, win);
    MPI_Put(source + MIDDLE, COPIES, type, right, MIDDLE, COPIES, type, win);
    MPI_Win_fence(0, win);
    MPI_Get(got, bytes, MPI_PACKED, right, MIDDLE, COPIES, type, win);
    MPI_Win_fence(0, win);
    check(!memcmp(mem, want, SPACE), "a put of %s differs from MPI_Unpack", name);
    check(!memcmp(got, packed, bytes), "a get of %s differs from MPI_Pack", name);
    if (derived)
        MPI_Type_free(&type);
}

/* Each type is freed before the next is made, so the host reuses its handle. */
#define TRY(constructor, ...)                                                                      \
    MPI_Type_##constructor(__VA_ARGS__, &type), moves_like_pack(#constructor, type, true, mem, win)

static void try_constructors_on(MPI_Datatype old, unsigned char *mem, MPI_Win win)
{
    int lengths[] = {2, 0, 3}, starts[] = {9, 4, -5}, sizes[] = {5, 7}, part[] = {2, 3};
    int corner[] = {3, 1}, grid[] = {2, 3}, blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
    int spread[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    MPI_Aint places[] = {400, 160, -240};
    MPI_Datatype type, parts[] = {old, MPI_CHAR, MPI_SHORT};
    TRY(dup, old);
    TRY(contiguous, 0, old);
    TRY(contiguous, 5, old);
    TRY(vector, 4, 2, -3, old);
    TRY(create_hvector, 3, 2, 200, old);
    TRY(indexed, 3, lengths, starts, old);
    TRY(create_hindexed, 3, lengths, places, old);
    TRY(create_indexed_block, 3, 2, starts, old);
    TRY(create_hindexed_block, 3, 2, places, old);
    TRY(create_struct, 3, lengths, places, parts);
    TRY(create_resized, old, -8, 96);
    for (int i = 0; i < 2; i++) {
        int order = i ? MPI_ORDER_FORTRAN : MPI_ORDER_C;
        TRY(create_subarray, 2, sizes, part, corner, order, old);
        for (int rank = 0; rank < 6; rank += 2 + i)
            TRY(create_darray, 6, rank, 2, sizes, spread, blocks, grid, order, old);
        const int whole[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC};
        TRY(create_darray, 3, 1, 2, sizes, whole, blocks, ((int[]){1, 3}), order, old);
#ifdef OPEN_MPI /* MPICH refuses it */
        TRY(create_darray, 6, 4, 2, sizes, whole, blocks, grid, order, old);
#endif
    }
#if MPI_VERSION >= 4
    MPI_Count big_lengths[] = {2, 0, 3}, big_places[] = {400, 160, -240}, big_sizes[] = {5, 7};
    MPI_Count big_part[] = {2, 3}, big_corner[] = {3, 1};
    TRY(vector_c, 4, 2, -3, old);
    TRY(create_hindexed_c, 3, big_lengths, big_places, old);
    TRY(create_struct_c, 3, big_lengths, big_places, parts);
    TRY(create_subarray_c, 2, big_sizes, big_part, big_corner, MPI_ORDER_C, old);
    TRY(create_darray_c, 6, 4, 2, big_sizes, spread, blocks, grid, MPI_ORDER_C, old);
#endif
}

CASE(every_constructor, 2)
{
    MPI_Win win;
    MPI_Datatype gapped;
    unsigned char *mem = open_window(SPACE, 1, NULL, &win);
    MPI_Type_vector(2, 1, 3, MPI_INT, &gapped);
    try_constructors_on(MPI_DOUBLE, mem, win);
    try_constructors_on(gapped, mem, win);
    MPI_Type_free(&gapped);
    close_window(&win, mem);
}

/* One element's numbers: the window holds the first, and the origin gives the second. */
#define NUMBERS(mpi_type, c_type, op, first, second, result)                                       \
    {                                                                                              \
        c_type operands[] = {first, second}, sum;                                                  \
        combine(#mpi_type, mpi_type, op, operands, &sum, sizeof sum, win);                         \
        check(sum == (result), "%s with %s gave a wrong value", #op, #mpi_type);                   \
    }
#define SIGNED(mpi_type, c_type) NUMBERS(mpi_type, c_type, MPI_MIN, 3, -2, -2)
#define UNSIGNED(mpi_type, c_type) NUMBERS(mpi_type, c_type, MPI_MAX, 3, -2, (c_type)-2)
#define REAL(mpi_type, c_type) NUMBERS(mpi_type, c_type, MPI_SUM, 1.5, -0.25, 1.25)
#define COMPLEX(mpi_type, c_type) NUMBERS(mpi_type, c_type, MPI_PROD, 1 + 2i, 3 + 4i, -5 + 10i)
#define LOGICAL(mpi_type, c_type) NUMBERS(mpi_type, c_type, MPI_LXOR, 0, 1, 1)
#define PAIR(mpi_type, value_type, index_type)                                                     \
    {                                                                                              \
        struct {                                                                                   \
            value_type value;                                                                      \
            index_type index;                                                                      \
        } operands[] = {{4, 9}, {-1, 7}}, best;                                                    \
        combine(#mpi_type, mpi_type, MPI_MINLOC, operands, &best, sizeof best, win);               \
        check(best.value == -1 && best.index == 7, "%s gave a wrong pair", #mpi_type);             \
    }

static void combine(const char *name, MPI_Datatype type, MPI_Op op, const void *operands,
                    void *result, size_t size, MPI_Win win)
{
    memset(result, 0, size);
    if (!check(type != MPI_DATATYPE_NULL, "the host lacks %s", name))
        return;
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    MPI_Accumulate(operands, 1, type, right, 0, 1, type, MPI_REPLACE, win);
    MPI_Accumulate((const char *)operands + size, 1, type, right, 0, 1, type, op, win);
    MPI_Fetch_and_op(NULL, result, type, right, 0, MPI_NO_OP, win);
    MPI_Win_unlock(right, win);
}

/* Each predefined type has the arithmetic of its own size and sign. */
CASE(every_predefined_type, 2)
{
    MPI_Win win;
    MPI_Datatype f90_integer, f90_real, f90_complex;
    char *mem = open_window(64, 1, NULL, &win);
    MPI_Type_create_f90_integer(4, &f90_integer);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &f90_real);
    MPI_Type_create_f90_complex(5, MPI_UNDEFINED, &f90_complex);
    /* clang-format off */
    SIGNED(MPI_SIGNED_CHAR, signed char) SIGNED(MPI_SHORT, short) SIGNED(MPI_INT, int)
    SIGNED(MPI_LONG, long) SIGNED(MPI_LONG_LONG, long long) SIGNED(MPI_AINT, MPI_Aint)
    SIGNED(MPI_OFFSET, MPI_Offset) SIGNED(MPI_COUNT, MPI_Count) SIGNED(MPI_INT8_T, int8_t)
    SIGNED(MPI_INT16_T, int16_t) SIGNED(MPI_INT32_T, int32_t) SIGNED(MPI_INT64_T, int64_t)
    SIGNED(MPI_INTEGER, int32_t) SIGNED(MPI_INTEGER1, int8_t) SIGNED(MPI_INTEGER2, int16_t)
    SIGNED(MPI_INTEGER4, int32_t) SIGNED(MPI_INTEGER8, int64_t) SIGNED(f90_integer, int16_t)
    UNSIGNED(MPI_UNSIGNED_CHAR, unsigned char) UNSIGNED(MPI_UNSIGNED_SHORT, unsigned short)
    UNSIGNED(MPI_UNSIGNED, unsigned) UNSIGNED(MPI_UNSIGNED_LONG, unsigned long)
    UNSIGNED(MPI_UNSIGNED_LONG_LONG, unsigned long long) UNSIGNED(MPI_UINT8_T, uint8_t)
    UNSIGNED(MPI_UINT16_T, uint16_t) UNSIGNED(MPI_UINT32_T, uint32_t)
    UNSIGNED(MPI_UINT64_T, uint64_t)
    REAL(MPI_FLOAT, float) REAL(MPI_DOUBLE, double) REAL(MPI_LONG_DOUBLE, long double)
    REAL(MPI_REAL, float) REAL(MPI_DOUBLE_PRECISION, double) REAL(MPI_REAL4, float)
    REAL(MPI_REAL8, double) REAL(f90_real, double)
    COMPLEX(MPI_C_FLOAT_COMPLEX, float _Complex) COMPLEX(MPI_C_DOUBLE_COMPLEX, double _Complex)
    COMPLEX(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex)
    COMPLEX(MPI_CXX_FLOAT_COMPLEX, float _Complex) COMPLEX(MPI_CXX_DOUBLE_COMPLEX, double _Complex)
    COMPLEX(MPI_CXX_LONG_DOUBLE_COMPLEX, long double _Complex)
    COMPLEX(MPI_COMPLEX, float _Complex) COMPLEX(MPI_DOUBLE_COMPLEX, double _Complex)
    COMPLEX(MPI_COMPLEX8, float _Complex) COMPLEX(MPI_COMPLEX16, double _Complex)
    COMPLEX(f90_complex, float _Complex)
    LOGICAL(MPI_C_BOOL, bool) LOGICAL(MPI_CXX_BOOL, bool) LOGICAL(MPI_LOGICAL, int32_t)
    NUMBERS(MPI_BYTE, uint8_t, MPI_BXOR, 0x5a, 0x0f, 0x55)
    NUMBERS(MPI_CHAR, char, MPI_REPLACE, 'a', 'b', 'b')
    NUMBERS(MPI_CHARACTER, char, MPI_REPLACE, 'a', 'b', 'b')
    NUMBERS(MPI_WCHAR, wchar_t, MPI_REPLACE, 0x3b1, 0x3b2, 0x3b2)
    PAIR(MPI_2INT, int, int) PAIR(MPI_SHORT_INT, short, int) PAIR(MPI_LONG_INT, long, int)
    PAIR(MPI_FLOAT_INT, float, int) PAIR(MPI_DOUBLE_INT, double, int)
    PAIR(MPI_LONG_DOUBLE_INT, long double, int) PAIR(MPI_2INTEGER, int32_t, int32_t)
    PAIR(MPI_2REAL, float, float) PAIR(MPI_2DOUBLE_PRECISION, double, double)
    close_window(&win, mem);
    /* clang-format on */
}

/* Stands in front of the call with which an adapter begins to decode a datatype. */
static int decodings;
#if MPI_VERSION >= 4
int PMPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count *integers, MPI_Count *addresses,
                             MPI_Count *large, MPI_Count *parts, int *combiner)
{
    __typeof__(PMPI_Type_get_envelope_c) *host = dlsym(RTLD_NEXT, __func__);
    return decodings++, host(type, integers, addresses, large, parts, combiner);
}
#else
int PMPI_Type_get_envelope(MPI_Datatype type, int *integers, int *addresses, int *parts,
                           int *combiner)
{
    __typeof__(PMPI_Type_get_envelope) *host = dlsym(RTLD_NEXT, __func__);
    return decodings++, host(type, integers, addresses, parts, combiner);
}
#endif

/* Also with so many datatypes alive that they share places in the cache. */
CASE(decodes_once, 2)
{
    enum { TYPES = 6000 };
    static MPI_Datatype types[TYPES];
    static int values[TYPES];
    MPI_Win win;
    int *mem = open_window(TYPES, sizeof *mem, NULL, &win);
    for (int i = 0; i < TYPES; i++) {
        values[i] = i + 1;
        MPI_Type_create_indexed_block(1, 1, &i, MPI_INT, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    MPI_Win_lock_all(0, win);
    for (int pass = 0; pass < 2; pass++) {
        decodings = 0;
        for (int i = 0; i < TYPES; i++)
            MPI_Accumulate(&values[i], 1, MPI_INT, right, 0, 1, types[i], MPI_SUM, win);
        check(pass ? decodings == 0 : decodings >= TYPES, "pass %d: %d decodings", pass, decodings);
    }
    MPI_Win_unlock_all(win);
    settle(win);
    for (int i = 0; i < TYPES; i++) {
        check(mem[i] == 2 * values[i], "word %d is %d", i, mem[i]);
        MPI_Type_free(&types[i]);
    }
    close_window(&win, mem);
}

enum { SLOTS = 96, CHOSEN = 40, REMAKINGS = 100 };

/* Variants differ only where it is hardest to see: in the last number, or inside a part. */
static MPI_Datatype remake(int kind, int variant)
{
    int places[CHOSEN];
    for (int i = 0; i < CHOSEN; i++)
        places[i] = 2 * i + (i == CHOSEN - 1 ? variant : 0);
    MPI_Datatype type, parts[] = {MPI_INT, variant % 2 ? MPI_SHORT : MPI_CHAR};
    if (kind == 0) {
        MPI_Type_create_indexed_block(CHOSEN, 1, places, MPI_INT, &type);
    } else if (kind == 1) {
        MPI_Type_create_struct(2, (int[]){1, 3}, (MPI_Aint[]){0, 8}, parts, &type);
    } else {
        MPI_Type_vector(2, 1, 2 + variant, MPI_INT, &parts[0]);
        MPI_Type_contiguous(3, parts[0], &type);
        MPI_Type_free(&parts[0]);
    }
    return type;
}

CASE(nearly_the_same_type_again, 2)
{
    MPI_Win win;
    unsigned char *mem = open_window(SPACE, 1, NULL, &win);
    for (int kind = 0; kind < 3; kind++)
        for (int i = 0; i < 24; i++)
            moves_like_pack("a remade type", remake(kind, i < 20 ? i / 5 : i % 2), true, mem, win);
    close_window(&win, mem);
}

/* The host reuses the inner type's handle, so the outer type's recipe looks the same each time. */
CASE(same_type_of_another_part, 2)
{
    int indices[SLOTS], got[6];
    for (int i = 0; i < SLOTS; i++)
        indices[i] = i;
    MPI_Win win;
    int *mem = open_window(SLOTS, sizeof *mem, indices, &win);
    for (int variant = 0; variant < 12; variant++) {
        MPI_Datatype type = remake(2, variant);
        MPI_Type_commit(&type);
        MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
        MPI_Get(got, 6, MPI_INT, right, 0, 1, type, win);
        MPI_Win_unlock(right, win);
        MPI_Type_free(&type);
        check(got[1] == 2 + variant, "stride %d gave word %d", 2 + variant, got[1]);
    }
    close_window(&win, mem);
}

static int attributes_set;
int PMPI_Type_set_attr(MPI_Datatype type, int key, void *value)
{
    __typeof__(PMPI_Type_set_attr) *host = dlsym(RTLD_NEXT, __func__);
    return attributes_set++, host(type, key, value);
}

/* A type made for each call mostly goes unmarked, and one that then stays is soon known. */
CASE(same_type_again, 2)
{
    int values[SLOTS];
    MPI_Win win;
    MPI_Datatype kept = remake(0, 0);
    int *mem = open_window(SLOTS, sizeof *mem, NULL, &win);
    for (int i = 0; i < SLOTS; i++)
        values[i] = i + 1;
    MPI_Type_commit(&kept);
    MPI_Win_lock_all(0, win);
    attributes_set = 0;
    for (int i = 0; i < REMAKINGS; i++) {
        MPI_Datatype type = remake(0, 0), twin = remake(0, 0);
        MPI_Type_commit(&type), MPI_Type_commit(&twin);
        MPI_Accumulate(values, 1, i % 10 ? type : twin, right, 0, 1, type, MPI_SUM, win);
        MPI_Type_free(&type), MPI_Type_free(&twin);
    }
    check(attributes_set > 0 && attributes_set < REMAKINGS / 4, "%d attributes", attributes_set);
    for (int i = 0; i < REMAKINGS; i++) {
        decodings = 0;
        MPI_Accumulate(values, 1, kept, right, 0, 1, kept, MPI_SUM, win);
    }
    check(!decodings, "a type that stays is still decoded");
    MPI_Win_unlock_all(win);
    settle(win);
    for (int i = 0; i < SLOTS; i++)
        check(mem[i] == (i % 2 || i >= 2 * CHOSEN ? 0 : 2 * REMAKINGS * values[i]), "word %d is %d",
              i, mem[i]);
    MPI_Type_free(&kept);
    close_window(&win, mem);
}
