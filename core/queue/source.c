/* When to poll, and the state of polling as a sample has it. */
#include <string.h>

#include "core/queue/cache.h"
#include "core/queue/details.h"
#include "jobtop/clock.h"
#include "jobtop/source.h"
#include "jobtop/worker.h"

enum {
	TOOK_FACTOR = 10, /* a scheduler spends at most a tenth of its time on us */
	MOST_DOUBLINGS = 3,
	SOON_GAP_MS = 10000,
	NOW_GAP_MS = 1000, /* against a key that is held down */
	CLOSE_WAIT_MS = 2000,
	MOST_TIMEOUTS = 6 + MOST_EXTRA_TIMEOUTS, /* in one poll: then it is stuck in the kernel */
};

struct poll_task {
	struct task task;
	struct site site;
	int64_t since_ms, floor_ms;
	struct answer answer;
};

struct poller {
	const struct queue_settings *settings;
	struct site site;
	struct worker *worker;
	struct poll_task *polling;
	struct details *details;

	struct queue state; /* its listing is ours to release */
	const struct queue *published; /* NULL once the state has changed */
	struct error error;
	int failures; /* in a row */
	int64_t started_ms; /* of the last poll; UNKNOWN until one has ended */
	int64_t wished_ms; /* when an early poll was asked for; or UNKNOWN */
};

static void run_poll(struct task *task)
{
	struct poll_task *poll = (struct poll_task *)task;

	cache_poll(&poll->site, poll->since_ms, poll->floor_ms, &poll->answer);
}

static void discard_poll(struct task *task)
{
	struct poll_task *poll = (struct poll_task *)task;

	shared_unref(poll->answer.listing);
	site_free(&poll->site);
	free(poll);
}

static void *open_poller(const struct settings *settings)
{
	struct poller *poller = xcalloc(1, sizeof(*poller));

	poller->settings = &settings->queue;
	site_init(&poller->site, poller->settings);
	if (!span_is(span_of(settings->queue.scheduler), "none"))
		site_find_programs(&poller->site);
	poller->worker = worker_new();
	poller->details = details_new();
	poller->started_ms = poller->wished_ms = UNKNOWN;

	bool is_absent = poller->site.programs.count == 0;

	poller->state = (struct queue){
		.status = is_absent ? QUEUE_ABSENT : QUEUE_FAILED,
		.scheduler = poller->site.scheduler ? poller->site.scheduler->name : NULL,
		.listed_ms = UNKNOWN,
		.took_ms = UNKNOWN,
		.interval_ms = MAX(settings->queue.interval_ms, settings->queue.floor_ms),
		.next_poll_ms = is_absent ? UNKNOWN : 0,
	};
	if (!is_absent)
		error_set(&poller->error, "%s has not answered yet",
			  poller->site.programs.items[0]);
	else if (span_is(span_of(settings->queue.scheduler), "none"))
		error_set(&poller->error, "the scheduler is set to none");
	else
		error_set(&poller->error,
			  "no scheduler found: qstat, squeue, showq and bjobs are not on the PATH");
	return poller;
}

static void forget_published(struct poller *poller)
{
	shared_unref(poller->published);
	poller->published = NULL;
}

static int64_t interval_after(const struct poller *poller, int64_t took_ms)
{
	int64_t least_ms = MAX(poller->settings->interval_ms, poller->settings->floor_ms);

	if (poller->failures == 0)
		return MAX(least_ms, took_ms * TOOK_FACTOR);
	return MAX(least_ms << MIN(poller->failures, MOST_DOUBLINGS), took_ms * 2);
}

/* Grows after a poll that timed out, or a site whose listing is always slow would never get one. */
static int64_t timeout_after(const struct poller *poller, int64_t took_ms)
{
	int64_t least_ms = poller->settings->timeout_ms;

	return MAX(least_ms, MIN(took_ms * 2, least_ms << MOST_DOUBLINGS));
}

