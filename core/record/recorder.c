#include "recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"
#include "jobtop/outfile.h"
#include "packer.h"
#include "spot.h"

/* Under a cap, files are kept small enough that removing one loses little. */
enum { LEAST_FILES_IN_TOTAL = 8 };

struct recorder {
	struct packer packer;
	struct outfile *file; /* NULL in memory, and in a folder between files */

	char *folder; /* or NULL */
	struct rotation rotation;
	int lock_fd;
	struct words day; /* on which the file began */

	size_t limit_bytes; /* 0 unless in memory */
	struct buffer memory;
	struct reel reel;
};

struct recorder *recorder_open(const char *path, struct error *err)
{
	struct outfile *file = outfile_open(path, err);

	if (!file)
		return NULL;

	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->file = file;
	return recorder;
}

/* A file of its own, since NFS cannot lock a folder. */
static int lock_folder(const char *path, struct error *err)
{
	char *lock_path = xasprintf("%s/.lock", path);
	int fd = -1;

	if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
		fd = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (fd < 0) {
		error_set_errno(err, "cannot record to the folder %s", path);
	} else if (!lock_for_recorder(fd, path, err)) {
		close(fd);
		fd = -1;
	}
	free(lock_path);
	return fd;
}

struct recorder *recorder_open_folder(const char *path, struct rotation rotation, struct error *err)
{
	int lock_fd = lock_folder(path, err);

	if (lock_fd < 0)
		return NULL;

	struct recorder *recorder = xmalloc(sizeof(*recorder));

	if (!rotation.file_bytes)
		rotation.file_bytes = INT64_MAX;
	if (rotation.total_bytes)
		rotation.file_bytes =
			MIN(rotation.file_bytes, rotation.total_bytes / LEAST_FILES_IN_TOTAL);
	*recorder = (struct recorder){
		.folder = xstrdup(path),
		.rotation = rotation,
		.lock_fd = lock_fd,
	};
	return recorder;
}

struct recorder *recorder_open_memory(size_t limit_bytes)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->packer.is_frugal = true;
	recorder->limit_bytes = MAX(limit_bytes, 1);
	return recorder;
}

void recorder_yield_lock(struct recorder *recorder, pthread_mutex_t *lock)
{
	recorder->packer.lock = lock;
}

const struct reel *recorder_reel(const struct recorder *memory)
{
	return &memory->reel;
}

/* Drops whole series of frames, each from one key up to the next, but never the latest. */
static void forget_oldest(struct recorder *recorder)
{
	struct tape *tape = tape_open_reel(&recorder->reel);
	int64_t start = tape_start(tape), end = tape_end(tape);
	struct spot spot;

	for (int64_t from = start;
	     (size_t)(end - start) > recorder->limit_bytes && spot_after(tape, from, end, &spot);
	     from = spot_end(&spot))
		if (frame_stands_alone(&spot.frame))
			start = spot.offset;
	tape_close(tape);
	buffer_drop_front(&recorder->memory, (size_t)(start - recorder->reel.start));
	recorder->reel = (struct reel){ buffer_span(&recorder->memory), start };
}

static void append_to_memory(struct recorder *recorder, struct span frame)
{
	buffer_append(&recorder->memory, frame.data, frame.len);
	recorder->reel.bytes = buffer_span(&recorder->memory);
	forget_oldest(recorder);
}

static bool append_to_file(struct recorder *recorder, struct span frames, struct error *err)
{
	if (outfile_append(recorder->file, frames, err))
		return true;
	packer_start_take(&recorder->packer);
	return false;
}

static struct words day_of(const struct sample *sample)
{
	return format_time(sample->wall_ms, "%F");
}

static bool is_file_over(const struct recorder *recorder, const struct sample *sample,
			 size_t frame_bytes)
{
	return !recorder->file ||
	       outfile_size(recorder->file) + (int64_t)frame_bytes >
		       recorder->rotation.file_bytes ||
	       (recorder->rotation.is_daily &&
		!span_is(span_of(recorder->day.text), day_of(sample).text));
}

static bool start_file(struct recorder *recorder, const struct sample *sample, size_t frame_bytes,
		       struct error *err)
{
	const struct rotation *rotation = &recorder->rotation;
	char *path = folder_new_path(recorder->folder, sample->wall_ms);

	/* First, so that a disk that is full gets room. */
	if (rotation->total_bytes)
		folder_trim(recorder->folder, path,
			    rotation->total_bytes - MAX(rotation->file_bytes,
							SIGNATURE_BYTES + (int64_t)frame_bytes));
	outfile_close(recorder->file);
	recorder->file = outfile_open(path, err);
	recorder->day = day_of(sample);
	free(path);
	if (!recorder->file)
		packer_start_take(&recorder->packer);
	return recorder->file;
}

bool recorder_append(struct recorder *recorder, const struct sample *sample, struct error *err)
{
	struct buffer frame = { 0 };
	bool done = true;

	if (recorder->file && outfile_notice_cut(recorder->file))
		packer_start_take(&recorder->packer);
	packer_pack(&recorder->packer, sample, &frame);
	if (recorder->folder && is_file_over(recorder, sample, frame.len)) {
		packer_make_standalone(&recorder->packer, &frame);
		done = start_file(recorder, sample, frame.len, err);
	}
	if (recorder->limit_bytes)
		append_to_memory(recorder, buffer_span(&frame));
	else
		done = done && append_to_file(recorder, buffer_span(&frame), err);
	buffer_free(&frame);
	return done;
}

struct span recorder_frames_from(const struct recorder *memory, int64_t *offset)
{
	*offset = MAX(*offset, memory->reel.start);
	return span_skip(memory->reel.bytes, (size_t)(*offset - memory->reel.start));
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	outfile_close(recorder->file);
	if (recorder->folder)
		close(recorder->lock_fd);
	packer_free(&recorder->packer);
	buffer_free(&recorder->memory);
	free(recorder->folder);
	free(recorder);
}
