#include "jobtop/worker.h"

#include <semaphore.h>

#include "jobtop/clock.h"
#include "tests/support/unit.h"

static sem_t release;

static void wait_for_release(struct task *task)
{
	(void)task;
	sem_wait(&release);
}

TEST(a_wait_lasts_until_its_deadline_or_the_end_of_the_work)
{
	struct task task = { wait_for_release };
	struct worker *worker = worker_new();
	int64_t start_ms = clock_monotonic_ms();

	sem_init(&release, 0, 0);
	worker_submit(worker, &task);
	assert_false(worker_wait(worker, 0));
	assert_false(worker_wait(worker, 30));
	assert_true(clock_monotonic_ms() - start_ms >= 30);
	sem_post(&release);
	assert_true(worker_wait(worker, HOUR_MS));
	assert_ptr_equal(worker_collect(worker), &task);
	worker_free(worker);
}

RUN_TESTS(cmocka_unit_test(a_wait_lasts_until_its_deadline_or_the_end_of_the_work))
