/*
 * A row that lost only the end of its last cell still fits its header. But a whole row may lack
 * its line break too, so these signs are ones that whole cells hardly ever show.
 */
#include <ctype.h>
#include <string.h>

#include "core/queue/forms/columns.h"
#include "core/queue/values.h"

/* "(Priori", "n[01-", "all.q@". */
static bool is_left_open(struct span cell)
{
	int depth = 0;

	for (size_t i = 0; i < cell.len; i++)
		depth += (cell.data[i] == '(' || cell.data[i] == '[') -
			 (cell.data[i] == ')' || cell.data[i] == ']');
	return depth > 0 || (strchr(",:-+@", cell.data[cell.len - 1]) && cell.data[0] != '-');
}

/* "42", "42:0", "42:01:4". Hundreds of hours are cut by qstat itself. */
static bool is_part_of_time(struct span cell)
{
	if (!starts_with_digit(cell))
		return false;
	return cell.len <= 2 || (cell.data[cell.len - 2] == ':' && memchr(cell.data, ':', 3));
}

/* "bat" of "batch" and "n0" of "n01" are; "gpu" of "gpu_long" and "n1" of "n10" are whole names. */
static bool is_part_of_name(struct span cell, const char *name)
{
	size_t start = cell.len, end = cell.len; /* of the digits around the cut */

	if (strlen(name) <= cell.len || memcmp(name, cell.data, cell.len) != 0)
		return false;
	while (start && isdigit((unsigned char)name[start - 1]))
		start--;
	while (isdigit((unsigned char)name[end]))
		end++;
	return (end == start && isalpha((unsigned char)name[end])) ||
	       (end > cell.len && name[start] == '0');
}

static bool is_part_of_place(struct span cell, enum field field, const struct job *jobs,
			     size_t count)
{
	const char *nearest = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *name = field == FIELD_QUEUE ? jobs[i].queue : jobs[i].hosts;

		if (name && span_is(cell, name))
			return false;
		nearest = name ? name : nearest;
	}
	return nearest && is_part_of_name(cell, nearest);
}

bool last_cell_is_cut(const struct header *header, const struct table_row *row,
		      const struct job *above, size_t above_count)
{
	enum field field = header->columns[row->last_at].heading->field;
	struct span cell = row->cells[row->last_at];

	switch (field) {
	case FIELD_QUEUE:
	case FIELD_HOSTS:
	case FIELD_HOSTS_OR_REASON:
		return is_left_open(cell) || is_part_of_place(cell, field, above, above_count);
	case FIELD_ELAPSED:
	case FIELD_LEFT:
	case FIELD_LIMIT:
		return is_left_open(cell) || is_part_of_time(cell);
	case FIELD_INDICES:
		return is_left_open(cell);
	default:
		return false;
	}
}
