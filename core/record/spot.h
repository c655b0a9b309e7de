/* Finding frames on a tape. There is no index: a head can be recognised from anywhere. */
#ifndef JOBTOP_RECORD_SPOT_H
#define JOBTOP_RECORD_SPOT_H

#include "tape.h"

/* A frame that fits on the tape, and where it is. */
struct spot {
	int64_t offset;
	struct frame frame;
};

static inline int64_t spot_end(const struct spot *spot)
{
	return spot->offset + (int64_t)frame_size(&spot->frame);
}

/* The first that begins at or after `from`, and before `until`. */
bool spot_after(struct tape *tape, int64_t from, int64_t until, struct spot *spot);
/* The last that begins before `until`. */
bool spot_before(struct tape *tape, int64_t until, struct spot *spot);
/* The last in the take of `first` that is past neither a number nor a time; `first` at least. */
struct spot spot_in_take(struct tape *tape, struct spot first, uint32_t number, int64_t wall_ms);

/* Is all from `offset` on just the start of a frame, as a crash or a write in progress leaves it?
 */
bool spot_is_torn(struct tape *tape, int64_t offset);
/* Fails if a recording of a newer version has been joined on, as by "cat". */
bool spot_check_joins(struct tape *tape, const char *name, struct error *err);

#endif
