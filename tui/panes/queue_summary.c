/* Above the Queue tab's table: cores over time, and totals by state, user and queue. */
#include <stdio.h>
#include <string.h>

#include "jobtop/text.h"
#include "tui/panes/chart.h"
#include "tui/panes/sheet.h"

enum { TABLE_LINES = 6, MIN_TABLE_LINES = 4, CHART_LINES = 4, MAX_CHART_LINES = 7 };
enum {
	STATES_WIDTH = 27,
	MORE_WIDTH = sizeof("  999 more") - 1,
	NAMES_WIDTH = 40,
	ROOMY_WIDTH = 100
};

static void add_capacity(struct items *items, const char *label, struct capacity capacity,
			 int bar_width, int rank)
{
	const struct {
		const char *name;
		int64_t count;
	} parts[] = { { "used", capacity.used },
		      { "free", capacity.free },
		      { "down", capacity.down } };

	if (!is_known(capacity.total))
		return;

	struct pen *pen = items_add(items, rank);

	pen_value(pen, label, STYLE_PLAIN, say_whole(capacity.total).text);
	if (bar_width && is_known(capacity.used)) {
		pen->x++;
		pen_bar(pen, STYLE_OTHER_CHART, percent_of(capacity.used, capacity.total) / 100,
			bar_width);
	} else {
		pen_put(pen, STYLE_PLAIN, ":");
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		pen_printf(pen, STYLE_PLAIN, "%s %s %s", i ? "," : "",
			   say_whole(parts[i].count).text, parts[i].name);
}

static void write_capacity(struct sheet *sheet, const struct listing *listing)
{
	int bar_width = sheet->width >= ROOMY_WIDTH ? 16 : 0;
	struct items items;

	if (!is_known(listing->slots.total) && !is_known(listing->nodes.total))
		return;
	items_begin(&items, sheet->grid);
	add_capacity(&items, "Slots", listing->slots, bar_width, RANK_ALWAYS);
	add_capacity(&items, "Nodes", listing->nodes, bar_width, 1);
	items_draw(&items, sheet_line(sheet));
}

/* Some listings give no cores, and then jobs are all that can be counted. */
static struct chart chart_of(const struct model *model, enum job_state state)
{
	const struct job_totals *totals = &model->queue->listing->totals;
	const struct history *history = &model->queue_history;
	bool has_cores = is_known(totals->cores[state]);

	if (state == JOB_RUNNING)
		return has_cores ?
			       (struct chart){ "Running cores",
					       history_series(history, &metric_running_cores) } :
			       (struct chart){ "Running jobs",
					       history_series(history, &metric_running_jobs) };
	return has_cores ? (struct chart){ "Pending cores",
					   history_series(history, &metric_pending_cores) } :
			   (struct chart){ "Pending jobs",
					   history_series(history, &metric_pending_jobs) };
}

static void write_charts(struct sheet *sheet, const struct scene *scene, int lines)
{
	static const enum job_state states[] = { JOB_RUNNING, JOB_PENDING };
	int pitch = sheet->width / 2;
	bool has_window = sheet->width >= ROOMY_WIDTH;

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		struct chart chart = chart_of(scene->model, states[i]);
		struct rect area = { sheet->x + (int)i * pitch, sheet->y, pitch - 1,
				     lines - AXIS_LINES };
		struct timeline timeline = chart_timeline(scene, area);
		struct pen pen = { sheet->grid, area.x + 2, area.y, area.x + pitch };

		if (lines > 1) {
			chart_draw(sheet->grid, area, scene, &chart);
			axis_draw(sheet->grid, area.y + area.height, scene, &timeline);
			continue;
		}
		pen_value(&pen, chart.title, STYLE_TITLE,
			  format_count(series_at(chart.series, scene->model->now_ms)).text);
		pen.x = area.x + 2 + (int)sizeof("Running cores 12.3k");
		pen_sparkline(&pen, pen.end - pen.x - (has_window ? (int)sizeof(" last 10m") : 0),
			      scene, chart.series);
		if (has_window)
			pen_printf(&pen, STYLE_LABEL, " %s", say_window(scene).text);
	}
	sheet->y += lines;
}

