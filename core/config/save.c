/* Saves the screen's settings into the user's file, whose other lines and comments stay. */
#include <string.h>
#include <unistd.h>

#include "jobtop/file.h"
#include "jobtop/ini.h"
#include "jobtop/settings.h"
#include "jobtop/text.h"

static const char *const saved_keys[] = { "theme",	    "sort",	      "hidden_columns",
					  "hidden-columns", "hidden columns", "pin" };

static bool is_saved_key(struct span line)
{
	struct span key = span_trim(span_head(line, strcspn(line.data, "=:")));

	for (size_t i = 0; i < ARRAY_SIZE(saved_keys); i++)
		if (span_is_nocase(key, saved_keys[i]))
			return true;
	return false;
}

static bool is_same_value(void *expected, const struct ini_entry *entry, struct error *err)
{
	return span_is(*(struct span *)expected, entry->value) || error_set(err, "changed");
}

/* A pin is another user's text: one that would not read back as it is, is left out. */
static void put_entry(struct buffer *out, const char *key, const char *value)
{
	struct buffer line = { 0 };
	struct span expected = span_of(value);
	struct error err;

	buffer_printf(&line, "%s = ", key);
	text_put_visible(&line, expected);
	if (expected.len && ini_read("", buffer_span(&line), is_same_value, &expected, &err))
		buffer_printf(out, "%s\n", line.data);
	buffer_free(&line);
}

static void put_screen(struct buffer *out, const struct screen_settings *screen)
{
	struct buffer columns = { 0 };

	for (size_t i = 0; i < screen->hidden_columns.count; i++)
		buffer_printf(&columns, "%s%s", i ? "," : "", screen->hidden_columns.items[i]);
	put_entry(out, "theme", screen->theme);
	put_entry(out, "sort", screen->sort);
	put_entry(out, "hidden_columns", columns.data);
	for (size_t i = 0; i < screen->pins.count; i++)
		put_entry(out, "pin", screen->pins.items[i]);
	buffer_free(&columns);
}

static void rewrite(struct span old, const struct screen_settings *screen, struct buffer *out)
{
	bool in_screen = false, is_written = false;
	struct span line, section;

	span_after(old, UTF8_MARK, &old);
	while (span_next_line(&old, &line)) {
		if (span_after(span_trim(line), "[", &section) &&
		    span_cut(section, "]", &section, NULL))
			in_screen = span_is_nocase(span_trim(section), "screen");
		if (!in_screen || !is_saved_key(line))
			buffer_printf(out, "%.*s\n", SPAN_ARGS(line));
		if (in_screen && !is_written) {
			put_screen(out, screen);
			is_written = true;
		}
	}
	if (!is_written) {
		buffer_puts(out, out->len ? "\n[screen]\n" : "[screen]\n");
		put_screen(out, screen);
	}
}

/* A folder that cannot be made shows when the file cannot be written. */
static void make_folders_for(const char *path)
{
	char *folder = xstrdup(path);

	for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(folder, 0700);
		*slash = '/';
	}
	free(folder);
}

bool settings_save_screen(const struct settings *settings, struct error *err)
{
	const char *path = settings->user_file;
	struct buffer old = { 0 }, new = { 0 };

	if (!path)
		return error_set(err, "cannot save settings: HOME is not set");

	bool done = access(path, F_OK) != 0 || file_read(path, INI_MAX_BYTES, &old, err);

	if (done) {
		rewrite(buffer_span(&old), &settings->screen, &new);
		make_folders_for(path);
		done = file_save(path, buffer_span(&new), err);
	}
	buffer_free(&old);
	buffer_free(&new);
	return done;
}
