/* Pausing, going back and playing, in the live screen's recent past as in a recording. */
#include <limits.h>

#include "tui/screen/actions.h"
#include "tui/screen/live.h"

enum { WORK_BUDGET_MS = 10, SHORTEST_FRAME_MS = 100 };

static const int speeds[] = { 1, 2, 5, 10, 30, 60, 300 };
static const int64_t windows_ms[] = {
	MINUTE_MS, 2 * MINUTE_MS, 5 * MINUTE_MS, 10 * MINUTE_MS, 30 * MINUTE_MS,
	HOUR_MS,   3 * HOUR_MS,	  6 * HOUR_MS,	 12 * HOUR_MS,	 DAY_MS,
};

/* Leaves the present, if the screen is there. False if there is no past to go to. */
static bool depart(struct screen *screen)
{
	struct travel *travel = &screen->travel;

	if (!travel->player && screen->live) {
		travel->player = player_open_memory(live_past(screen->live), screen->settings);
		travel->needs_refining = screen->view.is_outdated = true;
	}
	if (!travel->player)
		screen_say(screen, "There is no history yet");
	return travel->player;
}

static void note_move(struct screen *screen)
{
	screen->travel.has_moved = screen->travel.needs_refining = screen->travel.needs_survey =
		true;
	screen->view.is_outdated = true;
}

void travel_home(struct screen *screen)
{
	player_close(screen->travel.player);
	screen->travel = (struct travel){ .speed = screen->travel.speed };
	screen->view.is_outdated = true;
}

static int64_t shown_wall_ms(struct screen *screen)
{
	return screen_model(screen)->sample->wall_ms;
}

static void seek(struct screen *screen, int64_t wall_ms)
{
	player_seek(screen->travel.player, wall_ms,
		    screen->window_ms ? screen->window_ms : 10 * MINUTE_MS);
	screen->travel.needs_refining = screen->view.is_outdated = true;
}

void travel_to(struct screen *screen, int64_t wall_ms)
{
	if (!depart(screen))
		return;
	if (wall_ms < player_first_wall_ms(screen->travel.player))
		screen_say(screen, "The history starts at %s",
			   format_time(player_first_wall_ms(screen->travel.player), "%T").text);
	seek(screen, wall_ms);
	note_move(screen);
	screen->travel.is_playing = false;
}

/* Past the end of the live screen's history lies the present. */
static void step(struct screen *screen, int samples)
{
	bool has_moved = player_step(screen->travel.player, samples);

	note_move(screen);
	if (has_moved)
		return;
	screen->travel.is_playing = false;
	if (samples > 0 && screen->present)
		travel_home(screen);
	else
		screen_say(screen, "This is the %s sample", samples > 0 ? "last" : "first");
}

void action_step(struct screen *screen, int samples)
{
	if ((samples < 0 || screen->travel.player) && depart(screen)) {
		screen->travel.is_playing = false;
		step(screen, samples);
	}
}

void action_skip_minutes(struct screen *screen, int minutes)
{
	if (minutes > 0 && !screen->travel.player)
		return;

	int64_t from_ms = shown_wall_ms(screen), to_ms = from_ms + minutes * MINUTE_MS;

	if (screen->present && to_ms >= screen->present->sample->wall_ms) {
		travel_home(screen);
		return;
	}
	travel_to(screen, to_ms);
	/* A gap of more than a minute would be a wall. */
	if (minutes > 0 && shown_wall_ms(screen) == from_ms)
		step(screen, 1);
}

void travel_to_event(struct screen *screen, const struct event *event)
{
	int64_t wall_ms = event->wall_ms;

	screen_say(screen, "%s %s", format_time(wall_ms, "%T").text, event->text);
	travel_to(screen, wall_ms);
	/* An event from a log has its own time, and is first seen in the sample after it. */
	if (screen->travel.player && shown_wall_ms(screen) < wall_ms &&
	    player_step(screen->travel.player, 1))
		note_move(screen);
}

/* The nearest past `from_ms`, or NULL. The live model has met all the events of its past. */
static const struct event *event_beyond(const struct screen *screen, int64_t from_ms, int direction,
					bool only_findings)
{
	const struct model *model =
		screen->present ? screen->present : player_overview(screen->travel.player);

	for (size_t n = 0; n < model->events.count; n++) {
		const struct event *event =
			&model->events.items[direction > 0 ? n : model->events.count - 1 - n];

		if (COMPARE(event->wall_ms, from_ms) == direction &&
		    (!only_findings || event->kind == EVENT_FINDING_RAISED))
			return event;
	}
	return NULL;
}

static void say_missing(struct screen *screen, const char *what)
{
	bool is_reading = !screen->present && screen->travel.needs_survey;

	screen_say(screen, "No %s%s", what, is_reading ? " so far; still reading" : "");
}

void action_next_event(struct screen *screen, int direction)
{
	const struct model *model = screen_model(screen);
	/* What happened since the sample before is part of the moment shown. */
	int64_t from_ms = direction > 0 ? model->now_ms : MIN(model->before_ms + 1, model->now_ms);
	const struct event *event =
		event_beyond(screen, model_wall_ms(model, from_ms), direction, false);

	if (event)
		travel_to_event(screen, event);
	else
		say_missing(screen, direction > 0 ? "later event" : "earlier event");
}

