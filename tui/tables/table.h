/* The five tabs, and the rows that each makes of a model. */
#ifndef JOBTOP_TUI_TABLE_H
#define JOBTOP_TUI_TABLE_H

#include "tui/tables/column.h"

enum tab_id { TAB_JOBS, TAB_USERS, TAB_PROCESSES, TAB_QUEUE, TAB_EVENTS, TAB_COUNT };

enum { TAB_MAX_COLUMNS = 32 };

enum placing {
	IN_CSV_ONLY = 1 << 0,
	NOT_IN_CSV = 1 << 1,
	IF_NARROW = 1 << 2, /* stands in for those marked UNLESS_NARROW */
	UNLESS_NARROW = 1 << 3,
	IF_WIDE = 1 << 4,
	STRETCHES = 1 << 5, /* the last of these takes what room is left */
	HAS_TREE = 1 << 6,
};

struct tab_column {
	const struct column *column; /* NULL ends a list */
	int drop_order; /* on a narrow screen 1 goes first; 0 always stays */
	unsigned placing;
};

struct builder;

struct tab {
	const char *name; /* as for --view */
	const char *title;
	const struct tab_column *columns;
	const struct column *sort;
	unsigned csv_kinds; /* a bit for each kind of row that is no sum of other rows there */
	const char *empty; /* what it says without rows */
	void (*add_roots)(struct builder *builder);
	void (*add_children)(struct builder *builder, const struct row *parent);
};

extern const struct tab tab_jobs, tab_users, tab_processes, tab_queue, tab_events;
extern const struct tab *const tabs[TAB_COUNT];

/* NULL if the tab has none of that key. */
const struct column *tab_find_column(const struct tab *tab, const char *key);

struct order {
	const struct column *column;
	bool is_inverted;
};

bool order_ascends(struct order order);
/* Stable, in linear time. Rows without a value go last either way, and after them what has ended.
 */
void rows_sort(struct row *rows, size_t count, const struct model *model, struct order order);

struct fold {
	uint64_t key;
	bool is_open;
};

/* What the user has folded and unfolded. */
struct folds {
	enum { FOLDS_AS_USUAL, FOLDS_ALL_OPEN, FOLDS_ALL_CLOSED } others;
	LIST_OF(struct fold) chosen;
};

void folds_choose(struct folds *folds, uint64_t key, bool is_open);

/* How much starts folded, for lack of lines. */
enum crowding { CROWDING_NONE, CROWDING_FOLDS_BLOCKS, CROWDING_FOLDS_HEADINGS };

/* Which rows are wanted. Each text may be NULL. */
struct query {
	const struct tab *tab;
	struct order order;
	const struct folds *folds;
	const char *user;
	const char *filter; /* only rows that match, and what leads to them */
	const char *search; /* rows that match are shown even where they are folded away */
	bool is_tree, shows_threads;
	enum crowding crowding;
};

/* Points into its model, and so lasts until the next sample. A zeroed table is empty. */
struct table {
	struct rows rows;
	void *arena; /* a shared object that owns the bundles */
};

void table_build(struct table *table, const struct model *model, const struct query *query);
void table_release(struct table *table);

/* Every row, whatever is folded, in bytes and seconds. */
void table_write_csv(const struct model *model, const struct query *query, struct buffer *out);

#endif
