/* SPDX-License-Identifier: BSD-3-Clause */
/* Status texts, structs that can grow, and the small tools. */
#include "base/base.h"

#include <criterion/criterion.h>

Test(statuses, each_has_a_text_of_its_own)
{
    for (int status = ORIEL_OK; status <= ORIEL_ERR_PEER_FAILED + 1; status++)
        for (int other = ORIEL_OK; other < status; other++)
            cr_expect_str_neq(oriel_status_text(status), oriel_status_text(other));
    cr_expect_str_eq(oriel_status_text(-1), "unknown status");
}

Test(structs, a_caller_built_with_an_older_header_keeps_what_follows_its_struct)
{
    oriel_type_attr_t attr = {offsetof(oriel_type_attr_t, extent), .extent = -7};
    cr_assert_eq(oriel_type_query(ORIEL_INT32, &attr), ORIEL_OK);
    cr_expect(attr.size == 4 && attr.extent == -7);
    cr_expect_eq(attr.struct_size, offsetof(oriel_type_attr_t, extent));
}

Test(structs, members_that_the_caller_does_not_know_are_zero)
{
    const oriel_signal_t older = {offsetof(oriel_signal_t, value), .flags = 1, .value = 9};
    oriel_signal_t ours = {.value = 5};
    cr_assert_eq(struct_read(&ours, sizeof ours, &older), ORIEL_OK);
    cr_expect(ours.flags == 1 && ours.value == 0);
    cr_expect_eq(struct_read(&ours, sizeof ours, &(oriel_signal_t){0}), ORIEL_ERR_ARG);
}

static size_t room_that_grows(size_t *room)
{
    return *room *= 100;
}

Test(extremes, an_argument_that_changes_is_read_once)
{
    size_t room = 1;
    cr_expect_eq(MIN((size_t)500, room_that_grows(&room)), 100);
    cr_expect_eq(MAX(room_that_grows(&room), MIN(room, 7)), 10000);
    cr_expect_eq(room, 10000);
}
