/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A way for ranks to tell one another how far they are, without the library: a rank that waits here
 * is, to Oriel, computing. It is a mapped file, which both test hosts see.
 */
#ifndef TEST_SUPPORT_BOARD_H
#define TEST_SUPPORT_BOARD_H

/* Collective. Every rank starts at step 0. */
void board_reset(void);

void board_announce(int step);
int board_step(int of_rank);

/* Returns when that rank has announced `step` or a later one. */
void board_await(int of_rank, int step);

#endif
