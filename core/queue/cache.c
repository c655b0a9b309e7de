/*
 * One file for each way of asking holds the last answer, and its lock is held while polling. The
 * file lasts no longer than the boot and is read only by the same build, so it holds plain structs.
 */
#include "core/queue/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/proc/procfs.h"
#include "core/queue/parse.h"
#include "jobtop/child.h"
#include "jobtop/clock.h"
#include "jobtop/file.h"
#include "jobtop/shared.h"

enum { LOCK_RETRY_MS = 20, TIMEOUTS_WAITED = 2, SCHEDULER_BYTES = 16 };

struct entry {
	uint64_t key;
	int fd; /* -1 if there is none to be had: then nothing is found, and nothing stored */
};

/* Then come the jobs, and then their strings, each with its NUL; or a command's text. */
struct stored_answer {
	uint64_t key; /* written last, so that a torn file matches nothing */
	int64_t started_ms, took_ms;
	char scheduler[SCHEDULER_BYTES], listing_scheduler[SCHEDULER_BYTES];
	struct error error;
	bool is_good;
	struct capacity slots, nodes;
	size_t job_count, string_bytes;
};

static const size_t string_offsets[] = {
	offsetof(struct job, id),	    offsetof(struct job, node_id),
	offsetof(struct job, array_id),	    offsetof(struct job, user),
	offsetof(struct job, name),	    offsetof(struct job, queue),
	offsetof(struct job, native_state), offsetof(struct job, reason),
	offsetof(struct job, hosts),
};

static const char **string_of(struct job *job, size_t index)
{
	return (const char **)(void *)((char *)job + string_offsets[index]);
}

/* Which file it is, and which version of it. */
static void describe_program(struct buffer *out, const char *program)
{
	char *path = child_find(program);
	struct stat status = { 0 };

	if (path)
		stat(path, &status);
	buffer_printf(out, "%s %llu %lld.%ld\n", path ? path : program,
		      (unsigned long long)status.st_ino, (long long)status.st_mtim.tv_sec,
		      status.st_mtim.tv_nsec);
	free(path);
}

/* FNV-1a of everything that can change the answer. */
static uint64_t key_of(const struct site *site, const char *const *argv)
{
	static const char *const variables[] = {
		"SGE_ROOT",	     "SGE_CELL",    "SGE_QMASTER_PORT",
		"SGE_CLUSTER_NAME",  "SLURM_CONF",  "SLURM_CLUSTERS",
		"SLURM_CONF_SERVER", "PBS_DEFAULT", "PBS_SERVER",
		"PBS_CONF_FILE",     "LSF_ENVDIR",  "COBALT_CONFIG_FILES",
		"MOABHOMEDIR",	     "TZ",
	};
	uint64_t hash = UINT64_C(14695981039346656037);
	struct buffer text = { 0 };
	struct error ignored;

	buffer_printf(&text, "%s %zu %s\n", JOBTOP_VERSION, sizeof(struct job), site->choice);
	file_read("/proc/sys/kernel/random/boot_id", BUFSIZ, &text, &ignored);
	for (size_t i = 0; i < site->wrapper.count; i++)
		describe_program(&text, site->wrapper.items[i]);
	for (size_t i = 0; i < site->programs.count; i++)
		describe_program(&text, site->programs.items[i]);
	for (; argv && *argv; argv++)
		describe_program(&text, *argv);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		buffer_printf(&text, "%.*s\n", SPAN_ARGS(span_of(getenv(variables[i]))));
	for (size_t i = 0; i < text.len; i++)
		hash = (hash ^ (unsigned char)text.data[i]) * UINT64_C(1099511628211);
	buffer_free(&text);
	return hash;
}

