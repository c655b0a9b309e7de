/* The screen without its terminal: input changes its state, and it draws itself into a grid. */
#ifndef JOBTOP_TUI_SCREEN_H
#define JOBTOP_TUI_SCREEN_H

#include "tui/screen/dialog.h"
#include "tui/screen/view.h"

enum { SCREEN_LEAST_WIDTH = 50, SCREEN_LEAST_HEIGHT = 12 };

/* A subject, in a form that lasts from one sample to the next. */
struct bookmark {
	enum { BOOKMARK_NONE, BOOKMARK_MEMBER, BOOKMARK_GROUP, BOOKMARK_JOB, BOOKMARK_NODE } kind;
	char *id; /* of the group or the job, or the name of another node */
	struct process_id process;
};

/* Anywhere in time but the live present. */
struct travel {
	struct player *player; /* NULL in the present */
	bool has_moved; /* since it was paused */
	bool is_playing;
	size_t speed; /* an index of speeds */
	int64_t next_step_ms; /* while playing */
	bool needs_refining, needs_survey, has_told_of_flaw;
};

/* Something on the screen that a click presses. */
struct button {
	int x, y, width;
	int key;
};

/* Where the last frame had things. */
struct places {
	struct top_line top_lines[TOP_MAX_LINES]; /* valid only just after drawing */
	int top_height;
	struct rect rows; /* with the headings above it; or the details */
	int time_bar_y; /* or 0 */
	LIST_OF(struct button) buttons;
};

struct screen {
	const struct settings *settings;
	struct model *present; /* NULL in a replay */
	struct live *live; /* NULL unless the present is live */
	const char *replay_name;
	int64_t now_ms; /* monotonic; the loop sets it */

	struct view view;
	struct travel travel;
	int64_t window_ms; /* as in struct scene */
	struct bookmark detail;
	int detail_scroll;
	int64_t visited_finding; /* its serial */
	struct dialog *dialog; /* or NULL */
	char *message; /* until the next key; or NULL */
	char *trouble; /* with a file; shown while there is no message; or NULL */
	struct worker *worker; /* for errands */
	struct capture *capture; /* NULL unless it is recording */
	const char *snapshot_format;
	struct theme theme;

	struct grid grid; /* the last frame */
	struct words mode; /* in its header, when that is worked out */
	struct places places;
	struct request wanted; /* of each sample, for what that frame showed */
	struct input last_click;
	int64_t last_click_ms;

	bool is_still; /* a picture for a file: no cursor and no keys */
	bool is_bad_news; /* the message */
	bool has_chosen_theme;
	bool awaits_errand; /* that a key began */
	bool wants_to_quit;
};

/* Fails if the theme does. Then give it a `present` that has had a sample, or screen_replay. */
bool screen_init(struct screen *screen, const struct settings *settings, struct error *err);
/* Takes over the player. */
void screen_replay(struct screen *screen, struct player *player, const char *name);
void screen_free(struct screen *screen);

void screen_draw(struct screen *screen, int width, int height);
void screen_input(struct screen *screen, struct input input);
/* Plays, and reads a recording in small pieces. Returns whether there is a new frame to draw. */
bool screen_work(struct screen *screen);
/* How long screen_work has nothing to do; negative for ever. */
int64_t screen_idle_ms(const struct screen *screen);

/* The rest is for the screen's own parts. */

/* The model of the moment shown, with the view's rows brought up to date. */
struct model *screen_model(struct screen *screen);
struct scene screen_scene(struct screen *screen);
/* NULL in an empty table. */
const struct row *screen_row(struct screen *screen);
/* What the details are of, or else the cursor's row. */
struct subject screen_subject(struct screen *screen);
void screen_show_details(struct screen *screen, struct subject subject);
/* Puts the cursor on the row that a finding marks. */
void screen_show_finding(struct screen *screen, const struct finding *finding);
void screen_sort_by(struct screen *screen, const struct column *column);
void screen_click(struct screen *screen, struct input click);

void screen_say(struct screen *screen, const char *format, ...) PRINTF_LIKE(2, 3);
void screen_complain(struct screen *screen, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says so if it is not. `what` is as "A poll". */
bool screen_require_live(struct screen *screen, const char *what);
/* The host and the moment shown, for the caller to free. */
char *screen_file_stem(struct screen *screen);
/* With the number from 2 on, for the caller to free. */
char *numbered_name(const char *stem, int number, const char *extension);

void bookmark_set(struct bookmark *bookmark, struct subject subject);
/* Empty if the model lacks it. */
struct subject bookmark_find(const struct bookmark *bookmark, const struct model *model);
bool subject_is_empty(struct subject subject);
const struct job *subject_job(struct subject subject);

/* travel.c */
void travel_to(struct screen *screen, int64_t wall_ms);
void travel_to_event(struct screen *screen, const struct event *event);
void travel_home(struct screen *screen);
void travel_to_next_finding(struct screen *screen);
bool travel_shows_bar(const struct screen *screen);
void travel_put_title(const struct screen *screen, struct buffer *out);

/* capture.c: both do nothing unless the screen is recording. */
void capture_continue(struct screen *screen); /* after each sample */
void capture_stop(struct screen *screen);

/* footer.c: the status line, the time bar and the keys. */
int footer_height(const struct screen *screen);
void footer_draw(struct screen *screen, const struct scene *scene);

/* status.c: what there is to say about a row. Returns how to show it. */
enum style status_put(const struct model *model, const struct row *row, struct buffer *out);

/* wanted.c: notes what the frame just drawn needs of later samples. */
void screen_note_wanted(struct screen *screen);
/* Starts the history of a process, or keeps it going. */
void screen_watch(struct screen *screen, const struct member *member);

#endif
