/* Finds a dialect's attributes by name, which is asked for every line of a listing. */
#ifndef JOBTOP_QUEUE_NAMES_H
#define JOBTOP_QUEUE_NAMES_H

#include "core/queue/dialect.h"

enum { NAME_SLOTS = 4096 };

/* A zeroed one is empty. */
struct name_index {
	const struct attribute *slots[NAME_SLOTS];
};

/* A hash that looks at two letters, in either case. `name` must not be empty. */
static inline size_t name_slot(struct span name)
{
	enum { LOWER_CASE = 0x20 };
	size_t middle = (unsigned char)name.data[name.len / 2] | LOWER_CASE;
	size_t last = (unsigned char)name.data[name.len - 1] | LOWER_CASE;

	return ((middle * 29 + last) * 29 + name.len) % NAME_SLOTS;
}

void name_index_fill(struct name_index *index, const struct dialect *dialect);
const struct attribute *name_index_find(const struct name_index *index, struct span name);

#endif
