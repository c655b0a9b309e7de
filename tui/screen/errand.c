#include "tui/screen/errand.h"

enum { PROMPT_MS = 100, LATE_MS = 2000, PARTING_MS = 5000 };

void errands_await(struct screen *screen)
{
	if (!screen->awaits_errand)
		worker_wait(screen->worker, PROMPT_MS);
	screen->awaits_errand = true;
	errands_collect(screen);
}

void errands_collect(struct screen *screen)
{
	bool had_trouble = screen->trouble;

	for (struct task *task; (task = worker_collect(screen->worker)); task->discard(task)) {
		const struct errand *errand = (struct errand *)task;

		xreplace(&screen->trouble, NULL);
		if (errand->is_done)
			errand->succeeded(screen, errand);
		else if (errand->failed)
			errand->failed(screen, errand);
		else
			screen_complain(screen, "%s", errand->err.message);
	}
	screen->awaits_errand &= worker_has_tasks(screen->worker);
	if (screen->awaits_errand || worker_busy_ms(screen->worker) > LATE_MS)
		xreplace(&screen->trouble, "Waiting for the file system");
	/* An old message would cover it. */
	if (screen->trouble && !had_trouble)
		xreplace(&screen->message, NULL);
}

bool errands_settle(struct screen *screen, struct error *err)
{
	bool done = true;

	if (!worker_wait(screen->worker, PARTING_MS)) {
		/* Not freed, as the errand that hangs may share its file with those that wait. */
		screen->worker = NULL;
		return error_set(err, "gave up waiting for the file system: not all was saved");
	}
	for (struct task *task; (task = worker_collect(screen->worker)); task->discard(task)) {
		const struct errand *errand = (struct errand *)task;

		if (!errand->is_done)
			done = error_set(err, "%s", errand->err.message);
	}
	return done;
}
