/* The set-up menu: the open tab's columns and the theme, saved with the sort and the pins. */
#include <string.h>

#include "tui/screen/actions.h"
#include "tui/screen/errand.h"

static const char theme_note[] = "Theme";

static void remove_string(struct strings *strings, const char *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < strings->count; i++) {
		if (strcmp(strings->items[i], text) == 0)
			free(strings->items[i]);
		else
			strings->items[kept++] = strings->items[i];
	}
	strings->count = kept;
}

static void set_listed(struct strings *strings, const char *text, bool is_listed)
{
	remove_string(strings, text);
	if (is_listed)
		strings_add(strings, text);
}

static void toggle(struct screen *screen, struct menu *menu)
{
	struct menu_item *item = menu_item(menu);
	const struct column *column = item->data;
	struct error err;

	if (column) {
		item->is_marked = !item->is_marked;
		set_listed(&screen->view.hidden_columns, column->key, !item->is_marked);
	} else if (theme_load(item->label, &screen->theme, &err)) {
		screen->has_chosen_theme = true;
		for (size_t i = 0; i < menu->items.count; i++)
			if (!menu->items.items[i].data)
				menu->items.items[i].is_marked = i == menu->cursor;
	} else {
		screen_complain(screen, "%s", err.message);
		dialog_close(screen);
	}
}

/* A saved pin stays unless its process is here and has been let go. */
static void list_pins(const struct screen *screen, struct strings *pins)
{
	const struct strings *saved = &screen->settings->screen.pins;
	const struct model *model = screen->present;

	for (size_t i = 0; i < saved->count; i++)
		strings_add(pins, saved->items[i]);
	for (size_t i = 0; model && i < model_local(model)->members.count && saved->count; i++)
		remove_string(pins, member_label(model_local(model)->members.items[i]));
	for (size_t i = 0; model && i < model->watched.count; i++)
		if (model->watched.items[i]->watch->is_pinned)
			set_listed(pins, member_label(model->watched.items[i]), true);
}

struct saving {
	struct errand errand;
	struct settings settings;
};

static void write_settings(struct task *task)
{
	struct saving *saving = (struct saving *)task;

	saving->errand.is_done = settings_save_screen(&saving->settings, &saving->errand.err);
}

static void saving_free(struct task *task)
{
	settings_free(&((struct saving *)task)->settings);
	free(task);
}

static void say_saved(struct screen *screen, const struct errand *errand __attribute__((unused)))
{
	screen_say(screen, "Saved in %s", screen->settings->user_file);
}

static void save(struct screen *screen, struct menu *menu __attribute__((unused)))
{
	const struct view *view = &screen->view;
	struct order order = view->pages[view->tab <= TAB_PROCESSES ? view->tab : TAB_JOBS].order;
	struct saving *saving = xmalloc(sizeof(*saving));
	struct screen_settings *saved = &saving->settings.screen;

	*saving = (struct saving){ { { write_settings, saving_free }, say_saved } };
	xreplace(&saving->settings.user_file, screen->settings->user_file);
	xreplace(&saved->theme,
		 screen->has_chosen_theme ? screen->theme.name : screen->settings->screen.theme);
	saved->sort = xasprintf("%s%s", order.is_inverted ? "-" : "", order.column->key);
	for (size_t i = 0; i < view->hidden_columns.count; i++)
		strings_add(&saved->hidden_columns, view->hidden_columns.items[i]);
	list_pins(screen, &saved->pins);
	dialog_close(screen);
	worker_submit(screen->worker, &saving->errand.task);
	errands_await(screen);
}

ACTION(action_setup)
{
	struct menu *menu = menu_open(screen, "Theme, and columns where they fit", save);

	menu->toggled = toggle;
	menu->hint = "Space Change  Enter Save, with sort and pins  Esc Close";
	for (size_t i = 0; theme_name(i); i++)
		menu_add(menu, theme_name(i), theme_note, NULL,
			 strcmp(theme_name(i), screen->theme.name) == 0);
	for (const struct tab_column *each = tabs[screen->view.tab]->columns; each->column; each++)
		if (each->drop_order)
			menu_add(menu, each->column->title, each->column->help, each->column,
				 !strings_has(&screen->view.hidden_columns, each->column->key));
}
