/* The queue over time: its history, and what changed between two listings. */
#include <string.h>

#include "private.h"

#define FINISHED_LINGER_MS (15 * MINUTE_MS)
/* Events for one poll, and finished jobs in all: so many that are near, and so many others. */
enum { MAX_TOLD = 20, MAX_FINISHED = 200 };

enum change { CHANGE_SUBMITTED, CHANGE_STATE, CHANGE_LEFT, CHANGE_COUNT };

struct telling {
	struct model *model;
	size_t near_count, far_count;
	size_t untold[CHANGE_COUNT];
};

static const char *what_became_of(const struct job *job, enum change change)
{
	static const char *const words[JOB_STATE_COUNT] = {
		[JOB_RUNNING] = "started",    [JOB_PENDING] = "is pending",
		[JOB_HELD] = "is held",	      [JOB_SUSPENDED] = "is suspended",
		[JOB_EXITING] = "is exiting", [JOB_DONE] = "is done",
		[JOB_ERROR] = "is in error",  [JOB_UNKNOWN] = "is in an unknown state",
	};

	if (change == CHANGE_LEFT)
		return "left the queue";
	return change == CHANGE_SUBMITTED && job->state == JOB_PENDING ? "was submitted" :
									 words[job->state];
}

static bool is_near(const struct model *model, const struct job *job)
{
	struct span user = span_of(job->user);

	return span_is(user, model->sample->host->viewer) ||
	       (model->settings->user && span_is(user, model->settings->user)) ||
	       model_group_of_job(model, job);
}

static void tell(struct telling *telling, const struct job *job, enum change change, bool near)
{
	if (++*(near ? &telling->near_count : &telling->far_count) > MAX_TOLD) {
		telling->untold[change]++;
		return;
	}

	struct model *model = telling->model;
	const struct group *group = model_group_of_job(model, job);
	struct event event = {
		.kind = EVENT_JOB,
		.severity = job->state == JOB_ERROR && change != CHANGE_LEFT ? SEVERITY_WARNING :
									       SEVERITY_NONE,
		.user = job->user,
		.group_id = group ? group->id : NULL,
		.job_id = job->id,
	};

	if (job->name)
		model_tell(model, event, "job %s (%.80s) %s", job->id, job->name,
			   what_became_of(job, change));
	else
		model_tell(model, event, "job %s %s", job->id, what_became_of(job, change));
}

static void keep_finished(struct model *model, const struct job *listed, bool is_near)
{
	struct job *job = shared_new(sizeof(*job));

	*job = job_copy(job, listed);
	list_push(&model->finished_jobs, (struct finished_job){ job, model->now_ms, is_near });
}

static void expire_finished(struct model *model, int64_t before_ms)
{
	size_t kept = 0, count = model->finished_jobs.count;
	size_t left[2] = { 0 }; /* by is_near */

	for (size_t i = 0; i < count; i++)
		left[model->finished_jobs.items[i].is_near]++;
	for (size_t i = 0; i < count; i++) {
		struct finished_job finished = model->finished_jobs.items[i];

		if (left[finished.is_near]-- <= MAX_FINISHED && finished.finished_ms >= before_ms)
			model->finished_jobs.items[kept++] = finished;
		else
			shared_unref(finished.job);
	}
	model->finished_jobs.count = kept;
}

/* Most jobs keep their order, so `*next` usually saves the look-up. */
static const struct job *same_job(const struct listing *listing, const struct job *job,
				  size_t *next)
{
	const struct job *found = *next < listing->job_count ? &listing->jobs[*next] : NULL;

	if (!found || strcmp(found->id, job->id) != 0)
		found = listing_find(listing, job->id);
	if (!found || strcmp(found->id, job->id) != 0)
		return NULL;
	*next = (size_t)(found - listing->jobs) + 1;
	return found;
}

/* The row of an array's waiting tasks gets a new id each time that one of them starts. */
static bool is_rest_of_array(const struct job *job, const struct listing *other)
{
	return job->array_id && (job->state == JOB_PENDING || job->state == JOB_HELD) &&
	       listing_find(other, job->array_id);
}

static void compare(struct model *model, const struct listing *before, const struct listing *after)
{
	struct telling telling = { .model = model };
	size_t next = 0, finished_counts[2] = { 0 };

	for (size_t i = 0; i < after->job_count; i++) {
		const struct job *job = &after->jobs[i], *old = same_job(before, job, &next);

		if (old ? old->state != job->state : !is_rest_of_array(job, before))
			tell(&telling, job, old ? CHANGE_STATE : CHANGE_SUBMITTED,
			     is_near(model, job));
	}
	next = 0;
	for (size_t i = 0; i < before->job_count; i++) {
		const struct job *job = &before->jobs[i];

		if (same_job(after, job, &next) || job->state == JOB_DONE ||
		    is_rest_of_array(job, after))
			continue;

		bool near = is_near(model, job);

		tell(&telling, job, CHANGE_LEFT, near);
		if (++finished_counts[near] <= MAX_FINISHED)
			keep_finished(model, job, near);
	}
	if (telling.near_count > MAX_TOLD || telling.far_count > MAX_TOLD)
		model_tell(
			model, (struct event){ .kind = EVENT_JOB },
			"of the other jobs, %zu are new, %zu changed state and %zu left the queue",
			telling.untold[CHANGE_SUBMITTED], telling.untold[CHANGE_STATE],
			telling.untold[CHANGE_LEFT]);
}

static bool has_failed(const struct queue *queue)
{
	return queue->status == QUEUE_STALE ||
	       (queue->status == QUEUE_FAILED && is_known(queue->took_ms));
}

static void measure(struct model *model)
{
	const struct job_totals *totals = &model->queue->listing->totals;
	struct history *history = &model->queue_history;

	model_measure(model, history, &metric_running_cores, as_double(totals->cores[JOB_RUNNING]));
	model_measure(model, history, &metric_pending_cores, as_double(totals->cores[JOB_PENDING]));
	model_measure(model, history, &metric_running_jobs, as_double(totals->jobs[JOB_RUNNING]));
	model_measure(model, history, &metric_pending_jobs, as_double(totals->jobs[JOB_PENDING]));
	model_measure(model, history, &metric_poll_time, as_double(model->queue->took_ms) / 1000);
}

void queue_changes_update(struct model *model, const struct queue *before)
{
	const struct queue *queue = model->queue;
	struct event event = { .kind = EVENT_QUEUE };

	if (has_failed(queue) && !has_failed(before)) {
		event.severity = SEVERITY_WARNING;
		model_tell(model, event, "cannot poll the queue: %s", span_of(queue->error).data);
	} else if (queue->status == QUEUE_OK && has_failed(before)) {
		model_tell(model, event, "the queue answers again");
	}
	if (queue->listing && before->listing && queue->listing != before->listing)
		compare(model, before->listing, queue->listing);
	expire_finished(model, model->now_ms - FINISHED_LINGER_MS);
	if (queue->status == QUEUE_OK && queue->listing)
		measure(model);
}

void queue_changes_free(struct model *model)
{
	expire_finished(model, INT64_MAX);
	list_free(&model->finished_jobs);
	history_free(&model->queue_history);
}
