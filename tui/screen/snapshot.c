#include "tui/screen/snapshot.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "jobtop/export.h"
#include "jobtop/file.h"
#include "jobtop/text.h"
#include "tui/screen/actions.h"
#include "tui/screen/errand.h"

enum format { TEXT, ANSI, JSON, CSV, SVG, PNG, PROMETHEUS, FORMAT_COUNT };

const char *const snapshot_formats[FORMAT_COUNT + 1] = {
	[TEXT] = "text",
	[ANSI] = "ansi",
	[JSON] = "json",
	[CSV] = "csv",
	[SVG] = "svg",
	[PNG] = "png",
	[PROMETHEUS] = "prometheus",
};

static const struct {
	const char *extension, *use;
} formats[FORMAT_COUNT] = {
	[TEXT] = { "txt", "The screen, to paste into a mail" },
	[ANSI] = { "ansi", "The screen in colour, for cat or less -R" },
	[JSON] = { "json", "All that is known, for scripts" },
	[CSV] = { "csv", "All rows of this tab, for spreadsheets" },
	[SVG] = { "svg", "A picture that scales" },
	[PNG] = { "png", "A picture for a ticket" },
	[PROMETHEUS] = { "prom", "Metrics" },
};

static enum format format_named(const char *name)
{
	enum format format = TEXT;

	while (format < PROMETHEUS && strcmp(snapshot_formats[format], name) != 0)
		format++;
	return format;
}

bool snapshot_write(struct screen *screen, const char *format, struct buffer *out,
		    struct error *err)
{
	struct query query = view_query(&screen->view);

	switch (format_named(format)) {
	case PNG:
		return grid_write_png(&screen->grid, &screen->theme, out, err);
	case SVG:
		grid_write_svg(&screen->grid, &screen->theme, out);
		break;
	case ANSI:
		grid_write_ansi(&screen->grid, &screen->theme, out);
		break;
	case JSON:
		export_json(screen_model(screen), out);
		break;
	case CSV:
		table_write_csv(screen_model(screen), &query, out);
		break;
	case PROMETHEUS:
		export_prometheus(screen_model(screen), out);
		break;
	default:
		grid_write_text(&screen->grid, out);
	}
	return true;
}

struct saving {
	struct errand errand;
	enum format format;
	struct buffer bytes;
	char *stem, *name;
};

static void save_under_new_name(struct task *task)
{
	struct saving *saving = (struct saving *)task;
	struct errand *errand = &saving->errand;
	int number = 0;

	do {
		free(saving->name);
		saving->name =
			numbered_name(saving->stem, ++number, formats[saving->format].extension);
		errand->is_done =
			file_save_new(saving->name, buffer_span(&saving->bytes), &errand->err);
	} while (!errand->is_done && errno == EEXIST);
}

static void saving_free(struct task *task)
{
	struct saving *saving = (struct saving *)task;

	buffer_free(&saving->bytes);
	free(saving->stem);
	free(saving->name);
	free(saving);
}

static void say_saved(struct screen *screen, const struct errand *errand)
{
	const struct saving *saving = (const struct saving *)errand;
	const char *hint = saving->format == TEXT ? "  (S saves a picture)" : "";
	char *folder = getcwd(NULL, 0);

	if (folder)
		screen_say(screen, "Saved %s/%s%s", strcmp(folder, "/") == 0 ? "" : folder,
			   saving->name, hint);
	if (!folder || text_width(span_of(screen->message)) >= screen->grid.width)
		screen_say(screen, "Saved ./%s%s", saving->name, hint);
	free(folder);
}

ACTION(action_snapshot)
{
	struct saving *saving = xmalloc(sizeof(*saving));
	struct error err;

	*saving = (struct saving){
		.errand = { { save_under_new_name, saving_free }, say_saved },
		.format = format_named(screen->snapshot_format),
		.stem = screen_file_stem(screen),
	};
	/* Without the last message, or the menu of formats. */
	screen_draw(screen, screen->grid.width, screen->grid.height);
	if (snapshot_write(screen, screen->snapshot_format, &saving->bytes, &err)) {
		worker_submit(screen->worker, &saving->errand.task);
		errands_await(screen);
	} else {
		screen_complain(screen, "%s", err.message);
		saving_free(&saving->errand.task);
	}
}

static void choose_format(struct screen *screen, struct menu *menu)
{
	screen->snapshot_format = menu_item(menu)->data;
	dialog_close(screen);
	action_snapshot(screen, 0);
}

ACTION(action_snapshot_as)
{
	struct menu *menu = menu_open(screen, "Save snapshots as", choose_format);

	for (enum format format = TEXT; format < FORMAT_COUNT; format++)
		menu_add(menu, snapshot_formats[format], formats[format].use,
			 snapshot_formats[format], format == format_named(screen->snapshot_format));
}
