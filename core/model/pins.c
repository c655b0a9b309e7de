/* What the user keeps in the band. Samples carry the pins, so that a replay has them too. */
#include "private.h"

/* A saved pin such as "bash" must not fill the band. */
enum { MAX_PINS_BY_NAME = 8 };

void model_pin_member(struct model *model, struct member *member, bool pinned)
{
	struct watch *watch = watch_start(model, member);

	model->private->must_regroup |= watch->is_pinned != pinned;
	watch->is_pinned = watch->in_band = pinned;
}

void model_pin_group(struct model *model, struct group *group, bool pinned)
{
	(void)model;
	group->is_pinned = pinned;
	group->history.is_detailed |= pinned;
}

static bool has_pin(const struct sample *sample, struct process_id id)
{
	for (size_t i = 0; sample && i < sample->pin_count; i++)
		if (process_id_equal(sample->pins[i], id))
			return true;
	return false;
}

static void apply_difference(struct model *model, const struct sample *with,
			     const struct sample *without, bool pinned)
{
	for (size_t i = 0; with && i < with->pin_count; i++) {
		struct member *member = model_find_member(model, model_local(model), with->pins[i]);

		if (member && !member->exited_ms && !has_pin(without, with->pins[i]))
			model_pin_member(model, member, pinned);
	}
}

void pins_follow_sample(struct model *model, const struct sample *before)
{
	apply_difference(model, model->sample, before, true);
	apply_difference(model, before, model->sample, false);
}

static bool awaits_pid(const struct model *model, int32_t pid)
{
	bool is_named = false;

	for (size_t i = 0; i < model->settings->pinned_pids.count; i++)
		is_named |= model->settings->pinned_pids.items[i] == pid;
	for (size_t i = 0; i < model->private->spent_pins.count; i++)
		is_named &= model->private->spent_pins.items[i] != pid;
	return is_named;
}

bool model_misses_pins(const struct model *model, struct error *sentence)
{
	size_t count = 0;

	error_set(sentence, "no process with PID");
	for (size_t i = 0; i < model->settings->pinned_pids.count; i++) {
		int32_t pid = model->settings->pinned_pids.items[i];

		if (awaits_pid(model, pid))
			error_set(sentence, "%s%s %d", sentence->message, count++ ? " or" : "",
				  pid);
	}
	error_set(sentence, "%s was recorded", sentence->message);
	return count > 0;
}

static size_t count_pinned(const struct model *model)
{
	size_t count = 0;

	for (size_t i = 0; i < model->watched.count; i++)
		count += model->watched.items[i]->watch->is_pinned &&
			 !model->watched.items[i]->exited_ms;
	return count;
}

void pins_consider(struct model *model, struct member *member)
{
	if (member->node != model_local(model))
		return;

	bool is_named = awaits_pid(model, member->process->id.pid);

	if (is_named)
		list_push(&model->private->spent_pins, member->process->id.pid);
	if (is_named || (strings_has(&model->settings->screen.pins, member_label(member)) &&
			 count_pinned(model) < MAX_PINS_BY_NAME))
		model_pin_member(model, member, true);
}
