/* What the screen does to files. Any file system can hang, so a worker does it, in order. */
#ifndef JOBTOP_TUI_ERRAND_H
#define JOBTOP_TUI_ERRAND_H

#include "jobtop/worker.h"
#include "tui/screen/screen.h"

/* For screen->worker. The first member of a caller's own struct, which task.discard frees. */
struct errand {
	struct task task;
	/* With the screen locked. */
	void (*succeeded)(struct screen *screen, const struct errand *errand);
	void (*failed)(struct screen *screen,
		       const struct errand *errand); /* NULL just complains */
	bool is_done;
	struct error err;
};

/* After a key has submitted one: waits a moment, so that the next frame has the outcome. */
void errands_await(struct screen *screen);
/* Finishes those that are back, and says so if one is late. */
void errands_collect(struct screen *screen);
/* Before the program ends: waits a few seconds for all, and fails if one does. */
bool errands_settle(struct screen *screen, struct error *err);

#endif
