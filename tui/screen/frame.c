/* One frame: the panes on top, the open tab or the details, the footer, and any dialog. */
#include <stdio.h>

#include "jobtop/text.h"
#include "tui/screen/screen.h"

enum { ROOMY_HEIGHT = 30 };

static const char *mode_of(struct screen *screen, const struct model *model)
{
	if (screen->is_still)
		return "SNAPSHOT";
	if (!screen->present)
		return "REPLAY";
	if (!screen->travel.player)
		return "LIVE";
	if (!screen->travel.has_moved)
		return "PAUSED";

	int64_t behind_ms = screen->present->sample->wall_ms - model->sample->wall_ms;

	snprintf(screen->mode.text, sizeof(screen->mode.text), "PAST -%s",
		 format_duration(round((double)MAX(behind_ms, 0) / 1000)).text);
	return screen->mode.text;
}

struct scene screen_scene(struct screen *screen)
{
	const struct model *model = screen_model(screen);

	return (struct scene){
		.model = model,
		.mode = mode_of(screen, model),
		.is_recording = screen->capture != NULL,
		.window_ms = screen->window_ms,
		.user = screen->view.user,
	};
}

/* Returns the column after the last. */
static int draw_tabs(struct screen *screen, int y)
{
	struct grid *grid = &screen->grid;
	bool is_tight = grid->width < 64;
	int x = 1;

	grid_fill(grid, (struct rect){ 0, y, grid->width, 1 }, STYLE_RULE, L'─');
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
		bool is_open = tab == screen->view.tab;
		const char *title = is_tight && !is_open ? "" : tabs[tab]->title;
		int key = '1' + (int)tab;
		int end =
			grid_printf(grid, x, y, grid->width, is_open ? STYLE_SELECTED : STYLE_PLAIN,
				    "%c%c%s%s%c", is_open ? '[' : ' ', key, *title ? " " : "",
				    title, is_open ? ']' : ' ');

		list_push(&screen->places.buttons, (struct button){ x, y, end - x, key });
		x = end + 1;
	}
	return x;
}

/* Why rows are missing, and how far down the window is. */
static void put_narrowing(struct view *view, size_t height, struct buffer *out)
{
	size_t count = view->table.rows.count, top = view_page(view)->top;

	if (view->user)
		buffer_printf(out, " user %.20s ", view->user);
	if (view->filter)
		buffer_printf(out, " filter %.20s ", view->filter);
	if (count > height)
		buffer_printf(out, " %zu-%zu of %zu ", top + 1, top + height, count);
}

static void draw_tab_line(struct screen *screen, int y)
{
	static const char here[] = " on this node ", there[] = " in the queue ";
	struct grid *grid = &screen->grid;
	struct buffer note = { 0 };
	int start = draw_tabs(screen, y), divider = view_page(&screen->view)->layout.divider_x;

	put_narrowing(&screen->view, (size_t)screen->places.rows.height, &note);

	int end = MAX(start, grid->width - 1 - text_width(buffer_span(&note)));

	if (divider >= start && divider < end)
		grid_text(grid, divider, y, 1, STYLE_RULE, "┬");
	if (divider - (int)sizeof(here) >= start && divider + (int)sizeof(there) < end) {
		grid_text(grid, divider - (int)sizeof(here), y, grid->width, STYLE_LABEL, here);
		grid_text(grid, divider + 2, y, grid->width, STYLE_LABEL, there);
	}
	grid_text(grid, end, y, grid->width - end,
		  screen->view.user || screen->view.filter ? STYLE_SELECTED : STYLE_LABEL,
		  buffer_text(&note));
	buffer_free(&note);
}

static void draw_why_empty(struct screen *screen, const struct model *model)
{
	const struct view *view = &screen->view;
	struct grid *grid = &screen->grid;
	int x = LAYOUT_MARGIN, y = screen->places.rows.y, width = grid->width - x;

	if (view->tab == TAB_QUEUE && !model->queue->listing)
		grid_printf(grid, x, y, width, STYLE_LABEL, "No queue: %s",
			    model->queue->error ? model->queue->error : "no scheduler found");
	else if (view->filter)
		grid_printf(grid, x, y, width, STYLE_LABEL,
			    "No rows match \"%s\"; Esc clears the filter", view->filter);
	else if (view->user)
		grid_printf(grid, x, y, width, STYLE_LABEL, "Nothing of %s's here%s", view->user,
			    screen->is_still ? "" : "; Esc shows all users");
	else
		grid_text(grid, x, y, width, STYLE_LABEL, tabs[view->tab]->empty);
}

/* Folds more once the rows overflow; for good, so that they do not jump to and fro. */
static void fold_as_needed(struct screen *screen)
{
	struct view *view = &screen->view;
	const struct folds *folds = &view_page(view)->folds;
	enum crowding most = screen->grid.height < ROOMY_HEIGHT ? CROWDING_FOLDS_HEADINGS :
								  CROWDING_FOLDS_BLOCKS;

	if (view->tab != TAB_JOBS || folds->chosen.count || folds->others != FOLDS_AS_USUAL ||
	    view->filter || view->search)
		return;
	while (view->crowding < most &&
	       view->table.rows.count > (size_t)screen->places.rows.height) {
		view_keep_unfolded(view);
		view->crowding++;
		view->is_outdated = true;
		screen_model(screen);
	}
}

