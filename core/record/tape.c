#include "tape.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"

enum { READ_BYTES = 16 * 1024, DAMAGED_START_BYTES = 256 * 1024 };

/* One file, without its signature. */
struct part {
	char *path;
	int64_t first_wall_ms;
	int64_t start, end;
};

struct tape {
	const struct reel *reel; /* or else parts */
	char *folder; /* or NULL */
	LIST_OF(struct part) parts; /* oldest first */
	size_t open_part;
	int fd; /* of that part, or -1 */
	struct buffer window; /* the last read */
	int64_t window_start;
};

enum verdict { FILE_READABLE, FILE_BEGUN, FILE_NEWER, FILE_FOREIGN, FILE_UNREADABLE };

/* It comes straight after the signature, unless the start of the file is damaged. */
static bool find_first_frame(int fd, struct frame *frame)
{
	char bytes[READ_BYTES];
	size_t distance;
	ssize_t len;

	for (off_t offset = SIGNATURE_BYTES;
	     offset < DAMAGED_START_BYTES && (len = pread(fd, bytes, sizeof(bytes), offset)) > 0;
	     offset += READ_BYTES - FRAME_HEAD_BYTES)
		if (frame_find_first((struct span){ bytes, (size_t)len }, frame, &distance))
			return true;
	return false;
}

static enum verdict examine_open(int fd, const char *path, int64_t *first_wall_ms,
				 struct error *err)
{
	char bytes[SIGNATURE_BYTES + FRAME_HEAD_BYTES];
	ssize_t len = fd < 0 ? -1 : read(fd, bytes, sizeof(bytes));
	struct span start = { bytes, (size_t)len };
	struct frame frame;

	if (len < 0) {
		error_set_errno(err, "cannot read %s", path);
		return FILE_UNREADABLE;
	}

	bool is_signed = signature_check(start, path, err);

	if (!is_signed && span_starts(start, SIGNATURE_MAGIC))
		return FILE_NEWER;
	if (is_signed && len < (ssize_t)sizeof(bytes)) {
		error_set(err, "%s holds no samples", path);
		return len ? FILE_BEGUN : FILE_FOREIGN;
	}
	if (find_first_frame(fd, &frame))
		*first_wall_ms = frame.wall_ms;
	else if (!is_signed)
		return FILE_FOREIGN;
	return FILE_READABLE;
}

static enum verdict examine(const char *path, int64_t *first_wall_ms, struct error *err)
{
	struct stat status = { 0 };
	bool is_stdin = strcmp(path, "-") == 0;

	if (is_stdin || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
		if (is_stdin || S_ISFIFO(status.st_mode))
			error_set(err,
				  "cannot seek in %s: save the recording to a file, and name that",
				  is_stdin ? "standard input" : "a pipe");
		else
			error_set(err, "%s is not a regular file", path);
		return FILE_FOREIGN;
	}
	*first_wall_ms = status.st_mtime * INT64_C(1000);

	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	enum verdict verdict = examine_open(fd, path, first_wall_ms, err);

	if (fd >= 0)
		close(fd);
	return verdict;
}

bool tape_is_at(const char *path)
{
	struct error unused;
	enum verdict verdict = examine(path, &(int64_t){ 0 }, &unused);

	return verdict != FILE_FOREIGN && verdict != FILE_UNREADABLE;
}

static void measure(struct part *part)
{
	struct stat status;

	if (stat(part->path, &status) == 0)
		part->end = part->start + MAX(status.st_size - SIGNATURE_BYTES, 0);
}

static enum verdict add_part(struct tape *tape, const char *path, struct error *err)
{
	struct part part = { 0 };
	enum verdict verdict = examine(path, &part.first_wall_ms, err);

	if (verdict == FILE_READABLE) {
		part.path = xstrdup(path);
		list_push(&tape->parts, part);
	}
	return verdict;
}

static int compare_parts(const void *a, const void *b)
{
	const struct part *first = a, *second = b;

	return COMPARE(first->first_wall_ms, second->first_wall_ms);
}

/* Puts the parts from `first` on after the others, which no longer grow. */
static void lay_out(struct tape *tape, size_t first)
{
	struct part *parts = tape->parts.items;

	if (first < tape->parts.count)
		qsort(parts + first, tape->parts.count - first, sizeof(*parts), compare_parts);
	for (size_t i = first ? first - 1 : 0; i < tape->parts.count; i++) {
		if (i >= first)
			parts[i].start = parts[i].end = i ? parts[i - 1].end : 0;
		measure(&parts[i]);
	}
}

