/* When the source polls and asks, by a clock that the test moves. */
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "jobtop/clock.h"
#include "jobtop/file.h"
#include "jobtop/source.h"
#include "tests/support/unit.h"

#define ANSWERS "tests/fixtures/queue/"

static struct {
	struct settings settings;
	void *source;
	char *folder;
	const struct queue *queue;
	int64_t ahead_ms; /* of the real clock */
} lab;

static void install_qstat(const char *script)
{
	char *path = xasprintf("%s/qstat", lab.folder);
	char *text = xasprintf("#!/bin/sh\necho \"$*\" >> %s/calls\n%s\n", lab.folder, script);
	struct error err;

	assert_true(file_save(path, span_of(text), &err));
	assert_int_equal(chmod(path, 0700), 0);
	free(text);
	free(path);
}

static size_t count_calls(const char *start)
{
	char *path = xasprintf("%s/calls", lab.folder);
	struct buffer calls = unit_read(path);
	size_t count = 0;

	for (struct span rest = buffer_span(&calls), line; span_next_line(&rest, &line);)
		count += span_starts(line, start);
	buffer_free(&calls);
	free(path);
	return count;
}

static void step(enum poll_wish wish, const char *job_id)
{
	struct sample *sample = shared_new(sizeof(*sample));
	struct request request = { .poll = wish };

	if (job_id)
		request_job_detail(&request, job_id);
	sample->monotonic_ms = clock_monotonic_ms() + lab.ahead_ms;
	source_queue.read(lab.source, &request, sample);
	shared_unref(lab.queue);
	lab.queue = shared_ref(sample->queue);
	shared_unref(sample);
	request_free(&request);
}

/* With the clock set back, so that no other poll falls due. */
static void finish_poll(void)
{
	lab.ahead_ms = -HOUR_MS;
	while (lab.queue->is_polling && poll(NULL, 0, 2) == 0)
		step(POLL_WHEN_DUE, NULL);
	lab.ahead_ms = 0;
}

static void start(int64_t floor_ms, const char *script)
{
	lab.folder = xstrdup(unit_folder());

	char *path = xasprintf("%s:/usr/bin:/bin", lab.folder);

	setenv("PATH", path, 1);
	setenv("XDG_RUNTIME_DIR", lab.folder, 1);
	free(path);
	install_qstat(script);
	settings_init(&lab.settings);
	xreplace(&lab.settings.queue.scheduler, "sge");
	lab.settings.queue.interval_ms = HOUR_MS;
	lab.settings.queue.timeout_ms = HOUR_MS;
	lab.settings.queue.floor_ms = floor_ms;
	lab.source = source_queue.open(&lab.settings);
	step(POLL_WHEN_DUE, NULL);
	finish_poll();
}

static void stop(void)
{
	source_queue.close(lab.source);
	settings_free(&lab.settings);
	shared_unref(lab.queue);
	free(lab.folder);
	memset(&lab, 0, sizeof(lab));
}

#define LISTS "cat " ANSWERS "listings/sge-poll.xml"

TEST(samples_share_the_queue_between_polls)
{
	start(0, LISTS);

	const struct queue *first = shared_ref(lab.queue);

	step(POLL_WHEN_DUE, NULL);
	assert_ptr_equal(lab.queue, first);
	assert_int_equal(first->status, QUEUE_OK);
	assert_int_equal(first->next_poll_ms, first->listed_ms + HOUR_MS);
	shared_unref(first);
	stop();
}

TEST(wishes_bring_a_poll_forward_but_not_below_the_floor)
{
	start(20 * MINUTE_MS, LISTS);
	step(POLL_NOW, NULL);
	assert_false(lab.queue->is_polling);
	assert_int_equal(lab.queue->next_poll_ms, lab.queue->listed_ms + 20 * MINUTE_MS);
	stop();

	start(0, LISTS);
	lab.ahead_ms = -MINUTE_MS;
	step(POLL_SOON, NULL);
	assert_in_range(lab.queue->next_poll_ms - lab.queue->listed_ms, 10 * SECOND_MS,
			HOUR_MS - 1);
	lab.ahead_ms = 2 * SECOND_MS;
	step(POLL_NOW, NULL);
	finish_poll();
	assert_int_equal(count_calls("-u"), 2);
	stop();
}

