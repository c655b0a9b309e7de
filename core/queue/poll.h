/* Asking the scheduler. What runs a command blocks, and so belongs on a worker. */
#ifndef JOBTOP_QUEUE_POLL_H
#define JOBTOP_QUEUE_POLL_H

#include "core/queue/scheduler.h"
#include "jobtop/site.h"

/* While a long listing keeps coming, its command gets up to this many more time-outs. */
enum { MOST_EXTRA_TIMEOUTS = 5 };

/* The result of one poll, by this jobtop or another. */
struct answer {
	const char *scheduler; /* that was asked; NULL if unknown */
	struct listing *listing; /* NULL if it failed */
	struct error error;
	int64_t started_ms, took_ms;
};

/* If it finds none, there is no scheduler. */
void site_find_programs(struct site *site);
void site_copy(struct site *copy, const struct site *site);

/* Finds out which scheduler it is, if that is not yet known. */
void site_poll(struct site *site, struct answer *answer);
bool site_explain(struct site *site, const char *job_id, struct buffer *reason, struct error *err);
/* Appends what it prints. Any exit status but 0 is a failure. */
bool site_run(struct site *site, const char *const *argv, struct buffer *out, struct error *err);

#endif