static bool is_new(const struct tape *tape, size_t old_count, const char *path)
{
	if (old_count && strverscmp(path, tape->parts.items[old_count - 1].path) <= 0)
		return false;
	for (size_t i = 0; i < old_count; i++)
		if (strcmp(path, tape->parts.items[i].path) == 0)
			return false;
	return true;
}

/* Adds the files whose names come after that of the latest part. */
static bool add_new_parts(struct tape *tape, struct error *err)
{
	struct strings paths = { 0 };
	size_t old_count = tape->parts.count;
	bool done = folder_list(tape->folder, &paths, err);

	for (size_t i = 0; done && i < paths.count; i++) {
		if (!is_new(tape, old_count, paths.items[i]))
			continue;

		enum verdict verdict = add_part(tape, paths.items[i], err);

		done = verdict != FILE_NEWER && verdict != FILE_UNREADABLE;
	}
	strings_free(&paths);
	return done;
}

struct tape *tape_open_reel(const struct reel *reel)
{
	struct tape *tape = xmalloc(sizeof(*tape));

	*tape = (struct tape){ .reel = reel, .fd = -1 };
	return tape;
}

struct tape *tape_open(const char *path, struct error *err)
{
	struct tape *tape = tape_open_reel(NULL);
	struct stat status;
	bool done;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
		tape->folder = xstrdup(path);
		done = add_new_parts(tape, err) &&
		       (tape->parts.count || error_set(err, "%s holds no recordings", path));
	} else {
		done = add_part(tape, path, err) == FILE_READABLE;
	}
	if (!done) {
		tape_close(tape);
		return NULL;
	}
	lay_out(tape, 0);
	return tape;
}

void tape_close(struct tape *tape)
{
	if (!tape)
		return;
	if (tape->fd >= 0)
		close(tape->fd);
	for (size_t i = 0; i < tape->parts.count; i++)
		free(tape->parts.items[i].path);
	list_free(&tape->parts);
	buffer_free(&tape->window);
	free(tape->folder);
	free(tape);
}

void tape_refresh(struct tape *tape)
{
	size_t count = tape->parts.count;
	struct error unused;

	if (tape->folder)
		add_new_parts(tape, &unused);
	lay_out(tape, count);
	/* A recorder may have replaced a torn frame. */
	buffer_clear(&tape->window);
}

int64_t tape_start(const struct tape *tape)
{
	return tape->reel ? tape->reel->start : 0;
}

int64_t tape_end(const struct tape *tape)
{
	if (tape->reel)
		return tape->reel->start + (int64_t)tape->reel->bytes.len;
	return tape->parts.items[tape->parts.count - 1].end;
}

/* What cannot be read, such as a file that rotation has removed, is zeros, and so damage. */
static void read_part(struct tape *tape, size_t index, int64_t offset, size_t len)
{
	const struct part *part = &tape->parts.items[index];
	char *room = buffer_reserve(&tape->window, len);

	if (tape->fd < 0 || tape->open_part != index) {
		if (tape->fd >= 0)
			close(tape->fd);
		tape->fd = open(part->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		tape->open_part = index;
	}

	ssize_t got = pread(tape->fd, room, len, offset - part->start + SIGNATURE_BYTES);

	got = MAX(got, 0);
	memset(room + got, 0, len - (size_t)got);
	buffer_commit(&tape->window, len);
}

static void fill_window(struct tape *tape, int64_t start, int64_t end)
{
	buffer_clear(&tape->window);
	tape->window_start = start;
	for (size_t i = 0; i < tape->parts.count && start < end; i++) {
		int64_t stop = MIN(end, tape->parts.items[i].end);

		if (start < stop) {
			read_part(tape, i, start, (size_t)(stop - start));
			start = stop;
		}
	}
}

struct span tape_read(struct tape *tape, int64_t offset, size_t len)
{
	int64_t end = MIN(offset + (int64_t)len, tape_end(tape));

	if (offset < tape_start(tape) || offset >= end)
		return span_of("");
	if (tape->reel)
		return span_skip(tape->reel->bytes, (size_t)(offset - tape->reel->start));

	/* Searches go either way, so the window reaches both ways. */
	if (offset < tape->window_start || end > tape->window_start + (int64_t)tape->window.len)
		fill_window(tape, MAX(offset - READ_BYTES / 2, 0), end + READ_BYTES / 2);
	return span_skip(buffer_span(&tape->window), (size_t)(offset - tape->window_start));
}
