#include "core/queue/forms/names.h"

void name_index_fill(struct name_index *index, const struct dialect *dialect)
{
	for (const struct attribute *each = dialect->attributes; each->name; each++) {
		size_t slot = name_slot(span_of(each->name));

		while (index->slots[slot])
			slot = (slot + 1) % NAME_SLOTS;
		index->slots[slot] = each;
	}
}

const struct attribute *name_index_find(const struct name_index *index, struct span name)
{
	if (!name.len)
		return NULL;
	for (size_t slot = name_slot(name); index->slots[slot]; slot = (slot + 1) % NAME_SLOTS)
		if (span_is_nocase(name, index->slots[slot]->name))
			return index->slots[slot];
	return NULL;
}
