#include "core/daemon/ask.h"

#include <string.h>

#include "jobtop/clock.h"
#include "jobtop/site.h"
#include "jobtop/value.h"
#include "jobtop/worker.h"

enum { LONGEST_BACK_OFF = 8, COMMAND_LIMIT = 2 };

static const struct script {
	const char *scheduler;
	int64_t intervals; /* of the queue, between two askings */
	const char *commands[COMMAND_LIMIT][3];
} scripts[QUESTION_COUNT] = {
	[ASK_SLURM_CYCLES] = { "slurm", 1, { { "sdiag" } } },
	[ASK_SGE_SETTINGS] = { "sge", 10, { { "qconf", "-sconf" }, { "qconf", "-ssconf" } } },
};

struct asking {
	struct task task;
	const struct script *script;
	struct site site;
	int64_t max_age_ms, read_ms;
	bool is_answered;
	struct buffer text;
	struct error err;
};

struct asker {
	const struct queue_settings *settings;
	const struct script *script;
	struct worker *worker;
	struct asking *asking; /* in flight; or NULL */
	int64_t due_ms, back_off;
	bool has_heard;
	struct answer answer;
};

static void run_asking(struct task *task)
{
	struct asking *asking = (struct asking *)task;

	asking->is_answered = true;
	for (size_t i = 0; i < COMMAND_LIMIT && asking->is_answered; i++)
		if (asking->script->commands[i][0])
			asking->is_answered = site_ask(&asking->site, asking->script->commands[i],
						       asking->max_age_ms, &asking->text,
						       &asking->read_ms, &asking->err);
}

static void free_asking(struct task *task)
{
	struct asking *asking = (struct asking *)task;

	site_free(&asking->site);
	buffer_free(&asking->text);
	free(asking);
}

struct asker *asker_new(const struct queue_settings *settings, enum question question)
{
	struct asker *asker = xmalloc(sizeof(*asker));

	*asker = (struct asker){ settings, &scripts[question], worker_new(), .back_off = 1 };
	return asker;
}

void asker_free(struct asker *asker)
{
	if (asker->asking) {
		asker->asking->site.cancel = true;
		worker_wait(asker->worker, SECOND_MS); /* so that the command is not left behind */
	}
	worker_free(asker->worker);
	buffer_free(&asker->answer.text);
	free(asker->answer.error);
	free(asker);
}

static int64_t queue_interval_ms(const struct asker *asker)
{
	return MAX(asker->settings->interval_ms, asker->settings->floor_ms);
}

static void start(struct asker *asker)
{
	struct asking *asking = xcalloc(1, sizeof(*asking));

	asking->task = (struct task){ run_asking, free_asking };
	asking->script = asker->script;
	asking->max_age_ms = queue_interval_ms(asker);
	site_init(&asking->site, asker->settings);
	asker->asking = asking;
	worker_submit(asker->worker, &asking->task);
}

static void hear(struct asker *asker)
{
	struct asking *asking = asker->asking;

	if (asking->is_answered) {
		buffer_clear(&asker->answer.text);
		buffer_puts(&asker->answer.text, buffer_text(&asking->text));
		asker->answer.read_ms = asking->read_ms;
	}
	xreplace(&asker->answer.error, asking->is_answered ? NULL : asking->err.message);
	asker->back_off = asking->is_answered ? 1 : MIN(2 * asker->back_off, LONGEST_BACK_OFF);
	asker->due_ms = asking->read_ms +
			queue_interval_ms(asker) * asker->script->intervals * asker->back_off;
	asker->has_heard = true;
	asker->asking = NULL;
	free_asking(&asking->task);
}

bool asker_step(struct asker *asker, int64_t now_ms)
{
	const char *chosen = asker->settings->scheduler;

	if (asker->asking) {
		if (!worker_collect(asker->worker))
			return false;
		hear(asker);
		return true;
	}
	if (now_ms >= asker->due_ms &&
	    (strcmp(chosen, "auto") == 0 || strcmp(chosen, asker->script->scheduler) == 0))
		start(asker);
	return false;
}

const struct answer *asker_answer(const struct asker *asker)
{
	return &asker->answer;
}

bool asker_is_pending(const struct asker *asker)
{
	return asker->asking && !asker->has_heard;
}
