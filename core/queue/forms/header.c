#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "core/queue/forms/columns.h"
#include "core/queue/values.h"

enum { LONGEST_HEADER_BYTES = 4096, SHORTEST_CUT_HEADING = 3 };

static const struct heading unknown = { "", FIELD_IGNORED, SHAPE_TEXT, .may_be_blank = true };
static const struct heading remark = { "", FIELD_REMARK, SHAPE_TEXT, .may_be_blank = true };

/* How much of `text` is the heading, whose words may stand any distance apart; or 0. */
static size_t match_length(struct span text, const char *heading, char delimiter)
{
	struct span rest = text, name = span_of(heading), wanted, word;

	if (!text.len || tolower((unsigned char)text.data[0]) != tolower((unsigned char)*heading))
		return 0;
	while (span_next_word(&name, &wanted))
		if (!span_next_word(&rest, &word) || word.len != wanted.len ||
		    strncasecmp(word.data, wanted.data, word.len) != 0)
			return 0;
	return delimiter && span_trim(rest).len ? 0 : text.len - rest.len;
}

static bool has_field(const struct header *header, enum field field)
{
	for (size_t i = 0; i < header->count; i++)
		if (header->columns[i].heading->field == field)
			return true;
	return false;
}

static bool is_free(const struct header *header, const struct heading *heading)
{
	return heading->field == FIELD_IGNORED || !has_field(header, heading->field);
}

/* Takes the first heading off `text`, if the dialect knows it. */
static const struct heading *take_heading(const struct header *header, struct span *text)
{
	for (const struct heading *each = header->dialect->headings; each->name; each++) {
		size_t len = match_length(*text, each->name, header->delimiter);

		if (len && is_free(header, each)) {
			*text = span_skip(*text, len);
			return each;
		}
	}
	return NULL;
}

/* A narrow column cuts its own heading: squeue -l has TIME_LIMI. */
static const struct heading *take_other_heading(const struct header *header, struct span *text)
{
	struct span word;

	if (!span_next_word(text, &word) || word.len < SHORTEST_CUT_HEADING)
		return &unknown;
	for (const struct heading *each = header->dialect->headings; each->name; each++)
		if (each->shape != SHAPE_ID && strncasecmp(each->name, word.data, word.len) == 0 &&
		    is_free(header, each))
			return each;
	return &unknown;
}

static void note_layout(struct header *header)
{
	size_t wide_gaps = 0;

	for (size_t at = 1; at < header->count; at++)
		wide_gaps += header->columns[at].start > header->columns[at - 1].end + 1;
	header->is_aligned = wide_gaps > 0;
	header->cells_may_touch = header->dialect->cells_may_touch && header->is_aligned &&
				  wide_gaps == header->count - 1;
}

/*
 * Returns how well the dialect knows the line as a header, or 0. Capitals decide between dialects
 * that know as many headings.
 */
static size_t read_as(struct span line, struct header *header)
{
	struct span rest = line, cell;
	size_t spelled_alike = 0, unknown_count = 0;

	header->count = header->known_count = 0;
	while (span_trim(rest).len && header->count < MOST_COLUMNS - 1) {
		struct span *text = header->delimiter ? &cell : &rest;
		struct table_column column;

		if (header->delimiter && span_next_field(&rest, header->delimiter, &cell))
			cell = header_unquote(header, cell);
		*text = span_trim_start(*text);
		column.start = (size_t)(text->data - line.data);
		column.heading = take_heading(header, text);
		if (column.heading) {
			header->known_count++;
			spelled_alike +=
				span_starts(span_skip(line, column.start), column.heading->name);
		} else {
			column.heading = take_other_heading(header, text);
		}
		column.end = line.len - rest.len;
		unknown_count += column.heading == &unknown;
		if (column.heading->field == FIELD_ID)
			header->id_at = header->count;
		header->columns[header->count++] = column;
	}

	size_t known = header->known_count;

	/* A prompt or a sentence may name a heading or two. */
	if (!has_field(header, FIELD_ID) || known < (has_field(header, FIELD_STATE) ? 2 : 3) ||
	    (unknown_count * 2 >= header->count && known < 5))
		return 0;
	note_layout(header);
	/* What follows a closing delimiter is a column too. */
	if (!header->delimiter || span_ends(span_trim(line), (char[]){ header->delimiter, '\0' }))
		header->columns[header->count++] =
			(struct table_column){ &remark, SIZE_MAX / 2, SIZE_MAX / 2 };
	return known * MOST_COLUMNS + spelled_alike;
}

/* The first character that is in no heading. */
static char delimiter_of(struct span line)
{
	for (size_t i = 0; i < line.len; i++) {
		unsigned char c = (unsigned char)line.data[i];

		if ((ispunct(c) || iscntrl(c)) && !strchr("_-/()%.'\"`\t", c))
			return (char)c;
	}
	return span_contains(line, "\t") && !span_contains(line, " ") ? '\t' : '\0';
}

/* Every heading of an id does, and few other lines. */
static bool mentions_job(struct span line)
{
	for (size_t i = 0; i < line.len; i++)
		if (tolower((unsigned char)line.data[i]) == 'j' &&
		    starts_nocase(span_skip(line, i), "job"))
			return true;
	return false;
}

static size_t read_best(struct span line, const struct dialect *dialect, char delimiter,
			size_t best_score, struct header *best)
{
	struct header candidate = { .delimiter = delimiter,
				    .is_quoted = span_contains(line, "\"") };

	for (const struct dialect *const *each = dialects; *each; each++) {
		candidate.dialect = *each;

		size_t score = !dialect || dialect == *each ? read_as(line, &candidate) : 0;

		if (score > best_score) {
			best_score = score;
			*best = candidate;
		}
	}
	return best_score;
}

bool header_read(struct span line, const struct dialect *dialect, struct header *header)
{
	if (line.len > LONGEST_HEADER_BYTES || !mentions_job(line))
		return false;

	char delimiter = delimiter_of(span_trim(line));
	size_t score = delimiter ? read_best(line, dialect, delimiter, 0, header) : 0;

	return read_best(line, dialect, '\0', score, header) > 0;
}

static bool is_usual_row(const struct header *header, struct span line, struct table_row *row)
{
	return header_fit(header, line, row) && row->state != JOB_UNKNOWN &&
	       !header_cell(header, row, FIELD_REMARK).len &&
	       !is_known(read_count(header_cell(header, row, FIELD_USER)));
}

bool header_guess(struct span line, const struct dialect *dialect, struct header *header)
{
	int least_cost = INT_MAX;
	struct table_row row;
	struct header guess;

	if (!starts_with_id(line))
		return false;
	for (const struct dialect *const *each = dialects; *each && least_cost == INT_MAX; each++) {
		for (const char *const *usual = (*each)->usual_headers; usual && *usual; usual++) {
			if ((!dialect || dialect == *each) &&
			    header_read(span_of(*usual), *each, &guess) &&
			    is_usual_row(&guess, line, &row) && row.cost < least_cost) {
				least_cost = row.cost;
				*header = guess;
			}
		}
	}
	return least_cost < INT_MAX;
}
