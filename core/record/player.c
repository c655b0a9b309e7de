#include "player.h"

#include "recorder.h"
#include "replay.h"

/* Budgets of work. */
enum {
	JUMP_US = 80 * 1000,
	STEP_US = 25 * 1000, /* back: a held key makes many */
	SKETCH_US = 400 * 1000,
	REFINE_US = 4000 * 1000,
};

#define FIRST_WINDOW_MS (10 * MINUTE_MS)

struct player {
	const struct settings *settings;
	struct timeline *timeline;
	int64_t window_ms;
	struct replay *shown; /* fed when its model is asked for, so moves in a row cost one */
	bool is_refined;
	struct replay *finer; /* to take its place; or NULL */
	struct replay *survey;
	struct replay *sketch; /* a skim, which stands in for the survey until that is complete */
	const struct sample *typical; /* for estimates of work */
};

static struct replay *new_replay(const struct player *player, struct spot target, int64_t budget_us)
{
	return replay_new(player->timeline, player->settings, target, player->window_ms,
			  effort_for(player->typical, budget_us));
}

static void show(struct player *player, struct replay *replay, bool is_refined)
{
	replay_free(player->shown);
	player->shown = replay;
	player->is_refined = is_refined || replay_is_whole(replay);
}

static void start_over(struct player *player, struct spot target, int64_t budget_us)
{
	const struct sample *latest = player->shown ? player->shown->cursor.sample : NULL;

	if (latest) {
		shared_unref(player->typical);
		player->typical = shared_ref(latest);
	}
	replay_free(player->finer);
	player->finer = NULL;
	show(player, new_replay(player, target, budget_us), false);
}

/* A new reference to the sample of the last key that can be read; or NULL. */
static const struct sample *read_last_key(struct tape *tape)
{
	struct cursor cursor = { .tape = tape };
	struct spot key = { tape_end(tape) };

	while (spot_before(tape, key.offset, &key) && key.frame.key_bytes == 0)
		continue;

	const struct sample *sample = cursor_go(&cursor, &key) ? shared_ref(cursor.sample) : NULL;

	cursor_free(&cursor);
	return sample;
}

struct player *player_open_tape(struct tape *tape, const struct settings *settings)
{
	struct player *player = xmalloc(sizeof(*player));

	*player = (struct player){ settings, xmalloc(sizeof(*player->timeline)), FIRST_WINDOW_MS };
	*player->timeline = (struct timeline){ .tape = tape };
	timeline_refresh(player->timeline);
	player->typical = read_last_key(tape);
	if (!player->typical || player->timeline->takes.count == 0) {
		player_close(player);
		return NULL;
	}
	start_over(player, timeline_at_index(player->timeline, INT64_MAX), JUMP_US);
	player->survey = new_replay(player, timeline_at_index(player->timeline, 0), 0);
	player->sketch =
		replay_new(player->timeline, settings, player->shown->target,
			   player->timeline->last_wall_ms - player->timeline->first_wall_ms,
			   effort_for(player->typical, SKETCH_US));
	return player;
}

struct player *player_open(const char *path, const struct settings *settings, struct error *err)
{
	struct tape *tape = tape_open(path, err);

	if (!tape || !spot_check_joins(tape, path, err)) {
		tape_close(tape);
		return NULL;
	}

	struct player *player = player_open_tape(tape, settings);

	if (!player)
		error_set(err, "%s holds no samples that can be read", path);
	return player;
}

struct player *player_open_memory(const struct recorder *memory, const struct settings *settings)
{
	return player_open_tape(tape_open_reel(recorder_reel(memory)), settings);
}

void player_close(struct player *player)
{
	if (!player)
		return;
	replay_free(player->shown);
	replay_free(player->finer);
	replay_free(player->survey);
	replay_free(player->sketch);
	shared_unref(player->typical);
	tape_close(player->timeline->tape);
	timeline_free(player->timeline);
	free(player->timeline);
	free(player);
}

struct model *player_model(const struct player *player)
{
	while (replay_feed(player->shown))
		continue;
	/* The file has changed since it was opened. */
	if (!player->shown->model->sample)
		model_feed(player->shown->model, player->typical);
	return player->shown->model;
}

int64_t player_first_wall_ms(const struct player *player)
{
	timeline_refresh(player->timeline);
	return player->timeline->first_wall_ms;
}

