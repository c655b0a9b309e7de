/* Rows whose cells are parted by a character that the user chose, and that nothing escapes. */
#include "core/queue/forms/columns.h"

size_t count_delimiters(const struct header *header, struct span line)
{
	size_t count = 0;

	for (size_t i = 0; i < line.len; i++)
		count += line.data[i] == header->delimiter;
	return count;
}

struct span header_unquote(const struct header *header, struct span cell)
{
	cell = span_trim(cell);
	if (header->is_quoted && cell.len > 1 && span_starts(cell, "\"") && span_ends(cell, "\""))
		return span_head(span_skip(cell, 1), cell.len - 2);
	return cell;
}

/* A delimiter within "n[1,3]", "(a, b)" or quotes is part of the cell, if one is to spare. */
static struct span take_cell(const struct header *header, struct span *line, size_t *spare)
{
	struct span cell = { line->data, 0 };
	int depth = 0;

	if (!*spare) {
		span_next_field(line, header->delimiter, &cell);
		return cell;
	}
	for (; cell.len < line->len; cell.len++) {
		char c = cell.data[cell.len];

		if (c == header->delimiter && (depth <= 0 || !*spare))
			break;
		*spare -= c == header->delimiter;
		if (header->is_quoted)
			depth ^= c == '"';
		else
			depth += (c == '(' || c == '[') - (c == ')' || c == ']');
	}
	*line = span_skip(*line, cell.len + 1);
	return cell;
}

/* The name gets the spare delimiters that no later cell has a claim to. */
static struct span take_name(const struct header *header, struct span *line, size_t *spare)
{
	bool is_last = header->columns[header->count - 1].heading->field == FIELD_NAME;
	struct span name = take_cell(header, line, spare), more;
	size_t own = *spare;

	for (struct span rest = *line; own && rest.len && !is_last;)
		take_cell(header, &rest, &own);
	for (*spare -= own; own; own--)
		name.len += 1 + (span_next_field(line, header->delimiter, &more) ? more.len : 0);
	return name;
}

bool fit_delimited(const struct header *header, struct span line, struct table_row *row)
{
	size_t count = count_delimiters(header, line) + 1;

	if (count < header->count)
		return false;
	for (size_t at = 0, spare = count - header->count; at < header->count; at++)
		row->cells[at] =
			header_unquote(header, header->columns[at].heading->field == FIELD_NAME ?
						       take_name(header, &line, &spare) :
						       take_cell(header, &line, &spare));
	row->cost = 0;
	return is_job_id(row->cells[header->id_at]);
}
