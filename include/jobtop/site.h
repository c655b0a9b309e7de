/* Running a scheduler's commands as the site allows, with one answer for all of a user's jobtops.
 */
#ifndef JOBTOP_SITE_H
#define JOBTOP_SITE_H

#include <stdatomic.h>

#include "jobtop/buffer.h"
#include "jobtop/error.h"
#include "jobtop/settings.h"

/* How to reach the scheduler. It owns what it has, since a worker may outlive the settings. */
struct site {
	const char *choice; /* as for --scheduler */
	const struct scheduler *scheduler; /* NULL until it is known */
	bool has_answered; /* its best command, so that a failure of that is not the flags' fault */
	struct strings programs; /* that may list jobs here, the likeliest first */
	struct strings wrapper;
	int64_t timeout_ms;
	int64_t busy_ms; /* that its commands have taken */
	atomic_bool cancel;
};

void site_init(struct site *site, const struct queue_settings *settings);
void site_free(struct site *site);

/*
 * Appends what a command prints, or printed for any jobtop less than `max_age_ms` ago. `read_ms` is
 * when that was, and is set on failure too. Blocks, so call it from a worker.
 */
bool site_ask(struct site *site, const char *const *argv, int64_t max_age_ms, struct buffer *out,
	      int64_t *read_ms, struct error *err);

#endif