int64_t player_last_wall_ms(const struct player *player)
{
	timeline_refresh(player->timeline);
	return player->timeline->last_wall_ms;
}

/* A short way forward, the same model goes on. */
static void move(struct player *player, struct spot target, int64_t budget_us)
{
	struct replay *shown = player->shown;
	const struct spot *from = shown->cursor.sample ? &shown->cursor.spot : &shown->target;
	int64_t samples = timeline_index_of(player->timeline, &target) -
			  timeline_index_of(player->timeline, from);

	if (target.offset == shown->target.offset)
		return;
	if (target.offset < shown->target.offset || from->offset < player->timeline->start ||
	    samples > MAX(JUMP_US / effort_for(player->typical, 0).feed_us, 1)) {
		start_over(player, target, budget_us);
		return;
	}
	shown->target = target;
	if (player->finer)
		player->finer->target = target;
}

static struct spot spot_at_distance(const struct player *player, const struct spot *from,
				    int samples)
{
	return timeline_at_index(player->timeline,
				 timeline_index_of(player->timeline, from) + samples);
}

/* Damage can leave the sample shown well before the target, so steps count from the sample. */
static struct spot spot_shown(const struct player *player)
{
	player_model(player);
	return player->shown->cursor.spot;
}

static bool step_back(struct player *player, int samples)
{
	/* A replay that has not begun is about to be replaced, and is not worth feeding. */
	struct spot from =
		player->shown->cursor.sample ? spot_shown(player) : player->shown->target;
	struct spot target = spot_at_distance(player, &from, samples);

	if (target.offset >= from.offset)
		return false;
	move(player, target, STEP_US);
	return true;
}

static bool step_forward(struct player *player, int samples)
{
	struct spot from = spot_shown(player);

	move(player, spot_at_distance(player, &from, samples), JUMP_US);
	if (spot_shown(player).offset > from.offset)
		return true;
	if (!replay_overrun(player->shown))
		return false;
	if (player->finer)
		player->finer->target = player->shown->target;
	return true;
}

bool player_step(struct player *player, int samples)
{
	timeline_refresh(player->timeline);
	return samples > 0 ? step_forward(player, samples) : step_back(player, samples);
}

void player_seek(struct player *player, int64_t wall_ms, int64_t window_ms)
{
	bool needs_more_past = window_ms > player->window_ms && !replay_is_whole(player->shown);

	timeline_refresh(player->timeline);
	player->window_ms = window_ms;

	struct spot target = timeline_at_time(player->timeline, wall_ms, &player->shown->target);

	if (needs_more_past)
		start_over(player, target, JUMP_US);
	else
		move(player, target, JUMP_US);
}

/* Returns whether there is more to feed. */
static bool feed_for(struct replay *replay, int64_t budget_ms)
{
	int64_t start_ms = clock_monotonic_ms();

	while (replay_feed(replay))
		if (clock_monotonic_ms() - start_ms >= budget_ms)
			return true;
	return false;
}

/* The time bar should not wait for the longer work. Returns whether there is more to feed. */
static bool sketch_for(const struct player *player, int64_t budget_ms)
{
	return player->sketch && !replay_is_whole(player->sketch) &&
	       feed_for(player->sketch, budget_ms);
}

bool player_refine(struct player *player, int64_t budget_ms)
{
	if (player->is_refined)
		return false;
	if (sketch_for(player, budget_ms))
		return true;
	if (!player->finer)
		player->finer = new_replay(player, player->shown->target, REFINE_US);
	if (feed_for(player->finer, budget_ms))
		return true;
	show(player, player->finer, true);
	player->finer = NULL;
	return false;
}

bool player_survey(struct player *player, int64_t budget_ms)
{
	timeline_refresh(player->timeline);
	player->survey->target = timeline_at_index(player->timeline, INT64_MAX);
	if (sketch_for(player, budget_ms) || feed_for(player->survey, budget_ms))
		return true;
	replay_free(player->sketch);
	player->sketch = NULL;
	return false;
}

const struct model *player_overview(const struct player *player)
{
	bool has_sketch = player->sketch && player->sketch->model->sample;

	return has_sketch ? player->sketch->model : player->survey->model;
}

bool player_damage(const struct player *player, const char *name, struct error *sentence)
{
	player_model(player);
	return cursor_tell_damage(&player->survey->cursor, name, sentence) ||
	       cursor_tell_damage(&player->shown->cursor, name, sentence);
}
