/*
 * Runs are joined afresh from each sample: first who belongs together, then their blocks, then
 * their figures. Only rates and events look back, at the join before.
 */
#ifndef JOBTOP_MODEL_RUN_JOIN_H
#define JOBTOP_MODEL_RUN_JOIN_H

#include "jobtop/workflow_process.h"
#include "runs.h"

/* A process of a run, its log, or both. */
struct party {
	struct member *member; /* NULL for a file from --log, and once the writer has exited */
	struct workflow_process process; /* of that member */
	const struct workflow_log *log;
	bool is_local; /* a worker that its run started itself, with no batch job */
};

struct joined_block {
	struct block block;
	const char *executor; /* or NULL */
	bool is_logged;
	enum block_phase phase; /* the furthest that any log has seen */
	int64_t started_ms, walltime_s;
	const char *node_job_id; /* as its workers know it; or NULL */
	LIST_OF(const struct party *) workers;
};

/* What a run's logs have gained since all their readers were last up to date. */
struct log_gain {
	double bytes;
	int64_t ms;
};

struct joined_run {
	struct run run; /* without a group if nothing is left of it but a log */
	const char *user, *name, *group_id;
	const struct workflow_log *main_log; /* or NULL */
	LIST_OF(struct party) parties; /* clients and services, and their logs */
	LIST_OF(struct party) workers;
	struct member *client;
	bool saw_client_go;
	struct log_gain uncounted;
};

/* The jobs of a listing that are named like blocks. Shared, so that it is searched only once. */
struct block_jobs {
	const struct listing *listing;
	const struct job **jobs;
	size_t count;
};

/* Shared. It owns the strings of its runs, and holds the sample. */
struct join {
	const struct sample *sample;
	LIST_OF(struct joined_run *) runs;
	const struct block_jobs *block_jobs; /* NULL until they are needed */
};

static inline struct joined_block *joined_block_at(const struct joined_run *run, size_t index)
{
	return (struct joined_block *)run->run.blocks.items[index];
}

/* The steps of a join, in order. `before` is the last join, or NULL. */
void join_parties(struct model *model, struct join *join);
void join_worker(const struct model *model, struct join *join, const struct party *worker);
void join_blocks(const struct model *model, struct join *join);
void join_guess_jobs(const struct model *model, const struct join *before, struct join *join);
void join_figures(const struct model *model, const struct join *join, struct joined_run *joined);
void join_states(const struct model *model, struct joined_run *run);
void join_slots(struct joined_run *joined); /* once its processes are in their groups */
void join_record(struct model *model, const struct join *before, struct joined_run *joined);

struct joined_run *join_find_run(const struct join *join, const char *id);
struct joined_run *join_add_run(struct join *join, const struct party *first, const char *id);
const char *join_printf(const struct join *join, const char *format, ...) PRINTF_LIKE(2, 3);

/* An empty executor matches any. */
struct joined_block *run_find_block(const struct joined_run *run, struct span executor,
				    struct span id);
struct joined_block *run_add_block(const struct join *join, struct joined_run *run,
				   struct span executor, struct span id);
/* Is a client or service alive? A file from --log is taken at its word. */
bool run_is_alive(const struct joined_run *run);
/* Would its logs have named a block, if there were one? */
bool run_logs_blocks(const struct joined_run *run);
/* Of a party; NULL if it has none, or shares an earlier party's. */
const struct workflow_log *run_log_at(const struct joined_run *run, size_t index);
bool run_heeds_note(const struct joined_run *run, const struct workflow_log *log,
		    const struct log_note *note);

const char *party_user(const struct party *party);
const char *party_system(const struct party *party);
bool worker_calls_this_node(const struct model *model, const struct party *worker);
bool job_is_named_after(const struct job *job, const struct block *block);

struct span log_folder(const struct workflow_log *log);
bool log_names_block(const struct workflow_log *log, struct span id);
/* A time in a log as the model's, and never later than the log was written. */
int64_t log_time_ms(const struct model *model, const struct workflow_log *log, int64_t wall_ms);
enum severity note_severity(const struct log_note *note);

bool same_text(const char *a, const char *b); /* false if either is NULL */

#endif
