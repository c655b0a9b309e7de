#include "tui/commands/viewer.h"

static int run(struct invocation *invocation)
{
	return viewer_run_live(invocation);
}

const struct command command_live = {
	.summary = "watch this machine and its queue",
	.description =
		"Shows what loads this machine, which batch job or workflow it belongs to, "
		"and since when. "
		"On the screen, ? lists the keys. When standard output is no terminal, writes "
		"one text snapshot.",
	.examples =
		(const struct example[]){
			{ "jobtop", "watch everything" },
			{ "jobtop -u alice -d 5", "one user's rows, every five seconds" },
			{ NULL },
		},
	.run = run,
};
