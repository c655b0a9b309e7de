/* Mail programs wrap long lines at blanks. If the header was wrapped, the rows are rejoined too. */
#include "core/queue/forms/table.h"

enum { LONGEST_WRAPPED_BYTES = 1024 };

void wrapped_hold(struct table_reader *table, enum held held, struct span line)
{
	table->held = held;
	table->held_line = table->parser->line_number;
	buffer_clear(&table->held_text);
	buffer_append(&table->held_text, line.data, line.len);
}

bool wrapped_release(struct table_reader *table, struct error *err)
{
	bool is_whole = table->held != HELD_PART_OF_ROW;

	table->held = HELD_NOTHING;
	return is_whole ||
	       row_complain(table->parser, buffer_span(&table->held_text), table->held_line, err);
}

static bool rejoin_header(struct table_reader *table, struct span joined)
{
	struct header header;

	if (!header_read(joined, table->header.dialect, &header) ||
	    header.known_count <= table->header.known_count)
		return false;
	table->header = header;
	table->is_wrapped = table->ends_in_header = true;
	return true;
}

/* Part of a row takes any line; a whole one only what fills a further column. */
static bool rejoin_row(struct table_reader *table, struct span joined)
{
	bool was_whole = table->held == HELD_ROW;
	struct table_row row;

	if (!row_fit(table, joined, &row) || header_cell(&table->header, &row, FIELD_REMARK).len)
		return !was_whole;
	if (was_whole && row.last_at <= table->row_last_at)
		return false;
	table->parser->has_entry &= !was_whole;
	row_add(table, joined, &row);
	table->held = HELD_ROW;
	return true;
}

bool wrapped_rejoin(struct table_reader *table, struct span line)
{
	struct buffer *text = &table->held_text;
	bool is_header = table->held == HELD_HEADER;

	if (table->held == HELD_NOTHING || text->len > LONGEST_WRAPPED_BYTES)
		return false;
	/* The rest of a row may begin with a figure too. */
	if (is_header ? starts_with_id(line) : is_near_job(line, buffer_span(text), 3))
		return false;

	size_t len = text->len;

	buffer_printf(text, " %.*s", SPAN_ARGS(span_trim(line)));
	if (is_header ? rejoin_header(table, buffer_span(text)) :
			rejoin_row(table, buffer_span(text)))
		return true;
	text->len = len;
	return false;
}
