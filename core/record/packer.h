/* Turns samples into frames, and decides which of them carry a key. */
#ifndef JOBTOP_RECORD_PACKER_H
#define JOBTOP_RECORD_PACKER_H

#include <pthread.h>

#include "frame.h"
#include "payload.h"

/* A zeroed packer is ready. */
struct packer {
	bool is_frugal; /* with memory: keys are rarer, and no old queue is kept for them */
	pthread_mutex_t *lock; /* to let go of while encoding; or NULL */

	ZSTD_CCtx *zstd;
	const struct sample *last; /* NULL before a take */
	struct frame frame; /* of `last` */

	uint32_t key_number;
	size_t key_bytes; /* 0 if the next frame must stand alone */
	size_t delta_bytes; /* since that key */
	const struct sample *anchor; /* what the next key may build on; or NULL */
	size_t anchor_bytes;
};

/* Appends one frame. */
void packer_pack(struct packer *packer, const struct sample *sample, struct buffer *out);
/* `frame` holds just the last frame, which is to begin a file: makes it need no earlier one. */
void packer_make_standalone(struct packer *packer, struct buffer *frame);
/* The last frame was lost, so the next begins a take. */
void packer_start_take(struct packer *packer);
void packer_free(struct packer *packer);

/* A new sample that holds nothing but the queue of a key: the base of keys that build on it. */
const struct sample *anchor_of(const struct sample *sample);

#endif
