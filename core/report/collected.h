/* What a report has collected, for its writers. Times count from its first sample. */
#ifndef JOBTOP_REPORT_COLLECTED_H
#define JOBTOP_REPORT_COLLECTED_H

#include "jobtop/findings.h"
#include "jobtop/report.h"
#include "subject.h"

enum { MARK_LIMIT = 12, HELD_LIMIT = 1000 };

/* An event, lettered on the figure by its place in the list. */
struct mark {
	int64_t time_ms, wall_ms;
	int rank; /* the lowest gives way first */
	enum severity severity;
	char *text;
};

/* One rule on one subject, however often it came and went. */
struct held {
	struct finding finding; /* a copy, as it last was at its worst */
	int64_t since_wall_ms;
	int64_t until_wall_ms; /* the last sample at which it held */
	int64_t times;
};

/* One from --log, which has no writer to count it. */
struct given_log {
	struct tally bytes;
	bool was_missing;
};

struct report {
	char *name, *damage;
	char *user; /* from --user */
	char *missing_pins; /* a sentence on --pid, or NULL */
	int64_t start_wall_ms, end_wall_ms, duration_ms;
	int64_t samples, interval_ms, cpus;
	int64_t gaps, gap_ms;
	struct trace coverage; /* known wherever there is no gap */

	struct subjects host, queue; /* one of each at most */
	struct subjects processes, groups;
	double gc_s, log_bytes, rss_bytes_max; /* of all processes; NAN if none told */
	LIST_OF(struct given_log) given_logs;

	LIST_OF(struct mark) marks; /* the most telling events, in order of time */
	int64_t event_count, last_event_serial;
	LIST_OF(struct held) findings; /* once finished, worst first */
	bool has_more_findings;
};

void tallies_update(struct report *report, const struct model *model);

void marks_update(struct report *report, const struct model *model);
void marks_free(struct report *report);

void held_update(struct report *report, const struct model *model);
void held_finish(struct report *report);
void held_free(struct report *report);

#endif
