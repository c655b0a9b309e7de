#include "spot.h"

enum { SEARCH_BYTES = 2048 };

/* The bytes of any head that begins in a range. */
static struct span heads_between(struct tape *tape, int64_t from, int64_t until)
{
	size_t len = (size_t)(until - from) + FRAME_HEAD_BYTES - 1;

	return span_head(tape_read(tape, from, len), len);
}

bool spot_after(struct tape *tape, int64_t from, int64_t until, struct spot *spot)
{
	until = MIN(until, tape_end(tape));
	for (from = MAX(from, tape_start(tape)); from < until;) {
		int64_t stop = MIN(from + SEARCH_BYTES, until);
		struct spot found;
		size_t distance;

		if (!frame_find_first(heads_between(tape, from, stop), &found.frame, &distance)) {
			from = stop;
			continue;
		}
		found.offset = from + (int64_t)distance;
		if (spot_end(&found) <= tape_end(tape)) {
			*spot = found;
			return true;
		}
		from = found.offset + 1;
	}
	return false;
}

bool spot_before(struct tape *tape, int64_t until, struct spot *spot)
{
	for (until = MIN(until, tape_end(tape)); until > tape_start(tape);) {
		int64_t from = MAX(until - SEARCH_BYTES, tape_start(tape));
		struct spot found;
		size_t distance;

		if (!frame_find_last(heads_between(tape, from, until), &found.frame, &distance)) {
			until = from;
			continue;
		}
		found.offset = until = from + (int64_t)distance;
		if (spot_end(&found) <= tape_end(tape)) {
			*spot = found;
			return true;
		}
	}
	return false;
}

/* Bisects, with strides that start small and double, so that a short take costs few reads. */
struct spot spot_in_take(struct tape *tape, struct spot first, uint32_t number, int64_t wall_ms)
{
	struct spot best = first, probe;
	int64_t until = tape_end(tape), stride = SEARCH_BYTES;

	while (until > best.offset + 1) {
		int64_t middle = best.offset + MIN(stride, (until - best.offset) / 2);

		if (spot_after(tape, middle, until, &probe) &&
		    probe.frame.take == first.frame.take &&
		    probe.frame.number > best.frame.number && probe.frame.number <= number &&
		    probe.frame.wall_ms <= wall_ms) {
			stride = 2 * (probe.offset - first.offset);
			best = probe;
		} else {
			until = middle;
		}
	}
	return best;
}

bool spot_is_torn(struct tape *tape, int64_t offset)
{
	struct spot torn = { offset };
	size_t distance;

	if (tape_end(tape) - offset < FRAME_HEAD_BYTES)
		return true;
	return frame_find_first(heads_between(tape, offset, offset + 1), &torn.frame, &distance) &&
	       spot_end(&torn) > tape_end(tape);
}

/* A joined recording begins a take. Elsewhere, a command line could pose as a signature. */
bool spot_check_joins(struct tape *tape, const char *name, struct error *err)
{
	struct spot spot;

	for (int64_t end = tape_start(tape);; end = spot_end(&spot)) {
		struct span next = tape_read(tape, end, SIGNATURE_BYTES);

		if (span_starts(next, SIGNATURE_MAGIC) && !signature_check(next, name, err))
			return error_set(err, "a later part of %s", err->message);
		if (!spot_after(tape, end, INT64_MAX, &spot))
			return true;
		spot = spot_in_take(tape, spot, UINT32_MAX, INT64_MAX);
	}
}