void travel_to_next_finding(struct screen *screen)
{
	const struct event *event = event_beyond(screen, shown_wall_ms(screen), 1, true);

	if (!event)
		event = event_beyond(screen, INT64_MIN, 1, true);
	if (event)
		travel_to_event(screen, event);
	else
		say_missing(screen, "findings");
}

static void go_to_time(struct screen *screen, const char *text)
{
	bool was_live = !screen->travel.player;
	struct error err;
	int64_t wall_ms;

	if (!*text || !depart(screen))
		return;
	if (player_parse_time(screen->travel.player, text, &wall_ms, &err)) {
		travel_to(screen, wall_ms);
		return;
	}
	screen_complain(screen, "%s", err.message);
	if (was_live)
		travel_home(screen);
}

ACTION(action_go_to_time)
{
	static const struct prompt prompt = { .label = "Go to time (HH:MM or HH:MM:SS)",
					      .accepted = go_to_time };

	prompt_open(screen, &prompt, NULL);
}

ACTION(action_pause)
{
	struct travel *travel = &screen->travel;

	if (!travel->player) {
		depart(screen);
	} else if (!travel_shows_bar(screen)) {
		travel_home(screen);
	} else {
		bool is_over = !screen->present &&
			       shown_wall_ms(screen) >= player_last_wall_ms(travel->player);

		travel->is_playing = !travel->is_playing;
		travel->next_step_ms = screen->now_ms;
		if (travel->is_playing && is_over && player_step(travel->player, -INT_MAX))
			note_move(screen);
	}
}

void action_speed(struct screen *screen, int direction)
{
	size_t *speed = &screen->travel.speed;

	*speed = direction > 0 ? MIN(*speed + 1, ARRAY_SIZE(speeds) - 1) : MAX(*speed, 1) - 1;
	screen->travel.next_step_ms = screen->now_ms;
	if (!travel_shows_bar(screen))
		screen_say(screen, "The past will play at x%d", speeds[*speed]);
}

void action_zoom(struct screen *screen, int direction)
{
	struct scene scene = screen_scene(screen);
	int64_t before_ms = scene_window_ms(&scene);
	size_t last = ARRAY_SIZE(windows_ms) - 1, i = direction > 0 ? 0 : last;

	while (i != (direction > 0 ? last : 0) && COMPARE(windows_ms[i], before_ms) != direction)
		i = direction > 0 ? i + 1 : i - 1;
	screen->window_ms = windows_ms[i];
	screen_say(screen, "Charts span %s",
		   format_duration((double)screen->window_ms / 1000).text);
	if (screen->travel.player)
		seek(screen, scene.model->sample->wall_ms);
}

bool travel_shows_bar(const struct screen *screen)
{
	return screen->travel.player && (screen->travel.has_moved || !screen->present);
}

void travel_put_title(const struct screen *screen, struct buffer *out)
{
	if (screen->present)
		buffer_puts(out, "PAST");
	else
		buffer_printf(out, "REPLAY %s", screen->replay_name);
	buffer_printf(out, "  %s  x%d", screen->travel.is_playing ? "playing" : "paused",
		      speeds[screen->travel.speed]);
}

/* By samples rather than by the clock, so that a gap takes no time to cross. */
static void play(struct screen *screen)
{
	int64_t interval_ms = MAX(1, screen_model(screen)->sample->interval_ms);
	int64_t speed = speeds[screen->travel.speed];
	int64_t samples = (SHORTEST_FRAME_MS * speed - 1) / interval_ms + 1;

	screen->travel.next_step_ms =
		screen->now_ms + MIN(interval_ms, MINUTE_MS) * samples / speed;
	step(screen, (int)samples);
}

static void report_survey(struct screen *screen)
{
	struct travel *travel = &screen->travel;
	struct error flaw;

	if (screen->present || travel->needs_survey || travel->has_told_of_flaw)
		return;
	travel->has_told_of_flaw = player_damage(travel->player, screen->replay_name, &flaw) ||
				   model_misses_pins(player_overview(travel->player), &flaw);
	if (travel->has_told_of_flaw)
		screen_complain(screen, "%s", flaw.message);
}

bool screen_work(struct screen *screen)
{
	struct travel *travel = &screen->travel;

	if (travel->is_playing && screen->now_ms >= travel->next_step_ms) {
		play(screen);
		return true;
	}
	if (travel->needs_refining) {
		travel->needs_refining = player_refine(travel->player, WORK_BUDGET_MS);
		screen->view.is_outdated = true;
		return !travel->needs_refining;
	}
	if (travel->needs_survey) {
		travel->needs_survey = player_survey(travel->player, WORK_BUDGET_MS);
		report_survey(screen);
		return !travel->needs_survey;
	}
	return false;
}

int64_t screen_idle_ms(const struct screen *screen)
{
	const struct travel *travel = &screen->travel;

	if (travel->needs_refining || travel->needs_survey)
		return 0;
	if (travel->is_playing)
		return MAX(0, travel->next_step_ms - screen->now_ms);
	return screen->awaits_errand ? SECOND_MS : -1;
}
