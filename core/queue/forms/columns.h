/* A table's header, and how the words of a row are shared out among its columns. */
#ifndef JOBTOP_QUEUE_COLUMNS_H
#define JOBTOP_QUEUE_COLUMNS_H

#include "core/queue/dialect.h"

enum { MOST_COLUMNS = 128 };

struct table_column {
	const struct heading *heading;
	size_t start, end; /* of its heading on the line */
};

struct header {
	const struct dialect *dialect;
	char delimiter; /* or 0, where blanks part the columns */
	bool is_aligned; /* so a word's place on the line hints at its column */
	bool is_quoted;
	bool cells_may_touch;
	struct table_column columns[MOST_COLUMNS];
	size_t count, known_count;
	size_t id_at; /* the column */
};

struct table_row {
	struct span cells[MOST_COLUMNS];
	size_t last_at; /* the last column that is not blank */
	enum job_state state;
	int cost; /* how odd its layout is */
};

/* In `dialect` or, if that is NULL, in the one that knows most of the headings. */
bool header_read(struct span line, const struct dialect *dialect, struct header *header);
/* The usual header that suits a row best. `dialect` may be NULL. */
bool header_guess(struct span line, const struct dialect *dialect, struct header *header);

/* Returns false if the line cannot be a row. */
bool header_fit(const struct header *header, struct span line, struct table_row *row);
/* Empty if the table has no such column. */
struct span header_cell(const struct header *header, const struct table_row *row, enum field field);

/* Does the row's last cell stop where no whole one would, going by the jobs above it? */
bool last_cell_is_cut(const struct header *header, const struct table_row *row,
		      const struct job *above, size_t above_count);

bool is_job_id(struct span word);
bool starts_with_id(struct span line);

/* For tables with a delimiter. */
bool fit_delimited(const struct header *header, struct span line, struct table_row *row);
size_t count_delimiters(const struct header *header, struct span line);
/* Trimmed, and without the quotes that a format may put around each cell. */
struct span header_unquote(const struct header *header, struct span cell);

#endif
