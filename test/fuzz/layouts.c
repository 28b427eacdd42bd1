/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Builds layouts from any numbers, and walks them. An operation is let through by the bounds that
 * its layout claims, so no block may lie outside them.
 */
#include "input.h"
#include "type/box.h"

enum { SLOTS = 4, BLOCKS_MOST = 4, STEPS_MOST = 300 };

/* Mostly small, but also near each power of two. */
static size_t take_number(input_t *input)
{
    const uint8_t form = (uint8_t)take(input, 1);
    if (form < 192)
        return (size_t)(form / 4 - 8);
    return ((size_t)1 << form % 64) + (size_t)(int8_t)take(input, 1);
}

static oriel_status_t construct(input_t *input, const oriel_type_t *slots, oriel_type_t *made)
{
    const uint8_t choice = (uint8_t)take(input, 1);
    const size_t count = choice / 8 % BLOCKS_MOST + 1;
    size_t a[BLOCKS_MOST], b[BLOCKS_MOST], c[BLOCKS_MOST];
    oriel_type_t old[BLOCKS_MOST];
    for (size_t i = 0; i < count; i++) {
        const size_t which = take(input, 1) % (2 * ELEMENTS);
        old[i] = which <= ELEMENTS ? (oriel_type_t)which : slots[which % SLOTS];
        a[i] = take_number(input);
        b[i] = take_number(input);
        c[i] = take_number(input);
    }
    switch (choice % 8) {
    case 0:
        return oriel_type_contiguous(*a, *old, made);
    case 1:
        return oriel_type_indexed(count - 1, a, (ptrdiff_t *)b, *old, made);
    case 2:
        return oriel_type_struct(count, a, (ptrdiff_t *)b, old, made);
    case 3:
        return oriel_type_subarray(count, a, b, c, choice >> 6, *old, made);
    case 4:
        return oriel_type_resized(*old, (ptrdiff_t)*a, (ptrdiff_t)*b, made);
    default:
        return oriel_type_vector(*a, *b, (ptrdiff_t)*c, *old, made);
    }
}

static void check_side(struct side side, const struct piece *piece, ptrdiff_t low, ptrdiff_t high)
{
    const __int128_t first = (ptrdiff_t)side.at;
    const __int128_t last = first + (__int128_t)side.stride * (ptrdiff_t)(piece->blocks - 1);
    assert(MIN(first, last) >= low && MAX(first, last) + (ptrdiff_t)piece->bytes <= high);
}

static void check_piece(const struct piece *piece, ptrdiff_t low, ptrdiff_t high, ptrdiff_t size)
{
    assert(piece->bytes && piece->blocks);
    check_side(piece->side[0], piece, low, high);
    check_side(piece->side[1], piece, 0, size);
}

static void check_crumbs(const struct crumbs *crumbs, ptrdiff_t low, ptrdiff_t high)
{
    for (size_t i = 0, done = 0; i < crumbs->count; done += crumb_bytes(crumbs, i++))
        check_side((struct side){trail_at(crumbs->there, i, done), 0},
                   &(struct piece){.bytes = crumb_bytes(crumbs, i), .blocks = 1}, low, high);
    /* Only a target's span is ever taken, and no window is wide enough for it to wrap. */
    const struct piece span = crumbs_span(crumbs);
    if ((__int128_t)high - low <= PTRDIFF_MAX)
        check_side(span.side[0], &span, low, high);
}

static void count_off(const struct oriel_type *type, size_t count, enum view view, ptrdiff_t low,
                      ptrdiff_t high, ptrdiff_t size)
{
    struct nest laid_out, packed;
    struct box box;
    assert(nest_read(&packed, 0, (size_t)size, &predefined_types[ELEMENT_BYTE], VIEW_BYTES));
    if (!nest_read(&laid_out, 0, count, type, view) ||
        !box_start(&box, (struct nest *[SIDES]){&laid_out, &packed}, 1 + count % 4))
        return;
    size_t pieces = 0, bytes = 0;
    do {
        check_piece(&box.piece, low, high, size);
        bytes += box.piece.blocks * box.piece.bytes;
    } while (++pieces < STEPS_MOST && box_next(&box));
    assert(pieces == STEPS_MOST || bytes == (size_t)size);
}

/* Beside a contiguous buffer, as an operation does. */
static void walk(const struct oriel_type *type, size_t count, enum view view)
{
    static struct cursor laid_out, packed;
    ptrdiff_t low = type->first, high = type->end, size = 0;
    if (__builtin_mul_overflow(type->size[view], count, &size) || !size ||
        !span_repeat(&low, &high, count, type->extent))
        return;
    count_off(type, count, view, low, high, size);
    cursor_start(&laid_out, 0, count, type, view);
    cursor_start(&packed, 0, (size_t)size, &predefined_types[ELEMENT_BYTE], VIEW_BYTES);
    struct cursor *const cursors[SIDES] = {&laid_out, &packed};
    size_t walked = 0;
    for (int step = 1;; step++) {
        struct crumb_lists lists;
        struct crumbs crumbs;
        struct tile tile;
        struct piece piece;
        if (step % 4 && tile_start(cursors, LIMITS_DIRECT.block, &tile)) {
            for (size_t at = walked; tile_next(cursors, &tile, &piece); at += piece.bytes) {
                assert(piece.side[1].at == at);
                check_piece(&piece, low, high, size);
                walked += piece.bytes * piece.blocks;
            }
        } else if (step % 4 &&
                   walk_crumbs(&laid_out, &packed, step % 3 ? LIMITS_BY_MESSAGE : LIMITS_DIRECT,
                               &lists, &crumbs)) {
            assert(crumbs.here.at == walked && !crumbs.here.offsets);
            check_crumbs(&crumbs, low, high);
            walked += crumbs.bytes;
        } else if (walk_next(cursors, &piece)) {
            assert(piece.side[1].at == walked);
            check_piece(&piece, low, high, size);
            walked += piece.bytes * piece.blocks;
        } else {
            break;
        }
        if (step == STEPS_MOST)
            return;
    }
    assert(walked == (size_t)size && !laid_out.blocks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input_t input = {data, size};
    oriel_type_t slots[SLOTS] = {ORIEL_BYTE, ORIEL_INT32, ORIEL_DOUBLE, ORIEL_SHORT_INT};
    while (input.left) {
        const size_t choice = take(&input, 1), slot = choice % SLOTS;
        oriel_type_t made = NULL;
        if (construct(&input, slots, &made) != ORIEL_OK) {
            assert(!made && *oriel_last_error());
            continue;
        }
        assert(oriel_type_free(&slots[slot]) == ORIEL_OK);
        slots[slot] = made;
        walk(made, choice / SLOTS % 4 + 1, VIEW_BYTES);
        if (made->element)
            walk(made, choice / SLOTS % 4 + 1, VIEW_ELEMENTS);
    }
    for (int slot = 0; slot < SLOTS; slot++)
        assert(oriel_type_free(&slots[slot]) == ORIEL_OK);
    return 0;
}
