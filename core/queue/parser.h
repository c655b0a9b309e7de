/* The inside of a parser, for forms and dialects. */
#ifndef JOBTOP_QUEUE_PARSER_H
#define JOBTOP_QUEUE_PARSER_H

#include "core/queue/dialect.h"
#include "core/queue/parse.h"
#include "core/queue/values.h"

struct form {
	/* If a listing of this form begins at `line`, returns the state for reading it. */
	void *(*open)(struct parser *parser, struct span line);
	bool (*read)(void *state, struct span line, struct error *err); /* the first line too */
	bool (*finish)(void *state, struct error *err);
	void (*close)(void *state);
	bool is_markup; /* lines mean little, so a long one may come in pieces */
	bool ignores_lines; /* so a piece may hold many, which are not counted */
};

extern const struct form form_xml, form_json, form_attributes, form_lsf_long, form_table;

struct parser {
	int64_t now_wall_ms; /* UNKNOWN for saved output */
	const struct dialect *dialect;
	const struct dialect *empty_dialect; /* believed only if no listing follows */
	struct listing *listing;
	LIST_OF(struct job) jobs;
	const char *doubt;

	/* The entry being read. */
	bool has_entry;
	size_t entry_line;
	struct buffer fields[FIELD_COUNT];
	struct buffer section;
	bool lists_slots; /* a row for each, as Grid Engine's -g t has */
	int64_t stated_total, sum_of_subtotals; /* where the listing counts its own jobs */

	const struct form *form;
	void *form_state;
	size_t line_number, bytes;
	bool line_is_ended; /* by a line break */
	const char *mark; /* may be NULL */
	bool is_marked, is_quoted, is_decorated, is_binary, ended_in_cr;
	struct buffer unfinished_line, clean_line, first_line;
	struct buffer line_above; /* the listing, blank ones aside */
};

void entry_begin(struct parser *parser);
/* Makes a job of the entry, if there is one. */
void entry_end(struct parser *parser);
/* Unless the field has a value already. */
void entry_set(struct parser *parser, enum field field, struct span value);
/* Adds to the field, after `separator` unless it was empty. */
void entry_extend(struct parser *parser, enum field field, const char *separator, struct span more);
/* Empty where the listing has only a placeholder. */
struct span entry_field(const struct parser *parser, enum field field);

/* Is it output that jobtop itself asked for just now? */
bool parser_is_live(const struct parser *parser);
/* Copies that live as long as the listing. An empty text gives NULL. */
const char *parser_keep(const struct parser *parser, struct span text);
const char *parser_print(const struct parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);
/* Returns false, as error_set does. */
bool parser_cut_short(const struct parser *parser, const char *sign, struct error *err);

/* Where one scheduler's hosts are gathered, each once. */
struct host_list {
	struct buffer names;
	struct span last;
	int64_t count;
};

void host_list_add(struct host_list *hosts, struct span name);
/* Gives the job its hosts and, unless it has one, its count of nodes. Frees the list. */
void host_list_finish(struct host_list *hosts, const struct parser *parser, struct job *job);

#endif
