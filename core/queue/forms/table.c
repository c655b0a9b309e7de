/* A header and a row for each job: what every scheduler prints by default. */
#include "core/queue/forms/table.h"

#include <string.h>

enum {
	TAB_WIDTH = 8,
	LAST_LINE_TO_GUESS = 100, /* guessing is slow, and a long file may be no listing */
};

static void *open_table(struct parser *parser, struct span line)
{
	struct table_reader table = { .parser = parser };

	for (const struct dialect *const *each = dialects; *each; each++)
		if ((*each)->opens_table && (*each)->opens_table(span_trim(line)))
			parser->dialect = *each;
	if (!parser->dialect) {
		if (!header_read(line, NULL, &table.header)) {
			if (parser->line_number > LAST_LINE_TO_GUESS ||
			    !header_guess(line, NULL, &table.header))
				return NULL;
			parser->doubt =
				"the listing has no header, so it may be only part of the queue";
		}
		parser->dialect = table.header.dialect;
	}
	table.margin = indent_bytes(line);
	return memcpy(xmalloc(sizeof(table)), &table, sizeof(table));
}

/* For what `qstat | grep` leaves, and for qstat -f, whose only header is that of the queues. */
static bool assume_header(struct table_reader *table, struct span line)
{
	if (table->has_own_header || !header_guess(line, table->parser->dialect, &table->header))
		return false;
	for (size_t at = 0; at < table->header.count; at++) {
		table->header.columns[at].start += table->margin;
		table->header.columns[at].end += table->margin;
	}
	return true;
}

void row_add(struct table_reader *table, struct span line, const struct table_row *row)
{
	const struct header *header = &table->header;

	table->row_count++;
	table->row_indent = indent_bytes(line);
	table->row_len = line.len;
	table->row_last_at = row->last_at;
	table->is_interrupted = false;
	entry_begin(table->parser);
	for (size_t at = 0; at <= row->last_at; at++)
		entry_set(table->parser, header->columns[at].heading->field, row->cells[at]);
}

static bool read_header(struct table_reader *table, const struct header *header, struct span line,
			struct error *err)
{
	struct parser *parser = table->parser;

	entry_end(parser);
	if (header->dialect != parser->dialect && parser->jobs.count)
		return error_set(err, "line %zu begins a listing of another scheduler",
				 parser->line_number);
	if (parser->jobs.count && !parser->section.len)
		parser->doubt = "there is more than one listing, so a job may be counted twice";
	parser->dialect = header->dialect;
	table->header = *header;
	table->margin = indent_bytes(line);
	table->has_own_header = table->ends_in_header = true;
	table->is_interrupted = table->is_wrapped = false;
	wrapped_hold(table, HELD_HEADER, line);
	return true;
}

static bool read_other_line(struct table_reader *table, struct span line, struct error *err)
{
	struct parser *parser = table->parser;
	struct span unindented = span_skip(line, MIN(table->margin, indent_bytes(line)));
	struct header header;

	/* A line break or a delimiter in one job's text must not blind everyone. */
	if (table->header.delimiter && parser_is_live(parser) && parser->line_is_ended)
		return true;
	if (wrapped_rejoin(table, line))
		return true;
	if (!wrapped_release(table, err))
		return false;
	if (parser->dialect->read_aside && parser->dialect->read_aside(parser, unindented))
		return true;
	if (header_read(line, NULL, &header))
		return read_header(table, &header, line, err);
	if (!row_is_broken(table, line)) {
		table->is_interrupted = !table->ends_in_header && table->row_count;
		entry_end(parser);
		return true;
	}
	if (!table->is_wrapped)
		return row_complain(parser, line, parser->line_number, err);
	wrapped_hold(table, HELD_PART_OF_ROW, line);
	return true;
}

static struct span without_tabs(struct table_reader *table, struct span line)
{
	struct buffer *spaced = &table->spaced_line;

	if (table->header.delimiter || !memchr(line.data, '\t', line.len))
		return line;
	buffer_clear(spaced);
	for (struct span before; span_cut(line, "\t", &before, &line);)
		buffer_printf(spaced, "%.*s%*s", SPAN_ARGS(before),
			      (int)(TAB_WIDTH - (spaced->len + before.len) % TAB_WIDTH), "");
	buffer_append(spaced, line.data, line.len);
	return buffer_span(spaced);
}

static bool read_table(void *state, struct span line, struct error *err)
{
	struct table_reader *table = state;
	struct parser *parser = table->parser;
	struct table_row row;

	if (!span_trim(line).len) {
		/* Right-aligned ids leave nothing else of a row that is cut at its start. */
		return parser->line_is_ended || !line.len || !table->row_indent ||
		       row_complain(parser, line, parser->line_number, err);
	}
	line = without_tabs(table, line);
	table->ends_in_header = table->ends_in_header && is_ruler(line);
	if (!row_fit(table, line, &row) &&
	    !(assume_header(table, line) && row_fit(table, line, &row)))
		return read_other_line(table, line, err);
	if (!wrapped_release(table, err))
		return false;
	row_add(table, line, &row);
	if (table->is_wrapped)
		wrapped_hold(table, HELD_ROW, line);
	return true;
}

static bool finish_table(void *state, struct error *err)
{
	struct table_reader *table = state;
	struct parser *parser = table->parser;

	if (!wrapped_release(table, err))
		return false;
	if (table->ends_in_header && parser->dialect->omits_empty_table)
		parser->doubt = "no job follows the header, so the listing may be cut short";
	if (!table->ends_in_header || parser->line_is_ended)
		return true;
	/* Only this heading is sure to be the last, and to have no ruler below it. */
	return span_ends(span_trim(buffer_span(&table->held_text)), "(REASON)") ||
	       parser_cut_short(parser, "it ends in the header", err);
}

static void close_table(void *state)
{
	struct table_reader *table = state;

	buffer_free(&table->spaced_line);
	buffer_free(&table->held_text);
	free(table);
}

const struct form form_table = { open_table, read_table, finish_table, close_table };
