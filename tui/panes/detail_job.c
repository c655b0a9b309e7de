/* The details of a job as the scheduler lists it. */
#include "tui/panes/detail.h"

/* NULL while the job is in the queue. */
static const struct finished_job *ending_of(const struct detail *detail)
{
	for (size_t i = 0; i < detail->model->finished_jobs.count; i++)
		if (detail->model->finished_jobs.items[i].job == detail->job)
			return &detail->model->finished_jobs.items[i];
	return NULL;
}

static void add_title(struct items *items, const struct detail *detail)
{
	const struct job *job = detail->job;

	pen_printf(items_add(items, RANK_ALWAYS), STYLE_TITLE, "job %s", job->id);
	pen_put(items_add(items, 3), STYLE_PLAIN, job->name);
	pen_put(items_add(items, 2), STYLE_PLAIN, job->user);
	if (ending_of(detail))
		pen_put(items_add(items, 1), job_state_style(JOB_DONE), "finished");
	else
		pen_put(items_add(items, 1), job_state_style(job->state),
			job_state_name(job->state));
}

/* Nothing of its own is measured here, but the queue around it shows whether it is moving. */
static void add_charts(struct detail *detail)
{
	const struct history *history = &detail->model->queue_history;

	detail_add_series(detail, "Running cores, whole queue", history, &metric_running_cores);
	detail_add_series(detail, "Pending cores, whole queue", history, &metric_pending_cores);
}

static void write_state(struct sheet *sheet, const struct detail *detail)
{
	const struct job *job = detail->job;
	struct pen pen = sheet_label(sheet, "State");

	pen_put(&pen, job_state_style(job->state), job_state_name(job->state));
	if (job->native_state)
		pen_printf(&pen, STYLE_PLAIN, " (%s)", job->native_state);
	pen_printf(&pen, detail->model->queue->status == QUEUE_OK ? STYLE_LABEL : STYLE_WARNING,
		   ", %s ago", format_duration(floor(model_queue_age_s(detail->model))).text);
}

static void write_ending(struct sheet *sheet, const struct model *model,
			 const struct finished_job *ending)
{
	sheet_factf(
		sheet, "State", "left the queue %s ago; was %s when last listed",
		format_duration(floor((double)(model->now_ms - ending->finished_ms) / 1000)).text,
		job_state_name(ending->job->state));
}

static void write_reason(struct sheet *sheet, const struct detail *detail)
{
	const struct job *job = detail->job;
	const struct job_detail *asked = queue_detail(detail->model->queue, job->id);
	bool is_waiting = job->state == JOB_PENDING || job->state == JOB_HELD;
	const char *label = is_waiting ? "Waits for" : "Reason";
	const char *reason = asked && asked->reason ? asked->reason : job->reason;

	if (reason)
		sheet_note(sheet, label, STYLE_PLAIN, reason);
	else if (asked && asked->error)
		sheet_note(sheet, label, STYLE_WARNING, asked->error);
	else if (is_waiting)
		sheet_note(sheet, label, STYLE_STALE,
			   asked ? "the scheduler gives no reason" : "? (no answer yet)");
}

static void write_size(struct sheet *sheet, const struct job *job)
{
	struct pen pen = sheet_label(sheet, "Size");

	pen_printf(&pen, STYLE_PLAIN, "%s core%s", say_whole(job->cores).text, plural(job->cores));
	if (is_known(job->nodes))
		pen_printf(&pen, STYLE_PLAIN, " on %s node%s", say_whole(job->nodes).text,
			   plural(job->nodes));
	if (job->tasks > 1)
		pen_printf(&pen, STYLE_PLAIN, ", times %s tasks", say_whole(job->tasks).text);
}

static void write_times(struct sheet *sheet, const struct model *model, const struct job *job,
			bool has_left)
{
	double elapsed_s = has_left ? as_double(job->elapsed_s) : model_job_elapsed_s(model, job);
	double left_s = has_left ? NAN : model_job_left_s(model, job);
	double waited_s = has_left ? NAN : model_job_waited_s(model, job);

	if (is_known(job->submit_wall_ms))
		sheet_fact(sheet, "Submitted", format_time(job->submit_wall_ms, "%F %T").text);
	if (!isnan(waited_s))
		sheet_fact(sheet, "Waited", format_duration(floor(waited_s)).text);
	if (is_known(job->start_wall_ms))
		sheet_fact(sheet, "Start", format_time(job->start_wall_ms, "%F %T").text);
	if (!isnan(elapsed_s) && !isnan(left_s))
		sheet_factf(sheet, "Time", "%s used, %s left",
			    format_duration(floor(elapsed_s)).text,
			    format_duration(floor(left_s)).text);
	else if (!isnan(elapsed_s))
		sheet_factf(sheet, "Time", "%s used", format_duration(floor(elapsed_s)).text);
	if (is_known(job->limit_s))
		sheet_fact(sheet, "Limit", format_duration((double)job->limit_s).text);
}

static void write_use(struct sheet *sheet, const struct job *job)
{
	if (is_known(job->cpu_s) && job->elapsed_s > 0 && job->cores > 0)
		sheet_factf(sheet, "CPU time", "%s, efficiency %s",
			    format_duration((double)job->cpu_s).text,
			    say_percent(percent_of(job->cpu_s, job->elapsed_s) / (double)job->cores)
				    .text);
	else if (is_known(job->cpu_s))
		sheet_fact(sheet, "CPU time", format_duration((double)job->cpu_s).text);
	if (is_known(job->memory_bytes))
		sheet_fact(sheet, "Memory", say_bytes(job->memory_bytes).text);
}

void card_of_job(struct sheet *sheet, const struct detail *detail)
{
	const struct job *job = detail->job;
	const struct finished_job *ending = ending_of(detail);

	sheet->heading = "In the queue";
	if (!job) {
		if (detail->group->job_id && detail->model->queue->listing)
			sheet_paragraph(sheet, STYLE_STALE, "The last poll did not list this job");
		return;
	}
	sheet_factf(sheet, "Job", "%s %s", job->id, job->name ? job->name : "");
	if (ending) {
		write_ending(sheet, detail->model, ending);
	} else {
		write_state(sheet, detail);
		write_reason(sheet, detail);
	}
	sheet_fact(sheet, "Queue", job->queue);
	write_size(sheet, job);
	sheet_fact(sheet, "Hosts", job->hosts);
	write_times(sheet, detail->model, job, ending);
	write_use(sheet, job);
}

const struct detail_kind detail_of_job = {
	.add_title = add_title,
	.add_charts = add_charts,
	.cards = (const struct card[]){ { card_of_job, 100 }, { card_of_events, 100 }, { NULL } },

};
