/* SPDX-License-Identifier: BSD-3-Clause */
/* The monotonic clock, in a call that the library finds first, so that no case hangs on timing. */
#ifndef TEST_JOB_CLOCK_H
#define TEST_JOB_CLOCK_H

/* For the calling thread, whose patience then has no end. */
void clock_stop(void);
/* The same, but each reading is so much later than the last. */
void clock_step(long ns);
void clock_resume(void);

/* For good. This rank's last poll then looks recent to others, even if it has lost its core. */
void clock_run_ahead(void);

/* How often this process has set or cleared a timer, as each nap of the progress thread does. */
long clock_alarms(void);

#endif
