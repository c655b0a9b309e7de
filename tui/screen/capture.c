/*
 * Key R copies the live screen's past to a file, and then whatever that gains. A write that hangs
 * or fails loses nothing as long as the past still holds what is missing.
 */
#include <stdatomic.h>
#include <unistd.h>

#include "jobtop/outfile.h"
#include "tui/screen/actions.h"
#include "tui/screen/errand.h"
#include "tui/screen/live.h"

/* The worker's, until the last instalment frees it. */
struct capture {
	char *stem, *path;
	struct outfile *file; /* NULL if it could not be opened */
	_Atomic int64_t written; /* an offset in the past */
};

struct instalment {
	struct errand errand;
	struct capture *capture;
	enum position { FIRST, MIDDLE, LAST } position;
	struct buffer frames;
	int64_t start; /* their offset in the past */
};

static bool open_file(struct capture *capture, struct error *err)
{
	for (int number = 1; !capture->path || access(capture->path, F_OK) == 0; number++) {
		free(capture->path);
		capture->path = numbered_name(capture->stem, number, "jobtop");
	}
	capture->file = outfile_open(capture->path, err);
	return capture->file;
}

static bool append(const struct instalment *instalment, struct error *err)
{
	struct capture *capture = instalment->capture;
	struct span frames = buffer_span(&instalment->frames);
	size_t repeated = (size_t)MAX(capture->written - instalment->start, 0);

	/* It begins again with the next instalment. */
	if (outfile_notice_cut(capture->file)) {
		capture->written = 0;
		return true;
	}
	if (!outfile_append(capture->file, span_skip(frames, repeated), err))
		return false;
	capture->written = instalment->start + (int64_t)frames.len;
	return true;
}

static void run(struct task *task)
{
	struct instalment *instalment = (struct instalment *)task;
	struct capture *capture = instalment->capture;
	struct errand *errand = &instalment->errand;

	if (instalment->position == FIRST && !open_file(capture, &errand->err))
		return;
	errand->is_done = !capture->file || append(instalment, &errand->err);
	if (instalment->position == LAST)
		outfile_close(capture->file);
}

static void discard(struct task *task)
{
	struct instalment *instalment = (struct instalment *)task;

	if (instalment->position == LAST) {
		free(instalment->capture->stem);
		free(instalment->capture->path);
		free(instalment->capture);
	}
	buffer_free(&instalment->frames);
	free(instalment);
}

static void succeeded(struct screen *screen, const struct errand *errand)
{
	const struct instalment *instalment = (const struct instalment *)errand;
	const struct capture *capture = instalment->capture;

	if (instalment->position == FIRST)
		screen_say(screen, "Recording to %s; R stops", capture->path);
	else if (instalment->position == LAST && capture->written)
		screen_say(screen, "Recorded %s", capture->path);
}

static void failed(struct screen *screen, const struct errand *errand)
{
	const struct instalment *instalment = (const struct instalment *)errand;

	if (instalment->position == MIDDLE) {
		screen->trouble = xasprintf("Not recording: %s", errand->err.message);
		return;
	}
	screen_complain(screen, "%s", errand->err.message);
	if (screen->capture == instalment->capture)
		capture_stop(screen);
}

static void send_instalment(const struct screen *screen, enum position position)
{
	struct instalment *instalment = xmalloc(sizeof(*instalment));

	*instalment = (struct instalment){
		.errand = { { run, discard }, succeeded, failed },
		.capture = screen->capture,
		.position = position,
		.start = screen->capture->written,
	};

	struct span frames = recorder_frames_from(live_past(screen->live), &instalment->start);

	buffer_append(&instalment->frames, frames.data, frames.len);
	worker_submit(screen->worker, &instalment->errand.task);
}

void capture_continue(struct screen *screen)
{
	if (!screen->capture)
		return;
	errands_collect(screen);
	if (screen->capture && !worker_has_tasks(screen->worker))
		send_instalment(screen, MIDDLE);
}

void capture_stop(struct screen *screen)
{
	if (screen->capture)
		send_instalment(screen, LAST);
	screen->capture = NULL;
}

ACTION(action_record)
{
	if (!screen->live) {
		screen_complain(screen, "This is a recording already");
		return;
	}
	if (screen->capture) {
		capture_stop(screen);
	} else {
		screen->capture = xcalloc(1, sizeof(*screen->capture));
		screen->capture->stem = screen_file_stem(screen);
		send_instalment(screen, FIRST);
	}
	errands_await(screen);
}
