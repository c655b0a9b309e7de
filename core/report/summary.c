#include "summary.h"

#include <inttypes.h>

#include "wording.h"

static void add_facts(struct summary *summary, const struct report *report, const char *side)
{
	list_push(&summary->facts,
		  xasprintf("%s%s: %" PRId64 " sample%s over %s, one every %g s", side,
			    report->name, report->samples, plural(report->samples),
			    seconds_words((double)report->duration_ms / 1000).text,
			    (double)report->interval_ms / 1000));
	if (*side) {
		char *heading = report_title(report, NULL);

		list_push(&summary->facts, xasprintf("%s%s", side, heading));
		free(heading);
	}
}

static void add_warnings(struct summary *summary, const struct report *report, const char *side)
{
	if (report->damage)
		list_push(&summary->warnings, xasprintf("%s%s", side, report->damage));
	if (report->gaps)
		list_push(&summary->warnings,
			  xasprintf("%s%" PRId64 " gap%s, %s in all, left out of totals and means",
				    side, report->gaps, plural(report->gaps),
				    seconds_words((double)report->gap_ms / 1000).text));
	if (report->user)
		list_push(&summary->warnings,
			  xasprintf(report->groups.table || report->processes.table ?
					    "%sonly what belongs to %s is shown" :
					    "%snothing of %s's was recorded",
				    side, report->user));
	if (report->missing_pins)
		list_push(&summary->warnings, xasprintf("%s%s", side, report->missing_pins));
	if (report->has_more_findings)
		list_push(&summary->warnings,
			  xasprintf("%sonly the first %d findings are listed", side, HELD_LIMIT));
}

static void add_accounts(struct summary *summary, const struct report *report, const char *side)
{
	for (size_t i = 0; i < report->findings.count; i++) {
		const struct held *held = &report->findings.items[i];
		struct buffer when = { 0 };

		buffer_printf(&when, "%s%s to %s", side,
			      moment_words(report, held->since_wall_ms).text,
			      held->until_wall_ms == report->end_wall_ms ?
				      "the end" :
				      moment_words(report, held->until_wall_ms).text);
		if (held->times > 1)
			buffer_printf(&when, ", %" PRId64 " times", held->times);
		list_push(&summary->accounts, (struct account){ &held->finding, when.data });
	}
}

static void add_recording(struct summary *summary, const struct report *report, const char *side)
{
	add_facts(summary, report, side);
	add_warnings(summary, report, side);
	add_accounts(summary, report, side);
}

struct summary summary_of(const struct report *a, const struct report *b)
{
	struct summary summary = { .title = report_title(a, b) };

	if (b) {
		add_recording(&summary, a, "A: ");
		add_recording(&summary, b, "B: ");
		summary_add_differences(&summary, a, b);
	} else {
		add_recording(&summary, a, "");
		summary_add_tables(&summary, a);
	}
	return summary;
}

void summary_free(struct summary *summary)
{
	for (size_t i = 0; i < summary->accounts.count; i++)
		free(summary->accounts.items[i].when);
	for (size_t i = 0; i < summary->tables.count; i++) {
		free(summary->tables.items[i].note);
		strings_free(&summary->tables.items[i].cells);
	}
	list_free(&summary->accounts);
	list_free(&summary->tables);
	strings_free(&summary->facts);
	strings_free(&summary->warnings);
	free(summary->title);
}
