/* The clocks. Only sources and commands read them; everything else is told the time. */
#ifndef JOBTOP_CLOCK_H
#define JOBTOP_CLOCK_H

#include <stdint.h>
#include <time.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Since boot, suspension included: the clock of process start times. */
int64_t clock_monotonic_ms(void);
int64_t clock_wall_ms(void);
/* For a timed wait on a condition variable that is set to CLOCK_MONOTONIC. */
struct timespec clock_deadline(int64_t wait_ms);

#endif
