/* Which commands on this machine may list jobs. */
#include <string.h>

#include "core/queue/poll.h"
#include "jobtop/child.h"

struct candidate {
	const char *program;
	bool is_last_resort;
	size_t path_rank; /* of its folder */
	bool is_configured;
	size_t order;
};

static size_t path_rank(const char *program)
{
	char *path = child_find(program);
	struct span folders = span_of(getenv("PATH")), folder, rest;
	size_t rank = path ? 0 : SIZE_MAX;

	while (path && span_next_field(&folders, ':', &folder)) {
		rest = span_skip(span_of(path), folder.len + 1);
		if (span_equal(span_head(span_of(path), folder.len), folder) &&
		    span_is(rest, program))
			break;
		rank++;
	}
	free(path);
	return rank;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->is_last_resort != b->is_last_resort)
		return COMPARE(a->is_last_resort, b->is_last_resort);
	if (a->path_rank != b->path_rank)
		return COMPARE(a->path_rank, b->path_rank);
	if (a->is_configured != b->is_configured)
		return COMPARE(b->is_configured, a->is_configured);
	return COMPARE(a->order, b->order);
}

/* Clients of several schedulers are often installed together. The user's PATH says which counts. */
static void search_path(struct site *site)
{
	LIST_OF(struct candidate) found = { 0 };
	bool is_any_here = false;

	for (size_t i = 0; schedulers[i]; i++) {
		const char *program = schedulers[i]->list[0], *home = schedulers[i]->home_variable;

		/* showq lists the jobs of another scheduler, whose own command tells more. */
		list_push(&found,
			  (struct candidate){ program, schedulers[i] == &scheduler_moab,
					      path_rank(program), home && getenv(home), i });
		is_any_here |= found.items[i].path_rank != SIZE_MAX;
	}
	list_sort(&found, compare_candidates);
	for (size_t i = 0; i < found.count; i++) {
		const struct candidate *each = &found.items[i];
		/* A wrapper may run them where we cannot see. */
		bool is_usable =
			is_any_here ? each->path_rank != SIZE_MAX : site->wrapper.count > 0;

		if (!is_usable || strings_has(&site->programs, each->program))
			continue;
		strings_add(&site->programs, each->program);
		/* If that one fails, its master is down: another's queue would be the wrong answer.
		 */
		if (each->is_configured)
			break;
	}
	list_free(&found);
}

static void copy_strings(struct strings *copy, const struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		strings_add(copy, strings->items[i]);
}

void site_init(struct site *site, const struct queue_settings *settings)
{
	*site = (struct site){
		.scheduler = scheduler_named(settings->scheduler),
		.timeout_ms = settings->timeout_ms,
	};
	site->choice = site->scheduler ? site->scheduler->name : "auto";
	copy_strings(&site->wrapper, &settings->wrapper);
}

void site_find_programs(struct site *site)
{
	if (site->scheduler)
		strings_add(&site->programs, site->scheduler->list[0]);
	else
		search_path(site);
}

void site_copy(struct site *copy, const struct site *site)
{
	*copy = (struct site){
		.choice = site->choice,
		.scheduler = site->scheduler,
		.has_answered = site->has_answered,
		.timeout_ms = site->timeout_ms,
	};
	copy_strings(&copy->programs, &site->programs);
	copy_strings(&copy->wrapper, &site->wrapper);
}

void site_free(struct site *site)
{
	strings_free(&site->programs);
	strings_free(&site->wrapper);
}
