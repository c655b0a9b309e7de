/* A recording that is fed to a model from its start, with progress and warnings for the user. */
#ifndef JOBTOP_TUI_FEED_H
#define JOBTOP_TUI_FEED_H

#include "jobtop/model.h"
#include "jobtop/record.h"

struct feed {
	const char *path;
	struct recording *recording;
	struct model *model;
};

/* Feeds the first sample too. */
bool feed_open(struct feed *feed, const char *path, const struct settings *settings,
	       struct error *err);
/* False at the end. */
bool feed_next(struct feed *feed);
/* Warns of damage so far, and of any --pid that it has not met. */
void feed_close(struct feed *feed);

#endif
