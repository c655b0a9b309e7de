#include "packer.h"

#include <sys/random.h>

#include "jobtop/clock.h"

enum {
	KEY_SPACING = 60, /* samples */
	/* Keys come sooner where they are cheap beside the deltas: damage then costs less. */
	LEAST_KEY_SPACING = 10,
	DELTAS_PER_CHEAP_KEY = 3,
	/* A queue this long is stored whole only in some keys, and the others build on those. */
	LONG_QUEUE_JOBS = 1000,
	ANCHOR_SPACING = 30 * KEY_SPACING,
	/* Beyond these a take ends, as the model sees a gap. */
	SILENT_INTERVALS = 3,
	SILENCE_MS = 10000,
	CLOCK_STEP_MS = 2000,
};

static uint32_t pack_payload(struct packer *packer, const struct sample *sample,
			     const struct sample *base, struct buffer *out)
{
	size_t start = out->len;

	/* It only reads facts, and counts no references. */
	if (packer->lock)
		pthread_mutex_unlock(packer->lock);
	payload_write(&packer->zstd, sample, base, out);
	if (packer->lock)
		pthread_mutex_lock(packer->lock);
	return (uint32_t)(out->len - start);
}

static bool is_unbroken(const struct sample *before, const struct sample *sample)
{
	int64_t elapsed_ms = sample->monotonic_ms - before->monotonic_ms;
	int64_t interval_ms = MAX(before->interval_ms, sample->interval_ms);

	return elapsed_ms >= 0 && elapsed_ms <= SILENT_INTERVALS * interval_ms + SILENCE_MS &&
	       sample->wall_ms >= before->wall_ms &&
	       llabs(sample->wall_ms - before->wall_ms - elapsed_ms) <= CLOCK_STEP_MS;
}

static uint32_t new_take_id(uint32_t last)
{
	uint32_t id;

	/* It fails only early in the boot, and need not be secret. */
	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
		id = last + (uint32_t)clock_wall_ms();
	return id;
}

static bool is_key_due(const struct packer *packer)
{
	uint32_t spacing = packer->frame.number - packer->key_number;

	if (packer->key_bytes == 0)
		return true;
	if (packer->is_frugal)
		return spacing >= KEY_SPACING && packer->delta_bytes >= packer->key_bytes;
	return spacing >= KEY_SPACING ||
	       (spacing >= LEAST_KEY_SPACING &&
		packer->delta_bytes >= DELTAS_PER_CHEAP_KEY * packer->key_bytes);
}

const struct sample *anchor_of(const struct sample *sample)
{
	struct sample *anchor = shared_new(sizeof(*anchor));

	anchor->queue = shared_hold(anchor, sample->queue);
	return anchor;
}

static void drop_anchor(struct packer *packer)
{
	shared_unref(packer->anchor);
	packer->anchor = NULL;
}

static bool has_long_queue(const struct sample *sample)
{
	return sample->queue && sample->queue->listing &&
	       sample->queue->listing->job_count >= LONG_QUEUE_JOBS;
}

static void pack_key(struct packer *packer, const struct sample *sample, struct buffer *out)
{
	struct frame *frame = &packer->frame;

	if (frame->number - frame->anchor >= ANCHOR_SPACING)
		drop_anchor(packer);
	frame->key_bytes = pack_payload(packer, sample, packer->anchor, out);
	if (!packer->anchor) {
		frame->anchor = frame->number;
		packer->anchor_bytes = frame->key_bytes;
		if (has_long_queue(sample) && !packer->is_frugal)
			packer->anchor = anchor_of(sample);
	} else if (frame->key_bytes > packer->anchor_bytes / 2) {
		drop_anchor(packer);
	}
	packer->key_number = frame->number;
	packer->key_bytes = frame->key_bytes;
	packer->delta_bytes = 0;
}

static void finish_frame(const struct packer *packer, struct buffer *out, size_t start)
{
	buffer_puts(out, "\n");
	frame_write_head(&packer->frame, out->data + start);
}

void packer_pack(struct packer *packer, const struct sample *sample, struct buffer *out)
{
	struct frame *frame = &packer->frame;
	size_t start = out->len;

	if (packer->last && !is_unbroken(packer->last, sample))
		packer_start_take(packer);
	buffer_append(out, (char[FRAME_HEAD_BYTES]){ 0 }, FRAME_HEAD_BYTES);
	if (packer->last) {
		frame->number++;
		frame->delta_bytes = pack_payload(packer, sample, packer->last, out);
		frame->key_bytes = 0;
		packer->delta_bytes += frame_size(frame);
	} else {
		*frame = (struct frame){ .take = new_take_id(frame->take) };
	}
	if (is_key_due(packer))
		pack_key(packer, sample, out);
	frame->wall_ms = sample->wall_ms;
	finish_frame(packer, out, start);

	shared_ref(sample);
	shared_unref(packer->last);
	packer->last = sample;
}

void packer_make_standalone(struct packer *packer, struct buffer *frame)
{
	if (frame_stands_alone(&packer->frame))
		return;
	frame->len = FRAME_HEAD_BYTES + packer->frame.delta_bytes;
	drop_anchor(packer);
	pack_key(packer, packer->last, frame);
	finish_frame(packer, frame, 0);
}

void packer_start_take(struct packer *packer)
{
	drop_anchor(packer);
	packer->key_bytes = 0;
	shared_unref(packer->last);
	packer->last = NULL;
}

void packer_free(struct packer *packer)
{
	packer_start_take(packer);
	ZSTD_freeCCtx(packer->zstd);
}