static void write_states(struct sheet sheet, const struct job_totals *totals, int end_y)
{
	static const struct sheet_column columns[] = {
		{ "State", 9 }, { "JOBS", 6 }, { "CORES", 6 }, { NULL }
	};
	struct sheet_table table = sheet_table(&sheet, columns);

	for (enum job_state state = 0; state < JOB_STATE_COUNT && sheet.y < end_y; state++) {
		if (totals->jobs[state] == 0 && state != JOB_RUNNING && state != JOB_PENDING)
			continue;
		sheet_row(&table, job_state_style(state), job_state_name(state));
		sheet_cell(&table, STYLE_PLAIN, say_count(totals->jobs[state]).text);
		sheet_cell(&table, STYLE_PLAIN, say_count(totals->cores[state]).text);
	}
}

static int largest_first(const void *a, const void *b)
{
	const struct named_totals *const *x = a, *const *y = b;
	const struct job_totals *first = &(*x)->totals, *second = &(*y)->totals;
	const int orders[] = {
		COMPARE(second->cores[JOB_RUNNING], first->cores[JOB_RUNNING]),
		COMPARE(second->jobs[JOB_RUNNING], first->jobs[JOB_RUNNING]),
		COMPARE(second->jobs[JOB_PENDING], first->jobs[JOB_PENDING]),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i];
	return strcmp((*x)->name, (*y)->name);
}

/* Grid Engine chooses a job's queue only when it starts, so waiting jobs are in none. */
static struct named_totals without_queue(const struct listing *listing)
{
	struct named_totals rest = { "(none)", listing->totals };

	for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
		for (size_t i = 0; i < listing->queue_count; i++) {
			rest.totals.jobs[state] -= listing->queues[i].totals.jobs[state];
			if (is_known(rest.totals.cores[state]))
				rest.totals.cores[state] -= listing->queues[i].totals.cores[state];
		}
	}
	return rest;
}

static bool has_jobs(const struct named_totals *entry)
{
	return entry->totals.jobs[JOB_RUNNING] > 0 || entry->totals.jobs[JOB_PENDING] > 0;
}

struct ranking {
	const struct named_totals **items;
	size_t count, capacity;
};

/* `rest` may be NULL. */
static struct ranking ranking_of(const struct named_totals *names, size_t count,
				 const struct named_totals *rest)
{
	struct ranking ranking = { 0 };

	for (size_t i = 0; i < count; i++)
		list_push(&ranking, &names[i]);
	if (rest && has_jobs(rest))
		list_push(&ranking, rest);
	list_sort(&ranking, largest_first);
	return ranking;
}

/* "Users   bob 3r 152p  alice 1r 1p  7 more" */
static void write_names_briefly(struct sheet *sheet, const char *title,
				const struct ranking *sorted)
{
	struct pen pen = sheet_line(sheet);
	size_t shown = 0;

	pen_printf(&pen, STYLE_TITLE, "%-6s", title);
	for (; shown < sorted->count; shown++) {
		const struct named_totals *entry = sorted->items[shown];
		char counts[2 * sizeof(struct words) + sizeof(" r p")];
		int width = snprintf(counts, sizeof(counts), " %sr %sp",
				     say_count(entry->totals.jobs[JOB_RUNNING]).text,
				     say_count(entry->totals.jobs[JOB_PENDING]).text);

		width += 2 + text_width(span_of(entry->name));
		if (pen.x + width + (shown + 1 < sorted->count ? MORE_WIDTH : 0) > pen.end)
			break;
		pen_printf(&pen, STYLE_PLAIN, "  %s", entry->name);
		pen_put(&pen, STYLE_LABEL, counts);
	}
	if (shown < sorted->count)
		pen_printf(&pen, STYLE_LABEL, "  %zu more", sorted->count - shown);
}