TEST(the_interval_grows_with_slow_polls_and_with_failures)
{
	start(0, "sleep 0.1; " LISTS);
	lab.settings.queue.interval_ms = SECOND_MS;
	lab.ahead_ms = 2 * HOUR_MS;
	step(POLL_WHEN_DUE, NULL);
	finish_poll();
	assert_int_equal(lab.queue->interval_ms, 10 * lab.queue->took_ms);

	install_qstat("exit 1");
	lab.settings.queue.interval_ms = HOUR_MS;
	for (int failures = 1; failures <= 4; failures++) {
		lab.ahead_ms = DAY_MS;
		step(POLL_WHEN_DUE, NULL);
		finish_poll();
		assert_int_equal(lab.queue->status, QUEUE_STALE);
		assert_int_equal(lab.queue->listing->job_count, 8);
		assert_int_equal(lab.queue->interval_ms, HOUR_MS << MIN(failures, 3));
	}
	assert_int_equal(count_calls("-u"), 6);
	stop();
}

TEST(the_time_out_grows_after_a_poll_that_timed_out)
{
	start(0, LISTS);
	lab.settings.queue.timeout_ms = 50;

	/* The first has the old time-out, and all the others hang. */
	for (int polls = 0; polls < 6; polls++) {
		lab.ahead_ms = DAY_MS;
		step(POLL_WHEN_DUE, NULL);
		finish_poll();
		install_qstat("exec sleep 600");
	}
	assert_non_null(strstr(lab.queue->error, "timed out"));
	assert_true(lab.queue->took_ms >= 8 * lab.settings.queue.timeout_ms);
	stop();
}

TEST(a_reason_is_asked_for_once)
{
	start(0, "[ $1 = -j ] && exec cat " ANSWERS "answers/sge-j.txt; " LISTS);
	while (!queue_detail(lab.queue, "4.3-10:1") && poll(NULL, 0, 2) == 0)
		step(POLL_WHEN_DUE, "4.3-10:1");
	assert_string_equal(queue_detail(lab.queue, "4.3-10:1")->reason,
			    "cannot run in PE \"smp\" because it only offers 0 slots");
	lab.ahead_ms = MINUTE_MS;
	step(POLL_WHEN_DUE, "4.3-10:1");
	assert_int_equal(count_calls("-j 4"), 1);
	stop();
}

TEST(a_jobs_own_reason_comes_before_those_of_a_thousand_hosts)
{
	start(0,
	      "[ $1 = -j ] || exec " LISTS "\n"
	      "echo 'error reason    1:   12/25/2026 15:40:15 [1003:1660]: error: cannot chdir'\n"
	      "echo 'scheduling info:  queue instance \"a@n0\" dropped because it is disabled'\n"
	      "seq -f '   queue instance \"a@n%g\" dropped because it is full' 1000\n"
	      "echo '   cannot run in PE \"smp\"'");
	while (!queue_detail(lab.queue, "6") && poll(NULL, 0, 2) == 0)
		step(POLL_WHEN_DUE, "6");
	assert_string_equal(queue_detail(lab.queue, "6")->reason,
			    "error: cannot chdir\ncannot run in PE \"smp\"\n"
			    "1000 queue instances are full\n1 queue instance is disabled");
	stop();
}

TEST(a_question_that_hangs_holds_up_other_questions_but_no_poll)
{
	start(0, "[ $1 = -j ] && exec sleep 600; " LISTS);
	while (count_calls("-j") == 0 && poll(NULL, 0, 2) == 0)
		step(POLL_WHEN_DUE, "6");
	lab.ahead_ms = 2 * HOUR_MS;
	step(POLL_WHEN_DUE, "5");
	step(POLL_WHEN_DUE, "7");
	finish_poll();
	assert_int_equal(count_calls("-u"), 2);
	assert_int_equal(count_calls("-j"), 1);
	stop();
}

RUN_TESTS(cmocka_unit_test(samples_share_the_queue_between_polls),
	  cmocka_unit_test(wishes_bring_a_poll_forward_but_not_below_the_floor),
	  cmocka_unit_test(the_interval_grows_with_slow_polls_and_with_failures),
	  cmocka_unit_test(the_time_out_grows_after_a_poll_that_timed_out),
	  cmocka_unit_test(a_reason_is_asked_for_once),
	  cmocka_unit_test(a_jobs_own_reason_comes_before_those_of_a_thousand_hosts),
	  cmocka_unit_test(a_question_that_hangs_holds_up_other_questions_but_no_poll))
