/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of info keys. */
#include "win/info.h"

#include "path/hub.h"

static const struct syntax syntax_ordering = {"none, or a list of rar, raw, war and waw",
                                              (const struct word[]){{"none", 0},
                                                                    {"rar", ORDER_RAR},
                                                                    {"raw", ORDER_RAW},
                                                                    {"war", ORDER_WAR},
                                                                    {"waw", ORDER_WAW},
                                                                    {0}},
                                              .is_set = true};
static const struct syntax syntax_ops = {
    .expected = "same_op or same_op_no_op",
    .words = (const struct word[]){{"same_op_no_op", 0}, {"same_op", 1}, {0}}};
static const struct syntax syntax_granularity = {"a size in bytes", .units = units_bytes,
                                                 .most = INT64_MAX / 2};
static const struct syntax syntax_counters = {"a number up to 16777216", .units = units_none,
                                              .most = 1 << 24};
static const struct syntax syntax_alignment = {"a power of two up to 1G", .units = units_bytes,
                                               .most = 1 << 30};

enum safest { LEAST, MOST, UNION };

static const struct {
    const char *name;
    const struct syntax *syntax;
    enum safest safest;
    bool can_change;
} keys[KEYS] = {
    [KEY_SAME_SIZE] = {"same_size", &syntax_bool, LEAST, false},
    [KEY_SAME_DISP_UNIT] = {"same_disp_unit", &syntax_bool, LEAST, false},
    [KEY_ORDERING] = {"accumulate_ordering", &syntax_ordering, UNION, true},
    [KEY_OPS] = {"accumulate_ops", &syntax_ops, LEAST, true},
    [KEY_NONCONTIG] = {"alloc_shared_noncontig", &syntax_bool, LEAST, false},
    [KEY_GRANULARITY] = {"mpi_accumulate_granularity", &syntax_granularity, LEAST, true},
    [KEY_ATOMICS] = {"oriel_atomics", &syntax_atomics, LEAST, false},
    [KEY_MODEL] = {"oriel_memory_model", &syntax_memory_model, LEAST, false},
    [KEY_COUNTERS] = {"oriel_counters", &syntax_counters, MOST, false},
    [KEY_MISMATCH] = {"oriel_info_mismatch", &syntax_info_mismatch, LEAST, false},
    [KEY_NO_LOCKS] = {"no_locks", &syntax_bool, LEAST, true},
    [KEY_ALIGNMENT] = {"mpi_minimum_memory_alignment", &syntax_alignment, MOST, false},
    [KEY_SINGLE_INTRINSIC] = {"acc_single_intrinsic", &syntax_bool, LEAST, false},
};

const char *info_key_name(enum info_key key)
{
    return keys[key].name;
}

struct info info_defaults(void)
{
    return (struct info){{[KEY_ORDERING] = ORDER_ALL,
                          [KEY_ATOMICS] = settings.atomics,
                          [KEY_MODEL] = settings.memory_model,
                          [KEY_MISMATCH] = settings.info_mismatch,
                          [KEY_ALIGNMENT] = CACHE_LINE}};
}

static void read_value(struct info *info, enum info_key key, const char *text)
{
    uint64_t value = 0;
    if (!text || !syntax_read(keys[key].syntax, text, &value) ||
        (key == KEY_ALIGNMENT && __builtin_popcountll(value) != 1))
        warn("ignoring %s=\"%.80s\", which must be %s", keys[key].name, text ? text : "",
             keys[key].syntax->expected);
    else if (key == KEY_SINGLE_INTRINSIC && value)
        info->value[KEY_ATOMICS] = ATOMICS_UCP;
    else if (value != SETTING_AUTO)
        info->value[key] = value;
}

struct info_summary info_read(struct info *info, const oriel_info_t *pairs, bool creating)
{
    const struct info before = *info;
    const size_t agreed = KEYS_AGREED * sizeof *info->value;
    for (; pairs && pairs->key; pairs++)
        for (enum info_key key = 0; key < KEYS; key++)
            if ((creating || keys[key].can_change) && syntax_is(pairs->key, keys[key].name))
                read_value(info, key, pairs->value);
    return (struct info_summary){.digest = hash_bytes(0, info, agreed),
                                 .is_plain = memcmp(info, &before, agreed) == 0,
                                 .no_locks = (uint32_t)info->value[KEY_NO_LOCKS]};
}

void info_write(const struct info *info, struct info_text *text)
{
    /* Open MPI needs the text of every new window, and most values are those of the last. */
    static struct {
        uint64_t value;
        char text[VALUE_BYTES];
    } last[KEYS];
    for (enum info_key key = 0; key < KEYS; key++) {
        const uint64_t value = key == KEY_SINGLE_INTRINSIC ? info->value[KEY_ATOMICS] == ATOMICS_UCP
                                                           : info->value[key];
        if (!last[key].text[0] || last[key].value != value)
            syntax_write(keys[key].syntax, last[key].value = value, last[key].text);
        memcpy(text->values[key], last[key].text, VALUE_BYTES);
        text->pairs[key] = (oriel_info_t){keys[key].name, text->values[key]};
    }
    text->pairs[KEYS] = (oriel_info_t){0};
}

oriel_status_t info_merge(struct info *info, const struct info *theirs, int rank, bool strict)
{
    for (enum info_key key = 0; key < KEYS_AGREED; key++) {
        const uint64_t ours = info->value[key], other = theirs->value[key];
        if (strict && ours != other) {
            char texts[2][VALUE_BYTES];
            syntax_write(keys[key].syntax, ours, texts[0]);
            syntax_write(keys[key].syntax, other, texts[1]);
            return FAIL(
                ORIEL_ERR_INFO,
                "%s must be the same on all ranks, but is \"%s\" on rank 0 and \"%s\" on rank %d",
                keys[key].name, texts[0], texts[1], rank);
        }
        info->value[key] = keys[key].safest == LEAST  ? MIN(ours, other)
                           : keys[key].safest == MOST ? MAX(ours, other)
                                                      : ours | other;
    }
    return ORIEL_OK;
}
