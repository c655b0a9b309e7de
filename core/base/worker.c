#include "jobtop/worker.h"

#include <pthread.h>
#include <signal.h>

#include "jobtop/alloc.h"
#include "jobtop/clock.h"

struct task_line {
	struct task *first, *last;
};

struct worker {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct task_line waiting, finished;
	pthread_t thread;
	bool has_thread, is_running, is_freed, is_abandoned;
	int64_t running_since_ms;
};

static void line_push(struct task_line *line, struct task *task)
{
	task->next = NULL;
	if (line->first)
		line->last->next = task;
	else
		line->first = task;
	line->last = task;
}

static struct task *line_pop(struct task_line *line)
{
	struct task *task = line->first;

	if (task)
		line->first = task->next;
	return task;
}

static void line_discard(struct task_line *line)
{
	for (struct task *task; (task = line_pop(line));)
		task->discard(task);
}

static void destroy(struct worker *worker)
{
	line_discard(&worker->finished);
	pthread_cond_destroy(&worker->changed);
	pthread_mutex_destroy(&worker->lock);
	free(worker);
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	pthread_mutex_lock(&worker->lock);
	while (!worker->is_freed) {
		struct task *task = line_pop(&worker->waiting);

		if (!task) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		worker->is_running = true;
		worker->running_since_ms = clock_monotonic_ms();
		pthread_mutex_unlock(&worker->lock);
		task->run(task);
		pthread_mutex_lock(&worker->lock);
		worker->is_running = false;
		line_push(&worker->finished, task);
		if (!worker->waiting.first)
			pthread_cond_broadcast(&worker->changed);
	}

	bool is_abandoned = worker->is_abandoned;

	pthread_mutex_unlock(&worker->lock);
	if (is_abandoned)
		destroy(worker);
	return NULL;
}

/* At the limit on processes this fails, and tasks wait until a later try succeeds. */
static void start_thread(struct worker *worker)
{
	sigset_t all, before;

	if (worker->has_thread || !worker->waiting.first)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	worker->has_thread = pthread_create(&worker->thread, NULL, work, worker) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct worker *worker_new(void)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	pthread_condattr_t attributes;

	pthread_mutex_init(&worker->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&worker->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	return worker;
}

void worker_free(struct worker *worker)
{
	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);

	bool is_stuck = worker->is_abandoned = worker->is_running;
	pthread_t thread = worker->thread;

	line_discard(&worker->waiting);
	line_discard(&worker->finished);
	worker->is_freed = true;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	if (is_stuck) {
		pthread_detach(thread);
		return;
	}
	if (worker->has_thread)
		pthread_join(thread, NULL);
	destroy(worker);
}

void worker_submit(struct worker *worker, struct task *task)
{
	pthread_mutex_lock(&worker->lock);
	line_push(&worker->waiting, task);
	start_thread(worker);
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

void worker_hand_over(struct worker *from, struct worker *to)
{
	pthread_mutex_lock(&from->lock);

	struct task_line line = from->waiting;

	from->waiting = (struct task_line){ 0 };
	pthread_mutex_unlock(&from->lock);
	for (struct task *task; (task = line_pop(&line));)
		worker_submit(to, task);
}

struct task *worker_collect(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	start_thread(worker);

	struct task *task = line_pop(&worker->finished);

	pthread_mutex_unlock(&worker->lock);
	return task;
}

bool worker_wait(struct worker *worker, int64_t timeout_ms)
{
	struct timespec deadline = clock_deadline(timeout_ms);
	int timed_out = 0;

	pthread_mutex_lock(&worker->lock);
	while (!timed_out && (worker->waiting.first || worker->is_running))
		timed_out = pthread_cond_timedwait(&worker->changed, &worker->lock, &deadline);
	pthread_mutex_unlock(&worker->lock);
	return !timed_out;
}

bool worker_has_tasks(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);

	bool has_tasks = worker->waiting.first || worker->is_running || worker->finished.first;

	pthread_mutex_unlock(&worker->lock);
	return has_tasks;
}

int64_t worker_busy_ms(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);

	int64_t busy_ms = worker->is_running ? clock_monotonic_ms() - worker->running_since_ms : 0;

	pthread_mutex_unlock(&worker->lock);
	return busy_ms;
}
