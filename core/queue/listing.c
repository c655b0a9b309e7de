/* What is worked out once from a listing's jobs: its totals, and an index by id. */
#include <string.h>

#include "core/queue/job_id.h"
#include "jobtop/queue.h"
#include "jobtop/shared.h"

#define uthash_fatal(message) alloc_failed()
#include <uthash.h>

struct index_entry {
	struct job_key key;
	const struct job *job;
};

struct listing_index {
	LIST_OF(struct index_entry) entries; /* by key, then as listed */
};

struct tally {
	struct named_totals named;
	UT_hash_handle hh;
};

static void add_product(int64_t *sum, int64_t a, int64_t b)
{
	int64_t product;

	if (!is_known(*sum) || !is_known(a) || __builtin_mul_overflow(a, b, &product) ||
	    __builtin_add_overflow(*sum, product, sum))
		*sum = UNKNOWN;
}

static void add_tasks(struct job_totals *totals, enum job_state state, int64_t tasks, int64_t cores)
{
	if (tasks == 0)
		return;
	add_product(&totals->jobs[state], 1, tasks);
	add_product(&totals->cores[state], cores, tasks);
}

void job_totals_add(struct job_totals *totals, const struct job *job)
{
	int64_t tasks = is_known(job->tasks) ? job->tasks : 1;
	int64_t pending = MIN(MAX(job->pending_tasks, 0), tasks);

	add_tasks(totals, JOB_PENDING, pending, job->cores);
	add_tasks(totals, job->state, tasks - pending, job->cores);
}

static void tally_add(struct tally **tallies, const char *name, const struct job *job)
{
	struct tally *tally;

	if (!name)
		return;
	HASH_FIND_STR(*tallies, name, tally);
	if (!tally) {
		tally = xcalloc(1, sizeof(*tally));
		tally->named.name = name;
		HASH_ADD_KEYPTR(hh, *tallies, name, strlen(name), tally);
	}
	job_totals_add(&tally->named.totals, job);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct named_totals *)a)->name,
		      ((const struct named_totals *)b)->name);
}

/* Frees the tallies. */
static const struct named_totals *sorted_totals(const struct listing *owner, struct tally *tallies,
						size_t *count)
{
	LIST_OF(struct named_totals) all = { 0 };
	struct tally *tally = tallies;

	HASH_CLEAR(hh, tallies);
	for (struct tally *next; tally; tally = next) {
		next = tally->hh.next;
		list_push(&all, tally->named);
		free(tally);
	}
	list_sort(&all, compare_names);
	*count = all.count;
	return shared_adopt(owner, all.items);
}

static int compare_entries(const void *left, const void *right)
{
	const struct index_entry *a = left, *b = right;
	int order = job_key_compare(a->key, b->key);

	return order ? order : COMPARE(a->job, b->job);
}

static const struct listing_index *build_index(const struct listing *listing)
{
	struct listing_index *index = shared_alloc(listing, sizeof(*index));

	for (size_t i = 0; i < listing->job_count; i++) {
		const struct job *job = &listing->jobs[i];

		list_push(&index->entries,
			  (struct index_entry){ job_key_of(span_of(job->id)), job });
		if (job->node_id)
			list_push(&index->entries,
				  (struct index_entry){ job_key_of(span_of(job->node_id)), job });
	}
	list_sort(&index->entries, compare_entries);
	shared_adopt(listing, index->entries.items);
	return index;
}

void listing_finish(struct listing *listing)
{
	struct tally *users = NULL, *queues = NULL;

	listing->totals = (struct job_totals){ 0 };
	for (size_t i = 0; i < listing->job_count; i++) {
		const struct job *job = &listing->jobs[i];

		job_totals_add(&listing->totals, job);
		tally_add(&users, job->user, job);
		tally_add(&queues, job->queue, job);
	}
	listing->users = sorted_totals(listing, users, &listing->user_count);
	listing->queues = sorted_totals(listing, queues, &listing->queue_count);
	listing->index = build_index(listing);
}

bool listing_has_repeats(const struct listing *listing)
{
	const struct index_entry *entries = listing->index->entries.items;

	for (size_t i = 1; i < listing->index->entries.count; i++)
		if (entries[i].job != entries[i - 1].job &&
		    strcmp(entries[i].job->id, entries[i - 1].job->id) == 0)
			return true;
	return false;
}

static size_t first_entry_from(const struct listing_index *index, struct job_key key)
{
	size_t low = 0, high = index->entries.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (job_key_compare(index->entries.items[middle].key, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Ranges of one array share a key, as do jobs of two servers: there the spelling decides. */
static const struct job *find_key(const struct listing_index *index, struct job_key key,
				  const char *id)
{
	const struct job *found = NULL;

	for (size_t i = first_entry_from(index, key); i < index->entries.count; i++) {
		const struct index_entry *entry = &index->entries.items[i];

		if (job_key_compare(entry->key, key) != 0)
			break;
		if (strcmp(entry->job->id, id) == 0)
			return entry->job;
		if (!found && is_known(key.number))
			found = entry->job;
	}
	return found;
}

const struct job *listing_find(const struct listing *listing, const char *id)
{
	if (!listing || !listing->index || !id)
		return NULL;

	const struct listing_index *index = listing->index;
	struct job_key key = job_key_of(span_of(id));
	const struct job *job = find_key(index, key, id);

	if (job || !is_known(key.number))
		return job;

	size_t first = first_entry_from(index, (struct job_key){ key.number, UNKNOWN });

	if (first == index->entries.count || index->entries.items[first].key.number != key.number)
		return NULL;
	job = index->entries.items[first].job;
	/*
	 * An array's number finds its first task, and a node calls a plain job its task 1. A task
	 * without a row is not its array's range: cancelling that would cancel the others.
	 */
	return !is_known(key.task) || !job->array_id ? job : NULL;
}

const struct job_detail *queue_detail(const struct queue *queue, const char *job_id)
{
	for (size_t i = 0; queue && job_id && i < queue->detail_count; i++)
		if (strcmp(queue->details[i].job_id, job_id) == 0)
			return &queue->details[i];
	return NULL;
}

const char *job_state_name(enum job_state state)
{
	static const char *const names[JOB_STATE_COUNT] = {
		[JOB_RUNNING] = "running",     [JOB_PENDING] = "pending", [JOB_HELD] = "held",
		[JOB_SUSPENDED] = "suspended", [JOB_EXITING] = "exiting", [JOB_DONE] = "done",
		[JOB_ERROR] = "error",	       [JOB_UNKNOWN] = "unknown",
	};

	return names[state];
}

const char *queue_status_name(enum queue_status status)
{
	static const char *const names[] = {
		[QUEUE_ABSENT] = "absent",
		[QUEUE_OK] = "ok",
		[QUEUE_STALE] = "stale",
		[QUEUE_FAILED] = "failed",
	};

	return names[status];
}