static void take_answer(struct poller *poller, struct poll_task *poll)
{
	const struct answer *answer = &poll->answer;
	struct queue *state = &poller->state;

	poller->site.scheduler = poll->site.scheduler;
	poller->site.has_answered = poll->site.has_answered;
	poller->site.timeout_ms = timeout_after(poller, answer->took_ms);
	poller->failures = answer->listing ? 0 : MIN(poller->failures + 1, MOST_DOUBLINGS);
	poller->error = answer->error;
	poller->started_ms = answer->started_ms;
	if (answer->listing) {
		shared_unref(state->listing);
		state->listing = shared_ref(answer->listing);
		state->listed_ms = answer->started_ms;
	}
	state->scheduler = state->listing ? state->listing->scheduler : answer->scheduler;
	state->status = answer->listing ? QUEUE_OK : state->listing ? QUEUE_STALE : QUEUE_FAILED;
	state->took_ms = answer->took_ms;
	state->interval_ms = interval_after(poller, answer->took_ms);
	state->next_poll_ms = answer->started_ms + state->interval_ms;
	poller->polling = NULL;
	discard_poll(&poll->task);
	forget_published(poller);
}

static void grant_wish(struct poller *poller, enum poll_wish wish, int64_t now_ms)
{
	struct queue *state = &poller->state;

	/* A poll in flight answers it, and a scheduler in trouble is hurried only by the user. */
	if (wish == POLL_WHEN_DUE || poller->polling || (wish == POLL_SOON && poller->failures))
		return;
	if (wish == POLL_NOW || !is_known(poller->wished_ms))
		poller->wished_ms = now_ms;
	if (!is_known(poller->started_ms))
		return;

	int64_t gap_ms =
		wish == POLL_NOW ? NOW_GAP_MS : MAX(SOON_GAP_MS, state->took_ms * TOOK_FACTOR);
	int64_t due_ms = poller->started_ms + MAX(gap_ms, poller->settings->floor_ms);

	if (due_ms < state->next_poll_ms) {
		state->next_poll_ms = due_ms;
		forget_published(poller);
	}
}

static void start_poll(struct poller *poller, int64_t now_ms)
{
	struct poll_task *poll = xcalloc(1, sizeof(*poll));
	const struct queue *state = &poller->state;

	poll->task = (struct task){ .run = run_poll, .discard = discard_poll };
	site_copy(&poll->site, &poller->site);
	poll->floor_ms = poller->settings->floor_ms;
	/* Another jobtop's answer will do if it is recent, and news to us. */
	poll->since_ms = MAX(now_ms - state->interval_ms, poller->wished_ms);
	if (is_known(poller->started_ms))
		poll->since_ms = MAX(poll->since_ms, poller->started_ms + state->took_ms + 1);
	poller->wished_ms = UNKNOWN;
	poller->polling = poll;
	worker_submit(poller->worker, &poll->task);
	forget_published(poller);
}

static const struct queue *publish(const struct poller *poller)
{
	struct queue *queue = shared_new(sizeof(*queue));

	*queue = poller->state;
	shared_hold(queue, queue->listing);
	queue->error =
		queue->status == QUEUE_OK ? NULL : shared_string(queue, poller->error.message);
	queue->is_polling = poller->polling;
	details_publish(poller->details, queue);
	return queue;
}

static void read_queue(void *state, const struct request *request, struct sample *sample)
{
	struct poller *poller = state;
	int64_t now_ms = sample->monotonic_ms;

	if (poller->state.status != QUEUE_ABSENT) {
		if (poller->polling && worker_collect(poller->worker))
			take_answer(poller, poller->polling);
		grant_wish(poller, request->poll, now_ms);
		if (!poller->polling && now_ms >= poller->state.next_poll_ms)
			start_poll(poller, now_ms);
		if (details_update(poller->details, &request->job_details, &poller->site,
				   &poller->state, now_ms))
			forget_published(poller);
	}
	if (!poller->published)
		poller->published = publish(poller);
	sample->queue = shared_hold(sample, poller->published);
}

static bool is_pending(void *state)
{
	struct poller *poller = state;

	return poller->polling && !is_known(poller->started_ms) &&
	       worker_busy_ms(poller->worker) <
		       MOST_TIMEOUTS * (poller->settings->timeout_ms + SECOND_MS);
}

static void close_poller(void *state)
{
	struct poller *poller = state;

	if (poller->polling)
		poller->polling->site.cancel = true;
	details_free(poller->details);
	worker_wait(poller->worker, CLOSE_WAIT_MS);
	worker_free(poller->worker);
	forget_published(poller);
	shared_unref(poller->state.listing);
	site_free(&poller->site);
	free(poller);
}

const struct source source_queue = {
	.open = open_poller,
	.read = read_queue,
	.is_pending = is_pending,
	.close = close_poller,
};