static void draw_rows(struct screen *screen, const struct scene *scene)
{
	struct view *view = &screen->view;
	struct page *page = view_page(view);
	struct grid *grid = &screen->grid;
	struct rect area = screen->places.rows;
	struct query query = view_query(view);
	size_t end = MIN(view->table.rows.count, page->top + (size_t)area.height);

	for (size_t i = page->top; i < end; i++)
		layout_measure(&page->layout, query.tab, scene->model, &view->table.rows.items[i]);
	layout_fit(&page->layout, &query, scene->model, &view->hidden_columns, grid->width);
	layout_draw_headings(&page->layout, grid, area.y - 1, page->order);
	if (page->layout.divider_x && view->table.rows.count)
		grid_fill(grid,
			  (struct rect){ page->layout.divider_x, area.y - 1, 1, area.height + 1 },
			  STYLE_RULE, L'│');
	for (size_t i = page->top; i < end; i++) {
		int y = area.y + (int)(i - page->top);

		layout_draw_row(&page->layout, grid, y, scene, &view->table.rows.items[i]);
		if (i == page->cursor && !screen->is_still) {
			grid_text(grid, LAYOUT_MARGIN - 1, y, 1, STYLE_CURSOR, ">");
			grid_restyle(grid, (struct rect){ LAYOUT_MARGIN - 1, y, grid->width, 1 },
				     STYLE_CURSOR);
		}
	}
}

static void draw_table(struct screen *screen, const struct scene *scene, int bottom)
{
	struct grid *grid = &screen->grid;
	struct places *places = &screen->places;

	places->top_height = top_draw(grid, scene, places->top_lines);

	/* With the time bar, a small screen has no room for all the panes. */
	int tabs_y = MIN(places->top_height, bottom - 3), y = tabs_y + 1;

	places->top_height = tabs_y;
	grid_fill(grid, (struct rect){ 0, tabs_y, grid->width, grid->height }, STYLE_PLAIN, ' ');
	if (screen->view.tab == TAB_QUEUE)
		y += queue_summary_draw(grid, (struct rect){ 0, y, grid->width, (bottom - y) / 3 },
					scene);
	places->rows = (struct rect){ 0, y + 1, grid->width, bottom - y - 1 };
	fold_as_needed(screen);
	view_scroll(&screen->view, (size_t)places->rows.height);
	draw_rows(screen, scene);
	if (screen->view.table.rows.count == 0)
		draw_why_empty(screen, scene->model);
	draw_tab_line(screen, tabs_y);
}

static void draw_details(struct screen *screen, const struct scene *scene, int bottom)
{
	struct subject subject = screen_subject(screen);
	struct rect area = { 0, 0, screen->grid.width, bottom };

	screen->places.rows = area;
	if (subject_is_empty(subject)) {
		grid_printf(&screen->grid, 1, 1, area.width - 1, STYLE_LABEL, "%s; Esc goes back",
			    screen->travel.player ? "It is not there at this time" : "It has gone");
		return;
	}

	if (subject.member && !subject.member->exited_ms)
		screen_watch(screen, subject.member);

	int furthest = detail_draw(&screen->grid, area, scene, subject, screen->detail_scroll);

	if (screen->detail_scroll > furthest) {
		screen->detail_scroll = furthest;
		grid_fill(&screen->grid, area, STYLE_PLAIN, ' ');
		detail_draw(&screen->grid, area, scene, subject, furthest);
	}
}

void screen_draw(struct screen *screen, int width, int height)
{
	struct places *places = &screen->places;

	if (height > screen->grid.height) {
		screen->view.crowding = CROWDING_NONE;
		screen->view.is_outdated = true;
	}
	grid_reset(&screen->grid, width, height, screen->settings->screen.ascii);
	places->buttons.count = 0;
	places->top_height = places->time_bar_y = 0;
	places->rows = (struct rect){ 0 };
	if (width < SCREEN_LEAST_WIDTH || height < SCREEN_LEAST_HEIGHT) {
		grid_printf(&screen->grid, 0, 0, width, STYLE_PLAIN, "jobtop needs %dx%d",
			    SCREEN_LEAST_WIDTH, SCREEN_LEAST_HEIGHT);
		return;
	}

	struct scene scene = screen_scene(screen);
	int bottom = height - footer_height(screen);

	if (screen->detail.kind == BOOKMARK_NONE)
		draw_table(screen, &scene, bottom);
	else
		draw_details(screen, &scene, bottom);
	footer_draw(screen, &scene);
	if (screen->dialog) {
		places->buttons.count = 0;
		screen->dialog->draw(screen, screen->dialog);
	}
	screen_note_wanted(screen);
}
