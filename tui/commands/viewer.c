#include "tui/commands/viewer.h"

#include <unistd.h>

#include "jobtop/file.h"
#include "tui/screen/errand.h"
#include "tui/screen/live.h"
#include "tui/screen/loop.h"
#include "tui/screen/rescue.h"
#include "tui/screen/snapshot.h"
#include "tui/screen/terminal.h"

const struct picture usual_picture = {
	.format = "text", .tab = TAB_JOBS, .width = 120, .height = 36
};

int viewer_save(const struct invocation *invocation, struct model *model,
		const struct picture *picture)
{
	struct screen screen;
	struct buffer bytes = { 0 };
	struct error err;

	if (!screen_init(&screen, &invocation->settings, &err))
		return command_misused(invocation, &err);
	screen.present = model;
	screen.is_still = true;
	screen.view.tab = picture->tab;
	screen_draw(&screen, picture->width, picture->height);

	bool done = snapshot_write(&screen, picture->format, &bytes, &err) &&
		    file_save(picture->path, buffer_span(&bytes), &err);

	buffer_free(&bytes);
	screen_free(&screen);
	return done ? EXIT_DONE : command_failed(invocation, &err);
}

int viewer_save_live(const struct invocation *invocation, int64_t watch_ms,
		     const struct picture *picture)
{
	struct monitor *monitor = monitor_open(&invocation->settings);

	monitor_watch(monitor, watch_ms);
	command_warn_of_logs(monitor_model(monitor)->sample);

	int status = viewer_save(invocation, monitor_model(monitor), picture);

	monitor_close(monitor);
	return status;
}

static bool open_terminal(const struct invocation *invocation)
{
	struct error err;

	if (!isatty(STDOUT_FILENO))
		return false;
	if (terminal_open(invocation->settings.screen.mouse, &err))
		return true;
	error_set(&err, "%s, so here is one snapshot", err.message);
	command_warn(err.message);
	return false;
}

static int run_and_close(const struct invocation *invocation, struct screen *screen)
{
	struct live *live = screen->live;
	struct error err;
	bool done = screen_run(screen, &err);

	live_unlock(live);
	terminal_close();
	live_lock(live);
	capture_stop(screen);
	done = done && errands_settle(screen, &err);
	screen_free(screen);
	if (live)
		live_close(live);
	rescue_finish();
	return done ? EXIT_DONE : command_failed(invocation, &err);
}

int viewer_run_live(const struct invocation *invocation)
{
	struct screen screen;
	struct error err;

	if (!screen_init(&screen, &invocation->settings, &err))
		return command_misused(invocation, &err);
	if (!open_terminal(invocation)) {
		screen_free(&screen);
		return viewer_save_live(invocation, invocation->settings.delay_ms, &usual_picture);
	}
	screen.live = live_open(&invocation->settings);
	screen.present = monitor_model(live_monitor(screen.live));
	return run_and_close(invocation, &screen);
}

int viewer_run_replay(const struct invocation *invocation, struct player *player, const char *name)
{
	struct screen screen;
	struct error err;

	if (!screen_init(&screen, &invocation->settings, &err)) {
		player_close(player);
		return command_misused(invocation, &err);
	}
	screen_replay(&screen, player, name);
	if (open_terminal(invocation))
		return run_and_close(invocation, &screen);
	while (player_refine(player, SECOND_MS))
		continue;

	int status = viewer_save(invocation, player_model(player), &usual_picture);

	if (player_damage(player, name, &err))
		command_warn(err.message);
	if (model_misses_pins(player_model(player), &err))
		command_warn(err.message);
	screen_free(&screen);
	return status;
}