static void write_names(struct sheet sheet, const char *title, const struct ranking *sorted,
			int end_y)
{
	const struct sheet_column columns[] = {
		{ title, 8 }, { "RUN", 5 }, { "CORES", 5 }, { "PEND", 5 }, { "CORES", 5 }, { NULL },
	};
	struct sheet_table table = sheet_table(&sheet, columns);
	size_t room = (size_t)(end_y - sheet.y);
	size_t shown = sorted->count <= room ? sorted->count : room - 1;

	for (size_t i = 0; i < shown; i++) {
		const struct job_totals *totals = &sorted->items[i]->totals;

		sheet_row(&table, STYLE_PLAIN, sorted->items[i]->name);
		sheet_cell(&table, STYLE_PLAIN, say_count(totals->jobs[JOB_RUNNING]).text);
		sheet_cell(&table, STYLE_LABEL, say_count(totals->cores[JOB_RUNNING]).text);
		sheet_cell(&table, STYLE_PLAIN, say_count(totals->jobs[JOB_PENDING]).text);
		sheet_cell(&table, STYLE_LABEL, say_count(totals->cores[JOB_PENDING]).text);
	}
	sheet_more(&sheet, sorted->count - shown);
}

/* On a narrow screen the states go, as the header has their jobs too; then the queues. */
static void write_tables(struct sheet *sheet, const struct listing *listing,
			 const struct ranking *users, const struct ranking *queues, int lines)
{
	struct sheet part = *sheet;
	int end_y = sheet->y + lines, end_x = sheet->x + sheet->width;
	bool has_queues = sheet->width >= 2 * NAMES_WIDTH;

	if (sheet->width >= STATES_WIDTH + 2 * NAMES_WIDTH) {
		part.width = STATES_WIDTH;
		write_states(part, &listing->totals, end_y);
		part.x += STATES_WIDTH + 1;
	}
	part.width = (end_x - part.x + 1) / (has_queues ? 2 : 1) - 1;
	write_names(part, "User", users, end_y);
	part.x += part.width + 1;
	if (has_queues)
		write_names(part, "Queue", queues, end_y);
	sheet->y = end_y;
}

static void write_totals(struct sheet *sheet, const struct listing *listing, int lines,
			 bool is_brief)
{
	struct named_totals unqueued = without_queue(listing);
	struct ranking users = ranking_of(listing->users, listing->user_count, NULL);
	struct ranking queues = ranking_of(listing->queues, listing->queue_count, &unqueued);

	if (!is_brief)
		write_tables(sheet, listing, &users, &queues, lines);
	if (is_brief && lines > 0)
		write_names_briefly(sheet, "Users", &users);
	if (is_brief && lines > 1)
		write_names_briefly(sheet, "Queues", &queues);
	list_free(&users);
	list_free(&queues);
}

/* Beyond the usual lines, they take only what leaves room for charts. */
static int lines_for_totals(const struct listing *listing, int room)
{
	size_t states = 2;

	for (enum job_state state = JOB_HELD; state < JOB_STATE_COUNT; state++)
		states += listing->totals.jobs[state] > 0;

	size_t rows = MAX(MAX(listing->user_count, listing->queue_count + 1), states);

	size_t most = (size_t)MAX(TABLE_LINES, room - CHART_LINES - 1);

	return (int)MIN(1 + rows, MAX(1 + states, most));
}

int queue_summary_draw(struct grid *grid, struct rect area, const struct scene *scene)
{
	const struct listing *listing = scene->model->queue->listing;
	struct sheet sheet = { grid, area.x, area.y, area.width };

	if (!listing || area.height < 1)
		return 0;
	if (area.height > 1)
		write_capacity(&sheet, listing);

	int room = area.y + area.height - sheet.y;
	bool is_brief = room <= MIN_TABLE_LINES;
	int table_lines = MIN(is_brief ? 2 : lines_for_totals(listing, room), room - 1);
	int chart_lines = MIN(room - table_lines, MAX_CHART_LINES);

	write_charts(&sheet, scene, chart_lines > CHART_LINES ? chart_lines : 1);
	write_totals(&sheet, listing, table_lines, is_brief);
	return sheet.y - area.y;
}
