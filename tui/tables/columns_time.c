/* The columns of a job's times, which move on between polls. */
#include "tui/tables/column.h"

#include "jobtop/run.h"

/* The one job of a row, while it is in the queue. */
static const struct job *listed_job(const struct row *row)
{
	return row->kind == ROW_ARRAY || row->is_finished ? NULL : row_job(row);
}

GETTER(get_left)
{
	const struct job *job = listed_job(row);
	const struct block *block = row_block(row);
	double left_s = job ? model_job_left_s(model, job) : (double)NAN;

	return value_if_known(isnan(left_s) && block ? block->left_s : left_s);
}

const struct column column_left = {
	.key = "left_s",
	.title = "LEFT",
	.help = "Time until its limit",
	.unit = UNIT_SECONDS,
	.width = 5,
	.is_from_queue = true,
	.ascends = true,
	.get = get_left,
};

GETTER(get_waited)
{
	const struct job *job = row->is_finished ? NULL : row_job(row);

	return job && job->state != JOB_RUNNING ? value_if_known(model_job_waited_s(model, job)) :
						  (struct value){ 0 };
}

const struct column column_waited = {
	.key = "waited_s",
	.title = "WAITED",
	.help = "Time since it was submitted, while it waits",
	.unit = UNIT_SECONDS,
	.width = 6,
	.is_from_queue = true,
	.get = get_waited,
};

GETTER(get_elapsed)
{
	if (row->is_finished)
		return value_if_known(as_double(row->job->elapsed_s));
	return listed_job(row) ? value_if_known(model_job_elapsed_s(model, listed_job(row))) :
				 (struct value){ 0 };
}

const struct column column_elapsed = {
	.key = "elapsed_s",
	.title = "RAN",
	.help = "Time since it started",
	.unit = UNIT_SECONDS,
	.width = 5,
	.is_from_queue = true,
	.get = get_elapsed,
};

GETTER(get_job_time)
{
	struct value left = get_left(model, row), waited = get_waited(model, row);

	return left.applies ? left : waited.applies ? waited : get_elapsed(model, row);
}

static void put_job_time(const struct model *model, const struct row *row, struct buffer *out)
{
	double seconds = round(get_job_time(model, row).number);

	if (get_left(model, row).applies)
		buffer_printf(out, "%s %s", format_duration(fabs(seconds)).text,
			      seconds < 0 ? "over" : "left");
	else
		buffer_printf(out, "%s %s", row->is_finished ? "ran" : "for",
			      format_duration(seconds).text);
}

const struct column column_job_time = {
	.key = "job_time",
	.title = "TIME",
	.help = "Time left, or else time in its state",
	.width = 10,
	.need = NEED_QUEUE,
	.is_from_queue = true,
	.ascends = true,
	.is_ranked = true,
	.get = get_job_time,
	.put = put_job_time,
};
