/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A user's program, in C and C++ alike. Each rank puts to the next, and rank 0 prints the size of
 * the job and how many ranks are on other hosts. With an argument, the last rank turns into that
 * shell command once the window is there.
 */
#include <oriel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check(oriel_status_t status)
{
    if (status != ORIEL_OK) {
        fprintf(stderr, "ring: %s\n", oriel_last_error());
        exit(EXIT_FAILURE);
    }
}

static int remote_ranks(oriel_team_t team)
{
    int count = 0;
    for (int rank = 0; rank < oriel_team_size(team); rank++) {
        oriel_peer_attr_t peer;
        memset(&peer, 0, sizeof peer);
        peer.struct_size = sizeof peer;
        check(oriel_team_query_peer(team, rank, &peer));
        count += !peer.same_host;
    }
    return count;
}

int main(int argc, char **argv)
{
    check(oriel_init(NULL));
    oriel_team_t world = oriel_team_world();
    int32_t rank = oriel_team_rank(world);
    int32_t size = oriel_team_size(world);
    int32_t *received;
    oriel_win_t win;
    check(oriel_win_allocate(sizeof *received, 1, NULL, world, &received, &win));
    *received = -1;
    if (argc > 1 && rank == size - 1)
        return execl("/bin/sh", "sh", "-c", argv[1], (char *)NULL);
    check(oriel_win_fence(0, win));
    check(oriel_put(&rank, 1, ORIEL_INT32, (rank + 1) % size, 0, 1, ORIEL_INT32, win));
    check(oriel_win_fence(0, win));
    if (rank == 0)
        printf("ring of %d, %d remote\n", size, remote_ranks(world));
    int right = *received == (rank + size - 1) % size;
    check(oriel_win_free(&win));
    check(oriel_finalize());
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
