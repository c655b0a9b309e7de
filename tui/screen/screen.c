#include "tui/screen/screen.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "jobtop/worker.h"
#include "tui/screen/actions.h"

enum { WHEEL_ROWS = 3 };

bool screen_init(struct screen *screen, const struct settings *settings, struct error *err)
{
	*screen = (struct screen){ .settings = settings, .snapshot_format = "text" };
	if (!theme_load(settings->screen.theme, &screen->theme, err))
		return false;
	view_init(&screen->view, settings);
	screen->worker = worker_new();
	return true;
}

void screen_replay(struct screen *screen, struct player *player, const char *name)
{
	screen->replay_name = name;
	screen->travel =
		(struct travel){ .player = player, .needs_refining = true, .needs_survey = true };
}

void screen_free(struct screen *screen)
{
	dialog_close(screen);
	view_free(&screen->view);
	player_close(screen->travel.player);
	free(screen->detail.id);
	free(screen->message);
	free(screen->trouble);
	worker_free(screen->worker);
	grid_free(&screen->grid);
	list_free(&screen->places.buttons);
	request_free(&screen->wanted);
}

struct model *screen_model(struct screen *screen)
{
	struct model *model =
		screen->travel.player ? player_model(screen->travel.player) : screen->present;

	view_update(&screen->view, model);
	return model;
}

const struct row *screen_row(struct screen *screen)
{
	screen_model(screen);
	return view_row(&screen->view);
}

struct subject screen_subject(struct screen *screen)
{
	if (screen->detail.kind != BOOKMARK_NONE)
		return bookmark_find(&screen->detail, screen_model(screen));

	const struct row *row = screen_row(screen);

	return row ? row_subject(row) : (struct subject){ 0 };
}

void screen_show_details(struct screen *screen, struct subject subject)
{
	bookmark_set(&screen->detail, subject);
	screen->detail_scroll = 0;
}

static PRINTF_LIKE(3, 0) void set_message(struct screen *screen, bool is_bad_news,
					  const char *format, va_list args)
{
	free(screen->message);
	if (vasprintf(&screen->message, format, args) < 0)
		alloc_failed();
	screen->is_bad_news = is_bad_news;
}

void screen_say(struct screen *screen, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_message(screen, false, format, args);
	va_end(args);
}

void screen_complain(struct screen *screen, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_message(screen, true, format, args);
	va_end(args);
}

bool screen_require_live(struct screen *screen, const char *what)
{
	if (screen->live && !screen->travel.player)
		return true;
	screen_complain(screen, "%s works only in the live view%s", what,
			screen->live ? "; Esc returns to it" : "");
	return false;
}

char *screen_file_stem(struct screen *screen)
{
	const struct sample *sample = screen_model(screen)->sample;
	char host[32];

	/* In a replay the name comes from a file, and must not lead out of the folder. */
	snprintf(host, sizeof(host), "%s", sample->host->name);
	for (char *c = host; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '-')
			*c = '\0';
	return xasprintf("jobtop-%s-%s", host, format_time(sample->wall_ms, "%Y%m%d-%H%M%S").text);
}

char *numbered_name(const char *stem, int number, const char *extension)
{
	return number > 1 ? xasprintf("%s-%d.%s", stem, number, extension) :
			    xasprintf("%s.%s", stem, extension);
}

static void press(struct screen *screen, int key)
{
	const struct binding *binding = binding_of(key);

	if (binding && !(binding->flags & ON_TABLE && screen->detail.kind != BOOKMARK_NONE))
		binding->action(screen, binding->argument);
}

static int key_under(const struct screen *screen, struct input click)
{
	for (size_t i = 0; i < screen->places.buttons.count; i++) {
		const struct button *button = &screen->places.buttons.items[i];

		if (click.y == button->y && click.x >= button->x &&
		    click.x < button->x + button->width)
			return button->key;
	}
	return click.key;
}

void screen_input(struct screen *screen, struct input input)
{
	xreplace(&screen->message, NULL);
	if (input.key == PRESS_CLICK)
		input.key = key_under(screen, input);
	if (screen->dialog)
		screen->dialog->input(screen, screen->dialog, input);
	else if (input.key == PRESS_CLICK)
		screen_click(screen, input);
	else if (input.key == PRESS_WHEEL_UP || input.key == PRESS_WHEEL_DOWN)
		action_move(screen, input.key == PRESS_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
	else
		press(screen, input.key);
}
