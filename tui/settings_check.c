#include "tui/settings_check.h"

#include <errno.h>
#include <pwd.h>
#include <signal.h>
#include <unistd.h>

#include "jobtop/text.h"
#include "tui/tables/table.h"

static bool check_column(const char *setting, const char *key, struct error *err)
{
	struct nearest nearest = { .typed = key };

	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++) {
		if (tab_find_column(tabs[tab], key))
			return true;
		for (const struct tab_column *each = tabs[tab]->columns; each->column; each++) {
			if (span_is_nocase(span_of(each->column->title), key))
				nearest = (struct nearest){ key, each->column->key, 0 };
			else if (!(each->placing & IN_CSV_ONLY))
				nearest_consider(&nearest, each->column->key);
		}
	}
	return error_set(err, "[screen] %s: no column has the key \"%s\"; did you mean %s?",
			 setting, key, nearest.name);
}

static bool check_columns(const struct screen_settings *screen, struct error *err)
{
	for (size_t i = 0; i < screen->hidden_columns.count; i++)
		if (!check_column("hidden_columns", screen->hidden_columns.items[i], err))
			return false;
	return !screen->sort || check_column("sort", screen->sort + (screen->sort[0] == '-'), err);
}

/* Only a warning: the queue and other nodes may know users whom this host does not. */
static void check_user(char **user)
{
	struct error doubt;
	int64_t uid;

	if (!*user || getpwnam(*user))
		return;
	if (span_to_int(span_of(*user), &uid)) {
		const struct passwd *entry = uid == (uid_t)uid ? getpwuid((uid_t)uid) : NULL;

		if (entry)
			xreplace(user, entry->pw_name);
		return;
	}
	error_set(&doubt, "--user: this host has no user \"%s\"", *user);
	command_warn(doubt.message);
}

/* The screen would cover a warning; a script goes on, as the process may just have ended. */
static bool check_pids(const struct invocation *invocation, struct error *err)
{
	for (size_t i = 0; i < invocation->settings.pinned_pids.count; i++) {
		pid_t pid = invocation->settings.pinned_pids.items[i];

		if (kill(pid, 0) == 0 || errno != ESRCH)
			continue;
		error_set(err, "--pid: no process has the id %d", pid);
		if (invocation->command == &command_live && isatty(STDOUT_FILENO))
			return false;
		command_warn(err->message);
	}
	return true;
}

static bool reads_a_file(const struct invocation *invocation)
{
	const struct command *command = invocation->command;

	return command == &command_replay || command == &command_report ||
	       command == &command_demo || invocation_value(invocation, "from");
}

static void warn_of_live_flags(const struct invocation *invocation)
{
	static const char *const flags[] = { "log", "hosts" };
	struct error warning;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		error_set(&warning, "--%s adds nothing to what was saved", flags[i]);
		if (invocation_value(invocation, flags[i]))
			command_warn(warning.message);
	}
}

bool settings_check(struct invocation *invocation, struct error *err)
{
	if (!check_columns(&invocation->settings.screen, err))
		return false;
	if (reads_a_file(invocation)) {
		warn_of_live_flags(invocation);
		return true;
	}
	check_user(&invocation->settings.user);
	return check_pids(invocation, err);
}
