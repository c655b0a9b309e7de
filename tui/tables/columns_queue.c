/* The columns of what the scheduler and the workflow tell. */
#include "tui/tables/column.h"

#include "jobtop/run.h"

static const struct run *row_run(const struct row *row)
{
	return row_group(row) && row->group->kind == GROUP_RUN ? row->group->run : NULL;
}

/* The jobs that a row sums up: those of an array, a user or a run's blocks. */
static bool row_totals(const struct row *row, struct job_totals *totals)
{
	const struct run *run = row_run(row);
	bool has_any = row_bundle(row) && row->bundle->queued;

	*totals = has_any ? *row->bundle->queued : (struct job_totals){ 0 };
	for (size_t i = 0; run && i < run->blocks.count; i++) {
		if (run->blocks.items[i]->job) {
			job_totals_add(totals, run->blocks.items[i]->job);
			has_any = true;
		}
	}
	return has_any;
}

static double count_jobs(const struct job_totals *totals)
{
	double count = 0;

	for (int state = 0; state < JOB_STATE_COUNT; state++)
		count += as_double(totals->jobs[state]);
	return count;
}

static struct value ranked(const char *text, double rank)
{
	struct value value = value_text(text);

	value.number = rank;
	return value;
}

GETTER(get_job)
{
	const char *id = row_group(row) ? row->group->job_id : NULL;
	struct job_totals totals;
	int64_t number = 0;

	if (row_run(row) && row_totals(row, &totals))
		return ranked("", NAN);
	if (row->kind == ROW_ARRAY)
		id = row_job(row)->array_id;
	else if (row_job(row))
		id = row_job(row)->id;

	struct span digits = span_of(id);

	span_next_int(&digits, &number);
	return value_if(id, ranked(id, (double)number));
}

static void put_job(const struct model *model, const struct row *row, struct buffer *out)
{
	struct span id = get_job(model, row).text;
	struct job_totals totals;

	if (row_run(row) && row_totals(row, &totals))
		buffer_printf(out, "%.0f job%s", count_jobs(&totals),
			      plural((int64_t)count_jobs(&totals)));
	else
		buffer_append(out, id.data, id.len);
}

const struct column column_job = {
	.key = "job_id",
	.title = "JOB",
	.help = "The id that the scheduler's commands take",
	.width = 6,
	.max_width = 18,
	.need = NEED_QUEUE,
	.is_from_queue = true,
	.ascends = true,
	.is_ranked = true,
	.get = get_job,
	.put = put_job,
};

/* What needs a look comes first, and what is over last. */
static const struct {
	int rank;
	const char *letter;
} states[JOB_STATE_COUNT] = {
	[JOB_ERROR] = { 0, "e" },     [JOB_RUNNING] = { 1, "r" }, [JOB_EXITING] = { 2, "x" },
	[JOB_SUSPENDED] = { 3, "s" }, [JOB_PENDING] = { 4, "p" }, [JOB_HELD] = { 5, "h" },
	[JOB_UNKNOWN] = { 6, "u" },   [JOB_DONE] = { 7, "d" },
};

GETTER(get_job_state)
{
	const struct job *job = row_job(row);
	struct job_totals totals;

	if (row->is_finished)
		return ranked("finished", JOB_STATE_COUNT);
	if (row->kind != ROW_JOB && row_totals(row, &totals)) {
		int rank = JOB_STATE_COUNT;

		for (int state = 0; state < JOB_STATE_COUNT; state++)
			if (totals.jobs[state])
				rank = MIN(rank, states[state].rank);
		return ranked("", rank);
	}
	if (job)
		return ranked(job->state == JOB_UNKNOWN && job->native_state ?
				      job->native_state :
				      job_state_name(job->state),
			      states[job->state].rank);
	if (row_block(row))
		return ranked(block_state_name(row_block(row)->state), JOB_STATE_COUNT);
	return (struct value){ 0 };
}

static void put_job_state(const struct model *model, const struct row *row, struct buffer *out)
{
	struct job_totals totals;

	if (!row_totals(row, &totals)) {
		struct span name = get_job_state(model, row).text;

		buffer_append(out, name.data, name.len);
		return;
	}

	const char *gap = "";

	for (int state = 0; state < JOB_STATE_COUNT; state++) {
		if (totals.jobs[state]) {
			buffer_printf(out, "%s%s%s", gap,
				      format_count(as_double(totals.jobs[state])).text,
				      states[state].letter);
			gap = " ";
		}
	}
}

