#include "tui/screen/loop.h"

#include "tui/screen/errand.h"
#include "tui/screen/live.h"
#include "tui/screen/terminal.h"

/* Keys that come faster than frames share one, but not for longer than this. */
enum { LONGEST_UNDRAWN_MS = 50 };

/* While a long recording is read, its time bar fills. */
enum { PROGRESS_MS = 500 };

static void show(struct screen *screen)
{
	int width, height;

	errands_collect(screen);
	terminal_size(&width, &height);
	screen_draw(screen, width, height);
	live_unlock(screen->live);
	terminal_show(&screen->grid, &screen->theme);
	live_lock(screen->live);
}

static void note_sample(void *screen)
{
	capture_continue(screen);
	terminal_wake();
}

bool screen_run(struct screen *screen, struct error *err)
{
	int64_t shown_ms = screen->now_ms = clock_monotonic_ms();
	bool has_changed = false;

	show(screen);
	if (screen->live && !live_start(screen->live, &screen->wanted, note_sample, screen, err))
		return false;
	while (!screen->wants_to_quit) {
		struct input input;
		int64_t idle_ms = has_changed ? 0 : screen_idle_ms(screen);

		live_unlock(screen->live);

		enum terminal_news news = terminal_wait(idle_ms, &input);

		live_lock(screen->live);
		screen->now_ms = clock_monotonic_ms();
		if (news == TERMINAL_ENDED)
			break;
		if (news == TERMINAL_INPUT)
			screen_input(screen, input);
		/* In the past, the time bar grows with each sample. */
		screen->travel.needs_survey |= news == TERMINAL_WOKEN && travel_shows_bar(screen);
		if (news != TERMINAL_QUIET)
			has_changed = true;
		else if (!has_changed)
			has_changed =
				screen_work(screen) || screen->now_ms - shown_ms > PROGRESS_MS;
		if (has_changed &&
		    (news != TERMINAL_INPUT || screen->now_ms - shown_ms > LONGEST_UNDRAWN_MS)) {
			show(screen);
			shown_ms = clock_monotonic_ms();
			has_changed = false;
		}
	}
	return true;
}
