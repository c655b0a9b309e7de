/* The bottom lines: the status of the cursor's row, the time bar, and the keys worth knowing. */
#include "jobtop/text.h"
#include "tui/screen/screen.h"

enum { STATUS_LEAST_HEIGHT = 30, WIDE_KEYS_LEAST_WIDTH = 120 };

struct hint {
	const char *keys, *meaning; /* NULL ends a list; the last before it always shows */
	int key; /* that a click presses */
};

static const struct hint wide_hints[] = {
	{ "F1", "Help", PRESS_F(1) },
	{ "F2", "Setup", PRESS_F(2) },
	{ "F3", "Search", PRESS_F(3) },
	{ "F4", "Filter", PRESS_F(4) },
	{ "F5", "Tree", PRESS_F(5) },
	{ "F6", "Sort", PRESS_F(6) },
	{ "F9", "Kill", PRESS_F(9) },
	{ "s", "Snapshot", 's' },
	{ "R", "Record", 'R' },
	{ "Z", "Pause", 'Z' },
	{ "←→", "Time", PRESS_LEFT },
	{ "F10", "Quit", PRESS_F(10) },
	{ NULL },
};

static const struct hint narrow_hints[] = {
	{ "?", "Help", '?' },	      { "/", "Search", '/' },	{ "\\", "Filter", '\\' },
	{ "!", "Finding", '!' },      { "s", "Snapshot", 's' }, { "Z", "Pause", 'Z' },
	{ "←→", "Time", PRESS_LEFT }, { "q", "Quit", 'q' },	{ NULL },
};

static const struct hint detail_hints[] = {
	{ "Esc", "Back", PRESS_ESCAPE },
	{ "←→", "Time", PRESS_LEFT },
	{ "[ ]", "Zoom", ']' },
	{ "w", "Pin/unpin", 'w' },
	{ "s", "Snapshot", 's' },
	{ "k", "Kill", 'k' },
	{ "q", "Quit", 'q' },
	{ NULL },
};

static const struct hint replay_hints[] = {
	{ "←→", "Step", PRESS_LEFT }, { "Shift-←→", "1m", PRESS_SHIFT_LEFT },
	{ "!", "Next finding", '!' }, { "g", "Go to time", 'g' },
	{ "Z", "Play", 'Z' },	      { "{ }", "Speed", '}' },
	{ "[ ]", "Zoom", ']' },	      { "?", "Help", '?' },
	{ "q", "Quit", 'q' },	      { NULL },
};

static const struct hint past_hints[] = {
	{ "←→", "Step", PRESS_LEFT },
	{ "Shift-←→", "1m", PRESS_SHIFT_LEFT },
	{ "!", "Next finding", '!' },
	{ "g", "Go to time", 'g' },
	{ "Z", "Play", 'Z' },
	{ "{ }", "Speed", '}' },
	{ "[ ]", "Zoom", ']' },
	{ "?", "Help", '?' },
	{ "Esc", "Live", PRESS_ESCAPE },
	{ NULL },
};

static const struct hint *hints_of(const struct screen *screen)
{
	if (screen->detail.kind != BOOKMARK_NONE)
		return detail_hints;
	if (travel_shows_bar(screen))
		return screen->present ? past_hints : replay_hints;
	return screen->grid.width >= WIDE_KEYS_LEAST_WIDTH ? wide_hints : narrow_hints;
}

static int hint_width(const struct hint *hint)
{
	return text_width(span_of(hint->keys)) + 1 + text_width(span_of(hint->meaning));
}

static const char *meaning_now(const struct screen *screen, const struct hint *hint)
{
	if (hint->key != 'Z')
		return hint->meaning;
	return screen->travel.player && !screen->travel.is_playing ? "Play" : "Pause";
}

static void draw_hints(struct screen *screen, int y)
{
	struct grid *grid = &screen->grid;
	const struct hint *hint = hints_of(screen), *last = hint;

	while (last[1].keys)
		last++;
	for (int x = 0; hint <= last; hint++) {
		int start = x;

		if (hint != last && x + hint_width(hint) + 2 + hint_width(last) > grid->width)
			continue;
		x = grid_text(grid, x, y, grid->width, STYLE_KEY, hint->keys) + 1;
		x = grid_text(grid, x, y, grid->width, STYLE_PLAIN, meaning_now(screen, hint));
		list_push(&screen->places.buttons,
			  (struct button){ start, y, x - start, hint->key });
		x += 2;
	}
}

static bool has_status_line(const struct screen *screen)
{
	return screen->grid.height >= STATUS_LEAST_HEIGHT && screen->detail.kind == BOOKMARK_NONE;
}

int footer_height(const struct screen *screen)
{
	if (screen->is_still)
		return 0;
	return 1 + has_status_line(screen) + (travel_shows_bar(screen) ? TIME_BAR_LINES : 0);
}

static void draw_line(struct grid *grid, int y, enum style style, const char *text)
{
	grid_text(grid, 1, y, grid->width - 1, style, text);
}

void footer_draw(struct screen *screen, const struct scene *scene)
{
	struct grid *grid = &screen->grid;
	struct buffer text = { 0 };
	int y = grid->height - footer_height(screen);
	int message_y = has_status_line(screen) ? y : grid->height - 1;
	const struct row *row = view_row(&screen->view);
	const char *message = screen->message ? screen->message : screen->trouble;
	bool is_good_news = screen->message && !screen->is_bad_news;

	if (screen->is_still)
		return;
	if (message) {
		draw_line(grid, message_y, is_good_news ? STYLE_TITLE : STYLE_WARNING, message);
	} else if (has_status_line(screen) && row) {
		enum style style = status_put(scene->model, row, &text);

		draw_line(grid, y, style, buffer_text(&text));
	}
	if (travel_shows_bar(screen)) {
		buffer_clear(&text);
		travel_put_title(screen, &text);
		screen->places.time_bar_y = y + has_status_line(screen);
		time_bar_draw(grid, screen->places.time_bar_y, screen->travel.player,
			      buffer_text(&text));
	}
	if (!message || has_status_line(screen))
		draw_hints(screen, grid->height - 1);
	buffer_free(&text);
}