const struct column column_job_state = {
	.key = "state",
	.title = "STATE",
	.help = "In the queue; 2r 1p is two running, one pending",
	.width = 7,
	.max_width = 14,
	.need = NEED_QUEUE,
	.is_from_queue = true,
	.ascends = true,
	.is_ranked = true,
	.get = get_job_state,
	.put = put_job_state,
};

GETTER(get_queue)
{
	return value_if(row_job(row)->queue, value_text(row_job(row)->queue));
}

const struct column column_queue = {
	.key = "queue",
	.title = "QUEUE",
	.help = "Queue or partition",
	.width = 6,
	.max_width = 14,
	.is_from_queue = true,
	.get = get_queue,
};

GETTER(get_tasks)
{
	if (row->kind == ROW_ARRAY)
		return value_number(count_jobs(row->bundle->queued));
	return value_if(row->job->array_id, value_number(as_double(row->job->tasks)));
}

const struct column column_tasks = {
	.key = "tasks",
	.title = "TASKS",
	.help = "How many tasks of an array the row stands for",
	.unit = UNIT_COUNT,
	.width = 5,
	.max_width = 7,
	.is_from_queue = true,
	.get = get_tasks,
};

GETTER(get_cores)
{
	return value_number(as_double(row_job(row)->cores));
}

const struct column column_cores = {
	.key = "cores",
	.title = "CORES",
	.help = "Cores or slots; in an array, of each task",
	.unit = UNIT_COUNT,
	.width = 5,
	.max_width = 7,
	.is_from_queue = true,
	.get = get_cores,
};

GETTER(get_nodes)
{
	return value_if_known(as_double(row_job(row)->nodes));
}

const struct column column_nodes = {
	.key = "nodes",
	.title = "NODES",
	.help = "How many nodes",
	.unit = UNIT_COUNT,
	.width = 5,
	.is_from_queue = true,
	.get = get_nodes,
};

GETTER(get_efficiency)
{
	const struct job *job = row->kind == ROW_JOB ? row->job : NULL;

	if (!job || job->elapsed_s <= 0 || job->cores <= 0)
		return (struct value){ 0 };
	return value_if_known(100 * as_double(job->cpu_s) / (double)job->elapsed_s /
			      (double)job->cores);
}

const struct column column_efficiency = {
	.key = "efficiency_percent",
	.title = "EFF%",
	.help = "CPU time used, of what its cores could give",
	.unit = UNIT_PERCENT,
	.width = 5,
	.max_width = 7,
	.is_from_queue = true,
	.get = get_efficiency,
};

GETTER(get_queue_memory)
{
	return row->kind == ROW_JOB ? value_if_known(as_double(row->job->memory_bytes)) :
				      (struct value){ 0 };
}

const struct column column_queue_memory = {
	.key = "memory_bytes",
	.title = "MEM",
	.help = "Memory in use, as the scheduler reports it",
	.unit = UNIT_BYTES,
	.width = 6,
	.is_from_queue = true,
	.get = get_queue_memory,
};

GETTER(get_reason)
{
	const struct job *job = row_job(row);

	for (size_t i = 0;
	     row->kind == ROW_ARRAY && i < row->bundle->job_count && !job_is_waiting(job); i++)
		job = row->bundle->jobs[i];

	const struct job_detail *detail = queue_detail(model->queue, job->id);
	const char *reason = !job->reason && detail ? detail->reason : job->reason;
	struct value value = value_if(reason && !row->is_finished, value_text(reason));

	if (value.applies)
		span_cut(value.text, "\n", &value.text, NULL);
	return value;
}

const struct column column_reason = {
	.key = "reason",
	.title = "REASON",
	.help = "Why it waits, or why it failed",
	.width = 12,
	.is_from_queue = true,
	.get = get_reason,
};

GETTER(get_hosts)
{
	const char *hosts = row->kind == ROW_JOB ? row->job->hosts : NULL;

	return value_if(hosts, value_text(hosts));
}

const struct column column_hosts = {
	.key = "hosts",
	.title = "HOSTS",
	.help = "Where it runs",
	.width = 8,
	.max_width = 24,
	.is_from_queue = true,
	.get = get_hosts,
};
