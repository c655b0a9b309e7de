/* The state of reading a table, for the files that share that work. */
#ifndef JOBTOP_QUEUE_TABLE_H
#define JOBTOP_QUEUE_TABLE_H

#include "core/queue/forms/columns.h"
#include "core/queue/parser.h"

/* What the next line may go on with, if a mail program wrapped the listing. */
enum held { HELD_NOTHING, HELD_HEADER, HELD_ROW, HELD_PART_OF_ROW };

struct table_reader {
	struct parser *parser;
	struct header header; /* has no columns until one is found */
	bool has_own_header, ends_in_header;
	size_t margin; /* by which the whole listing is indented */
	struct buffer spaced_line;

	size_t row_count;
	size_t row_indent, row_len, row_last_at; /* of the last */
	bool is_interrupted; /* by other text, since the last row */

	bool is_wrapped; /* as its header was */
	enum held held;
	struct buffer held_text;
	size_t held_line;
};

/* Returns false if the line is no whole row. */
bool row_fit(const struct table_reader *table, struct span line, struct table_row *row);
void row_add(struct table_reader *table, struct span line, const struct table_row *row);
/* A row that cannot be read must not vanish like the banners around it. */
bool row_is_broken(const struct table_reader *table, struct span line);
/* Returns false, as error_set does. */
bool row_complain(const struct parser *parser, struct span line, size_t line_number,
		  struct error *err);

bool is_ruler(struct span line);
/* The jobs of a queue have numbers of one magnitude, which a street's or a process's seldom has. */
bool is_near_job(struct span line, struct span other, size_t least_words);

void wrapped_hold(struct table_reader *table, enum held held, struct span line);
/* Returns true if the line is the rest of what is held. */
bool wrapped_rejoin(struct table_reader *table, struct span line);
/* Nothing more is coming for what is held, so part of a row is an error. */
bool wrapped_release(struct table_reader *table, struct error *err);

#endif