/* Frees `path`. Nobody else may read the queue there, or plant one. */
static int open_private_folder(char *path)
{
	struct stat status;

	mkdir(path, 0700);

	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	free(path);
	if (fd >= 0 &&
	    (fstat(fd, &status) != 0 || status.st_uid != geteuid() || status.st_mode & 077)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int open_folder(void)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");
	struct stat status;
	/* After su, the variable still names the other user's folder. */
	bool is_ours = runtime && stat(runtime, &status) == 0 && status.st_uid == geteuid();

	return open_private_folder(is_ours ? xasprintf("%s/jobtop", runtime) :
					     xasprintf("/tmp/jobtop-%u", geteuid()));
}

static bool is_stopped(pid_t pid)
{
	int proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat_line line;

	if (proc_fd < 0)
		return false;

	bool is_read = procfs_stat(proc_fd, pid, &line);

	close(proc_fd);
	return is_read && (line.state == 'T' || line.state == 't');
}

/* False if another jobtop has it. One that was stopped with Ctrl-Z is left with the old file. */
static bool try_to_lock(struct entry *entry, int folder)
{
	struct flock lock = { .l_type = F_WRLCK };
	char name[32];

	snprintf(name, sizeof(name), "queue-%016llx", (unsigned long long)entry->key);
	entry->fd = openat(folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (entry->fd < 0 || fcntl(entry->fd, F_SETLK, &lock) == 0)
		return true;

	bool is_taken = errno == EAGAIN || errno == EACCES;

	if (is_taken && fcntl(entry->fd, F_GETLK, &lock) == 0 && is_stopped(lock.l_pid))
		unlinkat(folder, name, 0);
	close(entry->fd);
	entry->fd = -1;
	return !is_taken;
}

/* Fails if another jobtop's command takes long: a slow scheduler is not asked twice at once. */
static bool entry_open(struct entry *entry, const struct site *site, const char *const *argv,
		       struct error *err)
{
	int64_t patience_ms = TIMEOUTS_WAITED * site->timeout_ms + SECOND_MS;
	int folder = open_folder();
	bool is_open = folder < 0;

	*entry = (struct entry){ key_of(site, argv), -1 };
	/* Counted in tries, since the clock runs on while this jobtop is stopped. */
	for (int64_t tries = patience_ms / LOCK_RETRY_MS; !is_open && !site->cancel && tries;
	     tries--)
		if (!(is_open = try_to_lock(entry, folder)))
			poll(NULL, 0, LOCK_RETRY_MS);
	if (folder >= 0)
		close(folder);
	return is_open || error_set(err, "timed out after %s, waiting for another jobtop's poll",
				    format_duration((double)patience_ms / 1000).text);
}

static void entry_close(const struct entry *entry)
{
	if (entry->fd >= 0)
		close(entry->fd);
}

static void entry_write(const struct entry *entry, const struct stored_answer *stored,
			struct span jobs, struct span strings)
{
	int fd = entry->fd;

	if (fd < 0)
		return;
	if (ftruncate(fd, 0) != 0 ||
	    !file_write_fd(fd, (struct span){ (const char *)stored, sizeof(*stored) }) ||
	    !file_write_fd(fd, jobs) || !file_write_fd(fd, strings) ||
	    pwrite(fd, &entry->key, sizeof(entry->key), 0) != sizeof(entry->key))
		(void)!ftruncate(fd, 0); /* gives back the room on a full file system */
}

static bool entry_read(const struct entry *entry, struct stored_answer *stored)
{
	if (entry->fd < 0 || pread(entry->fd, stored, sizeof(*stored), 0) != sizeof(*stored))
		return false;
	stored->error.message[sizeof(stored->error.message) - 1] = '\0';
	return stored->key == entry->key && stored->started_ms <= clock_monotonic_ms() &&
	       stored->job_count <= LISTING_LIMIT_JOBS &&
	       stored->string_bytes <= LISTING_LIMIT_BYTES;
}

static void store(const struct entry *entry, const struct answer *answer)
{
	const struct listing *listing = answer->listing;
	struct stored_answer stored = {
		.started_ms = answer->started_ms,
		.took_ms = answer->took_ms,
		.error = answer->error,
		.is_good = listing,
	};
	struct buffer strings = { 0 };
	struct span jobs = span_of("");

	snprintf(stored.scheduler, SCHEDULER_BYTES, "%.*s", SPAN_ARGS(span_of(answer->scheduler)));
	if (listing) {
		snprintf(stored.listing_scheduler, SCHEDULER_BYTES, "%.*s",
			 SPAN_ARGS(span_of(listing->scheduler)));
		stored.slots = listing->slots;
		stored.nodes = listing->nodes;
		stored.job_count = listing->job_count;
		jobs = (struct span){ (const char *)listing->jobs,
				      listing->job_count * sizeof(struct job) };
	}
	for (size_t i = 0; listing && i < listing->job_count; i++) {
		struct job job = listing->jobs[i];

		for (size_t each = 0; each < ARRAY_SIZE(string_offsets); each++)
			if (*string_of(&job, each))
				buffer_append(&strings, *string_of(&job, each),
					      strlen(*string_of(&job, each)) + 1);
	}
	stored.string_bytes = strings.len;
	entry_write(entry, &stored, jobs, buffer_span(&strings));
	buffer_free(&strings);
}

static const char *lasting_name(const char stored[SCHEDULER_BYTES])
{
	const struct scheduler *scheduler =
		memchr(stored, '\0', SCHEDULER_BYTES) ? scheduler_named(stored) : NULL;

	return scheduler ? scheduler->name : NULL;
}

/* A stored pointer says only whether the job has that string. */
static bool link_strings(struct job *jobs, size_t count, struct span strings)
{
	for (size_t i = 0; i < count; i++) {
		if (!jobs[i].id || (size_t)jobs[i].state >= JOB_STATE_COUNT)
			return false;
		for (size_t each = 0; each < ARRAY_SIZE(string_offsets); each++) {
			const char **string = string_of(&jobs[i], each);

			if (!*string)
				continue;
			if (!memchr(strings.data, '\0', strings.len))
				return false;
			*string = strings.data;
			strings = span_skip(strings, strlen(*string) + 1);
		}
	}
	return true;
}

static struct listing *load_listing(int fd, const struct stored_answer *stored)
{
	struct listing *listing = listing_new(lasting_name(stored->listing_scheduler));
	size_t job_bytes = stored->job_count * sizeof(struct job);
	size_t size = job_bytes + stored->string_bytes;
	struct job *jobs = shared_adopt(listing, xmalloc(size));

	if (pread(fd, jobs, size, sizeof(*stored)) != (ssize_t)size ||
	    !link_strings(jobs, stored->job_count,
			  (struct span){ (const char *)jobs + job_bytes, stored->string_bytes })) {
		shared_unref(listing);
		return NULL;
	}
	listing->jobs = jobs;
	listing->job_count = stored->job_count;
	listing->slots = stored->slots;
	listing->nodes = stored->nodes;
	listing_finish(listing);
	return listing;
}

static bool load(const struct entry *entry, int64_t since_ms, int64_t floor_ms,
		 struct answer *answer)
{
	struct stored_answer stored;

	if (!entry_read(entry, &stored))
		return false;
	if (stored.started_ms + stored.took_ms < since_ms &&
	    clock_monotonic_ms() - stored.started_ms >= floor_ms)
		return false;
	*answer = (struct answer){
		.scheduler = lasting_name(stored.scheduler),
		.listing = stored.is_good ? load_listing(entry->fd, &stored) : NULL,
		.error = stored.error,
		.started_ms = stored.started_ms,
		.took_ms = stored.took_ms,
	};
	return answer->listing || !stored.is_good;
}

void cache_poll(struct site *site, int64_t since_ms, int64_t floor_ms, struct answer *answer)
{
	struct entry entry;

	*answer = (struct answer){ .scheduler = site->scheduler ? site->scheduler->name : NULL,
				   .started_ms = clock_monotonic_ms() };
	if (!entry_open(&entry, site, NULL, &answer->error)) {
		answer->took_ms = TIMEOUTS_WAITED * site->timeout_ms;
	} else if (!load(&entry, since_ms, floor_ms, answer)) {
		site_poll(site, answer);
		if (!site->cancel)
			store(&entry, answer);
	} else if (answer->listing && !site->scheduler) {
		site->scheduler = scheduler_named(answer->scheduler);
	}
	entry_close(&entry);
}

static bool load_text(const struct entry *entry, int64_t max_age_ms, struct stored_answer *stored,
		      struct buffer *text)
{
	if (!entry_read(entry, stored) || clock_monotonic_ms() - stored->started_ms >= max_age_ms)
		return false;

	size_t len = stored->string_bytes;

	if (pread(entry->fd, buffer_reserve(text, len), len, sizeof(*stored)) != (ssize_t)len)
		return false;
	buffer_commit(text, len);
	return true;
}

bool site_ask(struct site *site, const char *const *argv, int64_t max_age_ms, struct buffer *out,
	      int64_t *read_ms, struct error *err)
{
	struct stored_answer stored = { .started_ms = clock_monotonic_ms() };
	struct buffer text = { 0 };
	struct entry entry;

	if (entry_open(&entry, site, argv, &stored.error) &&
	    !load_text(&entry, max_age_ms, &stored, &text)) {
		stored = (struct stored_answer){ .started_ms = clock_monotonic_ms() };
		stored.is_good = site_run(site, argv, &text, &stored.error);
		stored.took_ms = clock_monotonic_ms() - stored.started_ms;
		stored.string_bytes = text.len;
		if (!site->cancel)
			entry_write(&entry, &stored, span_of(""), buffer_span(&text));
	}
	entry_close(&entry);
	buffer_append(out, text.data, text.len);
	buffer_free(&text);
	*read_ms = stored.started_ms + stored.took_ms;
	*err = stored.error;
	return stored.is_good;
}
