/* A radix sort: qsort's comparisons alone would make a key slow on a queue of 100,000 jobs. */
#include "tui/tables/table.h"

#include <ctype.h>
#include <string.h>

enum { FEW_ENTRIES = 48, KEY_BYTES = 8, COMPARED_TEXT_BYTES = 64 };

#define NO_VALUE UINT64_MAX

struct entry {
	uint64_t key;
	struct row row;
};

struct sorter {
	const struct model *model;
	const struct column *column;
	bool is_text, ascends;
	struct entry *spare;
};

static bool sorts_as_text(const struct column *column)
{
	return column->unit == UNIT_TEXT && !column->is_ranked;
}

bool order_ascends(struct order order)
{
	return (sorts_as_text(order.column) || order.column->ascends) != order.is_inverted;
}

/* The bits of a double, changed so that they order as the number does. */
static uint64_t number_key(double number)
{
	const uint64_t sign = UINT64_C(1) << 63;
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	return bits & sign ? ~bits : bits | sign;
}

static uint64_t text_key(struct span text, size_t offset)
{
	uint64_t key = 0;

	for (size_t i = offset; i < offset + KEY_BYTES; i++)
		key = key << 8 |
		      (i < text.len ? (uint64_t)tolower((unsigned char)text.data[i]) : 0);
	return key;
}

static uint64_t key_of(const struct sorter *sorter, const struct row *row, size_t offset,
		       size_t *longest)
{
	struct value value = sorter->column->get(sorter->model, row);
	uint64_t key;

	if (!value.applies || (sorter->is_text ? !value.text.data : isnan(value.number)))
		return NO_VALUE;
	if (sorter->is_text) {
		key = text_key(value.text, offset);
		*longest = MAX(*longest, value.text.len);
	} else {
		/* Rows that show the same do not swap places over a difference nobody sees. */
		key = number_key(sorter->column->unit == UNIT_PERCENT ? round(value.number * 10) :
									value.number);
	}
	return MIN(sorter->ascends ? key : ~key, NO_VALUE - 1);
}

static void sort_by_insertion(struct entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct entry entry = entries[i];
		size_t to = i;

		for (; to > 0 && entries[to - 1].key > entry.key; to--)
			entries[to] = entries[to - 1];
		entries[to] = entry;
	}
}

static void sort_by_byte(const struct entry *from, struct entry *to, size_t count, int shift)
{
	size_t places[UINT8_MAX + 2] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[(uint8_t)(from[i].key >> shift) + 1]++;
	for (size_t byte = 1; byte <= UINT8_MAX; byte++)
		places[byte] += places[byte - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(uint8_t)(from[i].key >> shift)]++] = from[i];
}

static void sort_by_key(struct entry *entries, struct entry *spare, size_t count)
{
	struct entry *from = entries, *to = spare;
	uint64_t differing = 0;

	if (count <= FEW_ENTRIES) {
		sort_by_insertion(entries, count);
		return;
	}
	for (size_t i = 1; i < count; i++)
		differing |= entries[i].key ^ entries[0].key;
	for (int shift = 0; shift < 8 * KEY_BYTES; shift += 8) {
		if ((uint8_t)(differing >> shift)) {
			struct entry *sorted = to;

			sort_by_byte(from, to, count, shift);
			to = from;
			from = sorted;
		}
	}
	if (from != entries)
		memcpy(entries, from, count * sizeof(*entries));
}

/* Text that is alike in one key's worth of bytes is sorted again by the next. */
static void sort_from(const struct sorter *sorter, struct entry *entries, size_t count,
		      size_t offset)
{
	size_t longest = 0;

	for (size_t i = 0; i < count; i++)
		entries[i].key = key_of(sorter, &entries[i].row, offset, &longest);
	sort_by_key(entries, sorter->spare, count);
	offset += KEY_BYTES;
	if (offset >= MIN(longest, COMPARED_TEXT_BYTES))
		return;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end].key == entries[first].key)
			end++;
		if (end - first > 1 && entries[first].key != NO_VALUE)
			sort_from(sorter, entries + first, end - first, offset);
	}
}

/* The last values of what has exited must not outrank what runs. */
static void put_living_first(struct row *rows, const struct entry *entries, size_t count)
{
	size_t placed = 0;

	for (size_t i = 0; i < count; i++)
		if (!row_has_ended(&entries[i].row))
			rows[placed++] = entries[i].row;
	for (size_t i = 0; placed < count; i++)
		if (row_has_ended(&entries[i].row))
			rows[placed++] = entries[i].row;
}

void rows_sort(struct row *rows, size_t count, const struct model *model, struct order order)
{
	if (count < 2)
		return;

	struct entry *entries = xreallocarray(NULL, 2 * count, sizeof(*entries));
	struct sorter sorter = {
		.model = model,
		.column = order.column,
		.is_text = sorts_as_text(order.column),
		.ascends = order_ascends(order),
		.spare = entries + count,
	};

	for (size_t i = 0; i < count; i++)
		entries[i].row = rows[i];
	sort_from(&sorter, entries, count, 0);
	put_living_first(rows, entries, count);
	free(entries);
}
