/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of oriel-bench that need no job. */
#include "commands/outliers.h"
#include "engine/transfer.h"
#include "io/options.h"
#include "io/render.h"

#include <criterion/criterion.h>
#include <string.h>

Test(values, sizes_read_as_people_type_them)
{
    static const char *const same[] = {"4096", "4k",     "4K",         "4KiB",
                                       "4kb",  " 4 KB ", "4096 bytes", "0.00390625M"};
    list_t list;
    for (size_t i = 0; i < LENGTH(same); i++)
        cr_expect(read_numbers(same[i], QUANTITY_BYTES, &list) && list.count == 1 &&
                      list.items[0] == 4096,
                  "%s", same[i]);
    cr_assert(read_numbers("8:1M", QUANTITY_BYTES, &list));
    cr_expect(list.count == 18 && list.items[1] == 16 && list.items[17] == 1 << 20);
    cr_assert(read_numbers("1, 24:100,48", QUANTITY_BYTES, &list));
    cr_expect_eq(list.count, 5);
    cr_expect_arr_eq(list.items, ((size_t[]){1, 24, 48, 96, 100}), 5 * sizeof(size_t));
}

Test(values, units_may_be_spelled_out)
{
    static const struct {
        const char *text;
        quantity_t quantity;
        size_t value;
    } cases[] = {{"1M", QUANTITY_COUNT, 1 << 20},
                 {"1 byte", QUANTITY_BYTES, 1},
                 {"5\u00b5s", QUANTITY_DURATION, 5000},
                 {"5\u03bcs", QUANTITY_DURATION, 5000},
                 {"2 Seconds", QUANTITY_DURATION, 2000000000},
                 {"1 minute", QUANTITY_DURATION, 60000000000}};
    list_t list;
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect(read_numbers(cases[i].text, cases[i].quantity, &list) &&
                      list.items[0] == cases[i].value,
                  "%s", cases[i].text);
}

Test(values, unclear_sizes_are_refused)
{
    static const char *const wrong[] = {"",   "k",   "-8",    "8,",  "1M:8", "0:8",    "8-64",
                                        "4q", "1.5", "1,024", "nan", "1e30", "8:16:32"};
    list_t list;
    for (size_t i = 0; i < LENGTH(wrong); i++)
        cr_expect_not(read_numbers(wrong[i], QUANTITY_BYTES, &list), "%s", wrong[i]);
}

Test(options, names_ignore_case_spaces_and_underscores)
{
    static options_t options;
    char *argv[] = {"oriel-bench", "--op", "Fetch_Op, GET", "LATENCY", "--time=1.5 ms", NULL};
    cr_assert_null(options_parse(5, argv, &options));
    cr_expect_str_eq(options.command->name, "latency");
    cr_assert_eq(options.values[OPTION_OP].count, 2);
    cr_expect_str_eq(op_name(option_value(&options, OPTION_OP)), "fetch-op");
    cr_expect_eq(option_value(&options, OPTION_TIME), 1500000);
    cr_expect_eq(option_value(&options, OPTION_ROUNDS), 9);
}

/* The ranks are those of the published tables of the sign test. */
Test(stats, the_interval_is_that_of_a_median)
{
    static const size_t lowest[][2] = {{6, 1},  {8, 1},    {9, 2},     {15, 4},
                                       {20, 6}, {100, 40}, {1000, 469}};
    static double values[MAX_ROUNDS];
    for (size_t i = 0; i < LENGTH(lowest); i++) {
        size_t count = lowest[i][0];
        for (size_t j = 0; j < count; j++)
            values[j] = (double)(count - j);
        estimate_t estimate = stats_estimate(values, count);
        cr_expect_eq(estimate.median, (count + 1) / 2.0);
        cr_expect_eq(estimate.low, lowest[i][1], "of %zu: %g", count, estimate.low);
        cr_expect_eq(estimate.high, count + 1 - lowest[i][1]);
    }
}

Test(stats, spread)
{
    static double values[2000];
    for (size_t i = 0; i < LENGTH(values); i++)
        values[i] = (double)(i * 7 % LENGTH(values) + 1);
    spread_t spread = stats_spread(values, LENGTH(values));
    cr_expect(spread.min == 1 && spread.p99 == 1980 && spread.p999 == 1998 && spread.max == 2000);
    cr_expect_float_eq(spread.mean, 1000.5, 1e-6);
    cr_expect_float_eq(spread.stdev, 577.350, 1e-3);
}

Test(stats, an_interval_leaves_out_the_clock)
{
    cr_expect_gt(clock_cost(), 0);
    cr_expect_eq(clock_interval(0, 1000000000), 1e9 - clock_cost());
}

Test(tournament, every_two_meet_once_in_disjoint_pairs)
{
    enum { MOST = 33 };
    for (size_t players = 2; players <= MOST; players++) {
        int met[MOST][MOST] = {{0}};
        for (size_t round = 0; round < tournament_rounds(players); round++)
            for (size_t player = 0; player < players; player++) {
                size_t partner = tournament_partner(player, round, players);
                cr_assert(partner < players &&
                          tournament_partner(partner, round, players) == player);
                met[player][partner]++;
            }
        for (size_t i = 0; i < players * players; i++)
            if (i / players != i % players)
                cr_assert_eq(met[i / players][i % players], 1);
    }
}

