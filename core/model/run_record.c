/* What a run adds to the model's past: history, and events. */
#include "run_join.h"

enum severity note_severity(const struct log_note *note)
{
	return note->kind == NOTE_ERROR || note->kind == NOTE_BLOCK_TROUBLE ? SEVERITY_WARNING :
									      SEVERITY_INFO;
}

/* A client and its service both log the life of each block; one telling is enough. */
bool run_heeds_note(const struct joined_run *run, const struct workflow_log *log,
		    const struct log_note *note)
{
	for (size_t i = 0; i < run->parties.count && note->block_id; i++)
		if (run->parties.items[i].log && run->parties.items[i].log->block_count)
			return run->parties.items[i].log == log;
	return true;
}

static const struct workflow_log *log_before(const struct join *before,
					     const struct workflow_log *log)
{
	for (size_t i = 0; before && i < before->sample->log_count; i++) {
		const struct workflow_log *old = before->sample->logs[i];

		if (process_id_equal(old->writer, log->writer) && same_text(old->path, log->path) &&
		    is_known(old->written_bytes))
			return old;
	}
	return NULL;
}

static const struct joined_run *run_before(const struct join *before, const struct run *run)
{
	return before ? join_find_run(before, run->id) : NULL;
}

/* Of several with that id, as under Parsl, the newest. */
static const struct block *block_named(const struct run *run, const char *id)
{
	for (size_t i = run->blocks.count; i-- > 0;)
		if (same_text(run->blocks.items[i]->id, id))
			return run->blocks.items[i];
	return NULL;
}

static void tell(struct model *model, const struct joined_run *run, const struct block *block,
		 struct event event)
{
	char *text = xasprintf("%s: %s", run->name, event.text);

	event.kind = block ? EVENT_BLOCK : EVENT_WORKFLOW;
	event.text = text;
	event.user = run->user;
	event.job_id = block ? block->job_id : NULL;
	event.group_id = block && block->group ? block->group->id : run->group_id;
	model_add_event(model, event);
	free(text);
}

static void tell_notes(struct model *model, const struct joined_run *run,
		       const struct workflow_log *log, int64_t told_count)
{
	for (size_t i = 0; i < log->note_count; i++) {
		const struct log_note *note = &log->notes[i];
		int64_t time_ms = log_time_ms(model, log, note->wall_ms);

		if (MAX(log->notes_ever, 0) - (int64_t)(log->note_count - i) < told_count ||
		    !is_known(time_ms) || !run_heeds_note(run, log, note))
			continue;
		tell(model, run, block_named(&run->run, note->block_id),
		     (struct event){ .time_ms = time_ms,
				     .severity = note_severity(note),
				     .text = note->text });
	}
}

/* No log tells of this. */
static void tell_lost_blocks(struct model *model, const struct joined_run *run,
			     const struct run *old_run)
{
	for (size_t i = 0; i < run->run.blocks.count; i++) {
		const struct block *block = run->run.blocks.items[i];

		if (block->state != BLOCK_LOST || !block->job_id)
			continue;

		const struct block *old = block_named(old_run, block->id);

		if (!old || old->state == BLOCK_LOST)
			continue;

		char *text = xasprintf("job %s of block %s has left the queue", block->job_id,
				       block->id);

		tell(model, run, block,
		     (struct event){ .severity = SEVERITY_WARNING, .text = text });
		free(text);
	}
}

/* A quiet log may have been written for the last time long before its client went. */
static void date_client_exit(const struct model *model, struct joined_run *joined,
			     const struct joined_run *old)
{
	if (joined->run.client_state != CLIENT_GONE || !(old->client || old->saw_client_go))
		return;
	joined->saw_client_go = true;
	joined->run.client_gone_ms = old->client ? model->now_ms : old->run.client_gone_ms;
}

/* Where no log dates a thing, it dates from when it was first seen. */
static void keep_first_times(const struct model *model, struct run *run, const struct run *old_run)
{
	if (run->client_gone_ms == model->now_ms && old_run->client_state == CLIENT_GONE)
		run->client_gone_ms = old_run->client_gone_ms;
	for (size_t i = 0; i < run->blocks.count; i++) {
		struct block *block = run->blocks.items[i];
		const struct block *old = block->state_since_ms == model->now_ms ?
						  block_named(old_run, block->id) :
						  NULL;

		if (old && old->state == block->state)
			block->state_since_ms = old->state_since_ms;
	}
}

static void measure_slots(const struct model *model, struct group *group, const struct slots *slots)
{
	model_measure(model, &group->history, &metric_slots_believed, as_double(slots->believed));
	model_measure(model, &group->history, &metric_slots_granted, as_double(slots->granted));
	model_measure(model, &group->history, &metric_slots_busy, as_double(slots->busy));
}

static void measure(const struct model *model, const struct run *run)
{
	struct history *history = &run->group->history;

	model_measure(model, history, &metric_tasks_waiting, as_double(run->tasks.waiting));
	model_measure(model, history, &metric_tasks_active, as_double(run->tasks.active));
	model_measure(model, history, &metric_tasks_finished, as_double(run->tasks.finished));
	model_measure(model, history, &metric_tasks_failed, as_double(run->tasks.failed));
	measure_slots(model, run->group, &run->slots);
	for (size_t i = 0; i < run->blocks.count; i++)
		if (run->blocks.items[i]->group)
			measure_slots(model, run->blocks.items[i]->group,
				      &run->blocks.items[i]->slots);
}

/* Unknown while a reader lags. What it then brings is spread over the time that it took. */
static void measure_growth(const struct model *model, const struct join *before,
			   const struct joined_run *earlier, struct joined_run *joined)
{
	struct run *run = &joined->run;
	struct log_gain gain = earlier ? earlier->uncounted : (struct log_gain){ 0 };
	bool is_measured = false, is_behind = false;

	for (size_t i = 0; i < joined->parties.count; i++) {
		const struct workflow_log *log = run_log_at(joined, i);
		const struct workflow_log *old = log ? log_before(before, log) : NULL;

		if (!old)
			continue;
		gain.bytes += rate_per_s(old->written_bytes, log->written_bytes, SECOND_MS);
		is_measured = true;
		is_behind |= !is_known(log->read_ms);
	}
	if (!is_measured || model->now_ms == model->before_ms)
		return;
	gain.ms += model->now_ms - model->before_ms;
	if (is_behind) {
		joined->uncounted = gain;
		return;
	}
	run->log_bytes_per_s = gain.bytes * SECOND_MS / (double)gain.ms;
	history_add(&run->group->history, &metric_log_growth, model->now_ms - gain.ms,
		    model->now_ms, run->log_bytes_per_s);
}

void join_record(struct model *model, const struct join *before, struct joined_run *joined)
{
	struct run *run = &joined->run;
	const struct joined_run *earlier = run_before(before, run);

	for (size_t i = 0; i < joined->parties.count; i++) {
		const struct workflow_log *log = run_log_at(joined, i);
		const struct workflow_log *old = log ? log_before(before, log) : NULL;

		/* A run's last lines are read after it has gone; those of one long gone are no
		 * news. */
		if (log && (old || run->group))
			tell_notes(model, joined, log, old ? MAX(old->notes_ever, 0) : 0);
	}
	if (!run->group)
		return;
	if (earlier) {
		keep_first_times(model, run, &earlier->run);
		date_client_exit(model, joined, earlier);
		tell_lost_blocks(model, joined, &earlier->run);
	}
	measure(model, run);
	measure_growth(model, before, earlier, joined);
}
