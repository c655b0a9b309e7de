/*
 * A listing has a form and a dialect. The form (table, attributes, XML, JSON) says how to cut it
 * into fields; the dialect says what one family of schedulers calls them, and what they mean.
 */
#ifndef JOBTOP_QUEUE_DIALECT_H
#define JOBTOP_QUEUE_DIALECT_H

#include "jobtop/buffer.h"
#include "jobtop/queue.h"

enum field {
	FIELD_IGNORED,
	FIELD_ID,
	FIELD_USER,
	FIELD_NAME,
	FIELD_STATE,
	FIELD_QUEUE,
	FIELD_REASON,
	FIELD_HOSTS,
	FIELD_CORES,
	FIELD_NODES,
	FIELD_SUBMITTED,
	FIELD_STARTED,
	FIELD_ELAPSED,
	FIELD_LEFT,
	FIELD_LIMIT,
	FIELD_LIMIT_MINUTES,
	FIELD_CPU,
	FIELD_MEMORY,

	/* These only a dialect can interpret. */
	FIELD_SECTION, /* the title or queue instance above the row */
	FIELD_REMARK, /* what follows the last column */
	FIELD_SECOND_ID,
	FIELD_ARRAY_ID,
	FIELD_INDICES,
	FIELD_TASK_STATES,
	FIELD_ASKED_CORES,
	FIELD_ASKED_NODES,
	FIELD_MEMORY_INTEGRAL,
	FIELD_HOSTS_OR_REASON,
	FIELD_MARK, /* its presence is what counts */
	FIELD_COUNT,
};

/* What a cell of a table can hold. */
enum shape {
	SHAPE_WORD,
	SHAPE_TEXT, /* several words */
	SHAPE_PLACE, /* a word that is no number or range */
	SHAPE_FIGURE,
	SHAPE_COUNT, /* a figure that is no time */
	SHAPE_DATE,
	SHAPE_ID,
	SHAPE_STATE,
};

/* One that is listed twice has the second meaning where the first is taken. */
struct heading {
	const char *name; /* NULL ends a list */
	enum field field;
	enum shape shape;
	bool may_be_blank;
};

/* Nested names are joined by dots. Of two that give the same field, the first in the text wins. */
struct attribute {
	const char *name; /* NULL ends a list, of at most 64 */
	enum field field;
	bool is_in_every_job; /* so a last job without it was cut short */
	bool is_near_end; /* so a lone job with none such may have been */
};

struct state_name {
	const char *name; /* NULL ends a list */
	enum job_state state;
};

struct parser;

struct dialect {
	const char *scheduler;
	const struct heading *headings;
	const char *const *usual_headers; /* for rows that come without one; NULL-ended */
	const struct attribute *attributes;
	const struct state_name *states;
	bool omits_empty_table; /* so a header without rows was probably cut short */
	bool cells_may_touch; /* one that fills its width runs into the next */
	bool pair_is_hours; /* 1:30 is an hour and a half */

	/* Hooks, which may be NULL but for `interpret`. */
	enum job_state (*state_of)(struct span native); /* instead of `states` */
	/* Is this line what the command prints in place of an empty listing? */
	bool (*means_no_jobs)(struct span line);
	/* Does this line begin a table, though it is no header? */
	bool (*opens_table)(struct span line);
	/* A line of a table that is no row: a title, a total, more about the job above. */
	bool (*read_aside)(struct parser *parser, struct span line);
	/* Completes a job whose plain fields are filled. False if the entry is no job. */
	bool (*interpret)(struct parser *parser, struct job *job);
	bool (*finish)(struct parser *parser, struct error *err);
};

extern const struct dialect dialect_sge, dialect_pbs, dialect_slurm, dialect_moab, dialect_lsf,
	dialect_cobalt;
extern const struct dialect *const dialects[]; /* NULL-ended */

enum job_state dialect_state(const struct dialect *dialect, struct span native);

#endif