Test(data, any_wrong_byte_is_found_in_a_gap_too)
{
    char memory[4 * 24];
    for (size_t type = 0; type_name(type); type++) {
        shape_t shape = {element_for(type, 16), 4, 16, 24};
        content_t content = {5, 1, 3};
        size_t offset;
        data_write(memory, shape, content);
        cr_expect(data_matches(memory, shape, content, &offset));
        cr_expect_not(data_matches(memory, shape, (content_t){5, 1, 4}, &offset));
        for (size_t i = 0; i < sizeof memory; i++) {
            memory[i] ^= 1;
            cr_expect(!data_matches(memory, shape, content, &offset) && offset == i);
            memory[i] ^= 1;
        }
    }
}

typedef double (*slowdown_t)(int from, int to);

/* Returns the links that stand out as "from-to ", and then the blamed hosts as "hN ". */
static const char *judged(int ranks, int per_host, slowdown_t slowdown, size_t measure)
{
    static char text[512];
    link_t links[64];
    size_t count = 0;
    for (int from = 0; from < ranks; from++)
        for (int to = 0; to < ranks; to++) {
            if (from == to)
                continue;
            double cost = (from / per_host == to / per_host ? 1 : 50) * (1 + 0.1 * (count % 3));
            double costs[MEASURES] = {cost, cost};
            costs[measure] *= slowdown(from, to);
            links[count++] =
                (link_t){from, to, from / per_host, to / per_host,
                         .measures = {{costs[0], 0.95 * costs[0], 1.05 * costs[0]},
                                      {1 / costs[1], 0.95 / costs[1], 1.05 / costs[1]}}};
        }
    const int hosts = (ranks - 1) / per_host + 1;
    outliers_judge(links, count, hosts, 1.5);
    bool *blamed = outliers_hosts(links, count, hosts);
    char *end = text;
    *end = '\0';
    for (size_t i = 0; i < count; i++)
        if (link_stands_out(&links[i]))
            end += sprintf(end, "%d-%d ", links[i].from, links[i].to);
    for (int host = 0; host < hosts; host++)
        if (blamed[host])
            end += sprintf(end, "h%d ", host);
    free(blamed);
    return text;
}

static double nothing_slow(int from, int to)
{
    (void)from, (void)to;
    return 1;
}

static double slow_link(int from, int to)
{
    return from * to == 2 ? 2 : 1;
}

static double slow_host(int from, int to)
{
    return from == 2 || to == 2 ? 2 : 1;
}

static double slow_sender(int from, int to)
{
    (void)to;
    return from == 1 ? 2 : 1;
}

static double slow_first_pair(int from, int to)
{
    return (from < 2) != (to < 2) ? 2 : 1;
}

Test(outliers, a_host_with_fewer_ranks_counts_as_much)
{
    for (size_t measure = 0; measure < MEASURES; measure++)
        cr_expect_str_eq(judged(5, 2, slow_first_pair, measure),
                         "0-2 0-3 0-4 1-2 1-3 1-4 2-0 2-1 3-0 3-1 4-0 4-1 h0 ");
}

Test(outliers, links_and_hosts_are_told_apart)
{
    for (size_t measure = 0; measure < MEASURES; measure++) {
        cr_expect_str_eq(judged(8, 4, nothing_slow, measure), "");
        cr_expect_str_eq(judged(2, 1, nothing_slow, measure), "");
        cr_expect_str_eq(judged(3, 1, slow_link, measure), "1-2 2-1 ");
        cr_expect_str_eq(judged(6, 1, slow_link, measure), "1-2 2-1 ");
        cr_expect_str_eq(judged(8, 4, slow_link, measure), "1-2 2-1 ");
        cr_expect_str_eq(judged(3, 1, slow_host, measure), "0-2 1-2 2-0 2-1 h2 ");
        cr_expect_str_eq(judged(4, 1, slow_sender, measure), "1-0 1-2 1-3 h1 ");
    }
}

Test(csv, text_stays_text)
{
    json_t *document =
        json_loads("{\"label\": \"=1+1\", \"results\": ["
                   "{\"case\": {\"op\": \"a,\\\"b\\\"\\nc\"}, \"time_us\": {\"median\": 2.0, "
                   "\"low\": 1.5, \"high\": 3.0}},"
                   "{\"case\": {\"op\": \" @x\"}, \"added_us\": -0.25, \"time_us\": null}]}",
                   0, NULL);
    char text[256];
    FILE *stream = fmemopen(text, sizeof text, "w");
    render_csv(stream, document);
    fclose(stream);
    cr_expect_str_eq(text, "label,op,time_us,time_us_low,time_us_high,added_us\n"
                           "\"'=1+1\",\"a,\"\"b\"\"\nc\",2,1.5,3,\n"
                           "\"'=1+1\",\"' @x\",,,,-0.25\n");
    json_decref(document);
}
