#include <string.h>

#include "cursor.h"
#include "jobtop/record.h"

struct recording {
	char *path;
	struct cursor cursor;
	bool has_unread; /* the first sample, which opening has checked */
	bool is_damaged;
	struct error report;
};

static bool advance(struct recording *recording)
{
	struct cursor *cursor = &recording->cursor;
	bool has_next = cursor_advance(cursor, INT64_MAX);

	if (!has_next) {
		tape_refresh(cursor->tape);
		has_next = cursor_advance(cursor, INT64_MAX);
	}
	recording->is_damaged = cursor_tell_damage(cursor, recording->path, &recording->report);
	return has_next;
}

struct recording *recording_open(const char *path, struct error *err)
{
	struct tape *tape = tape_open(path, err);

	if (!tape || !spot_check_joins(tape, path, err)) {
		tape_close(tape);
		return NULL;
	}

	struct recording *recording = xmalloc(sizeof(*recording));

	*recording = (struct recording){ xstrdup(path), { .tape = tape }, .has_unread = true };
	if (advance(recording))
		return recording;
	error_set(err, "%s holds no samples%s", path,
		  recording_damage(recording) ? " that can be read: it is damaged" : "");
	recording_close(recording);
	return NULL;
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	cursor_free(&recording->cursor);
	tape_close(recording->cursor.tape);
	free(recording->path);
	free(recording);
}

const struct sample *recording_next(struct recording *recording)
{
	bool has_next = recording->has_unread || advance(recording);

	recording->has_unread = false;
	return has_next ? recording->cursor.sample : NULL;
}

double recording_progress(const struct recording *recording)
{
	int64_t done = cursor_end(&recording->cursor), all = tape_end(recording->cursor.tape);

	return done < all ? (double)done / (double)all : 1;
}

const char *recording_damage(const struct recording *recording)
{
	return recording->is_damaged ? recording->report.message : NULL;
}

bool recording_spare(const char *path, struct error *err)
{
	return !path || !tape_is_at(path) ||
	       error_set(err, "will not replace %s: it is a recording", path);
}
