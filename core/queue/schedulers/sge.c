/* Grid Engine: Sun's, Son of Grid Engine, Univa and Altair. */
#include <string.h>

#include "core/queue/parser.h"
#include "core/queue/scheduler.h"

#define GIGABYTE (1024.0 * 1024 * 1024)

/* qstat -f prints rows without their header, and without a queue. */
#define BEFORE_NAME "job-ID  prior   "
#define NAME_TO_TIME "name       user         state submit/start at     "
#define QUEUE_TO_END "queue                          slots ja-task-ID"
#define PLAIN_HEADER BEFORE_NAME NAME_TO_TIME QUEUE_TO_END
#define FULL_HEADER BEFORE_NAME NAME_TO_TIME "slots ja-task-ID"
#define SLOTS_HEADER BEFORE_NAME NAME_TO_TIME "master ja-task-ID"
#define PRIORITY_HEADER BEFORE_NAME "nurg    npprior ntckts   ppri " NAME_TO_TIME "slots ja-task-ID"
#define URGENCY_HEADER                                                                             \
	BEFORE_NAME "nurg    urg      rrcontr  wtcontr  dlcontr  " NAME_TO_TIME                    \
		    " deadline           slots ja-task-ID"
#define EXTENDED_HEADER                                                                            \
	BEFORE_NAME                                                                                \
	"ntckts  name       user         project          department state cpu        "            \
	"mem     io      tckts ovrts otckt ftckt stckt share queue slots ja-task-ID"

static const struct heading headings[] = {
	{ "job-ID", FIELD_ID, SHAPE_ID },
	{ "prior", FIELD_IGNORED, SHAPE_FIGURE },
	{ "ntckts", FIELD_IGNORED, SHAPE_FIGURE },
	{ "nurg", FIELD_IGNORED, SHAPE_FIGURE },
	{ "npprior", FIELD_IGNORED, SHAPE_FIGURE },
	{ "ppri", FIELD_IGNORED, SHAPE_FIGURE },
	{ "urg", FIELD_IGNORED, SHAPE_FIGURE },
	{ "rrcontr", FIELD_IGNORED, SHAPE_FIGURE },
	{ "wtcontr", FIELD_IGNORED, SHAPE_FIGURE },
	{ "dlcontr", FIELD_IGNORED, SHAPE_FIGURE },
	{ "name", FIELD_NAME, SHAPE_TEXT },
	{ "user", FIELD_USER, SHAPE_WORD },
	{ "project", FIELD_IGNORED, SHAPE_WORD },
	{ "department", FIELD_IGNORED, SHAPE_WORD },
	{ "state", FIELD_STATE, SHAPE_STATE },
	{ "submit/start at", FIELD_STARTED, SHAPE_DATE },
	{ "deadline", FIELD_IGNORED, SHAPE_DATE, .may_be_blank = true },
	{ "cpu", FIELD_CPU, SHAPE_FIGURE, .may_be_blank = true },
	{ "mem", FIELD_MEMORY_INTEGRAL, SHAPE_FIGURE, .may_be_blank = true },
	{ "tckts", FIELD_IGNORED, SHAPE_FIGURE },
	{ "ovrts", FIELD_IGNORED, SHAPE_FIGURE },
	{ "otckt", FIELD_IGNORED, SHAPE_FIGURE },
	{ "ftckt", FIELD_IGNORED, SHAPE_FIGURE },
	{ "stckt", FIELD_IGNORED, SHAPE_FIGURE },
	{ "share", FIELD_IGNORED, SHAPE_FIGURE },
	{ "queue", FIELD_QUEUE, SHAPE_PLACE, .may_be_blank = true },
	{ "jclass", FIELD_IGNORED, SHAPE_PLACE, .may_be_blank = true },
	{ "master", FIELD_MARK, SHAPE_PLACE, .may_be_blank = true },
	{ "slots", FIELD_CORES, SHAPE_COUNT },
	{ "ja-task-ID", FIELD_INDICES, SHAPE_FIGURE, .may_be_blank = true },
	{ NULL },
};

static const struct attribute attributes[] = {
	{ "JB_job_number", FIELD_ID },
	{ "JB_name", FIELD_NAME },
	{ "JB_owner", FIELD_USER },
	{ "state", FIELD_STATE },
	{ "JAT_start_time", FIELD_STARTED },
	{ "JB_submission_time", FIELD_SUBMITTED },
	{ "queue_name", FIELD_QUEUE },
	{ "hard_req_queue", FIELD_QUEUE },
	{ "slots", FIELD_CORES },
	{ "master", FIELD_MARK },
	{ "tasks", FIELD_INDICES },
	{ "cpu_usage", FIELD_CPU },
	{ "mem_usage", FIELD_MEMORY_INTEGRAL },
	{ "hard_request.h_rt", FIELD_LIMIT },
	{ "def_hard_request.h_rt", FIELD_LIMIT },
	{ NULL },
};

/* Letters combine, and the first of these to appear decides: hr runs, and Eqw is in error. */
static enum job_state state_of(struct span native)
{
	static const struct state_name letters[] = {
		{ "z", JOB_DONE },	    { "E", JOB_ERROR },	   { "d", JOB_EXITING },
		{ "sSTNP", JOB_SUSPENDED }, { "rt", JOB_RUNNING }, { "h", JOB_HELD },
		{ "qwR", JOB_PENDING },
	};
	size_t first = ARRAY_SIZE(letters);

	for (size_t at = 0; at < native.len; at++) {
		size_t i = 0;

		while (i < ARRAY_SIZE(letters) && !strchr(letters[i].name, native.data[at]))
			i++;
		if (i == ARRAY_SIZE(letters))
			return JOB_UNKNOWN;
		first = MIN(first, i);
	}
	return native.len ? letters[first].state : JOB_UNKNOWN;
}

/* qstat -f has no header for its jobs, only one for the queues that they are listed under. */
static bool opens_table(struct span line)
{
	return starts_nocase(line, "queuename") && span_contains(line, "/tot");
}

/* "all.q@n1  BIP  0/4/8", whose name may be cut before its "@". */
static bool is_queue_instance(struct span line, struct span *name)
{
	struct span words[3];

	if (split_words(line, words, ARRAY_SIZE(words)) < ARRAY_SIZE(words))
		return false;
	*name = words[0];
	return starts_with_digit(words[2]) && span_contains(words[2], "/") &&
	       (span_contains(words[0], "@") || strchr("BIPCN", words[1].data[0]));
}

static bool read_aside(struct parser *parser, struct span line)
{
	struct span value;

	if (is_queue_instance(line, &value)) {
		buffer_clear(&parser->section);
		buffer_append(&parser->section, value.data, value.len);
	} else if (span_contains(line, "PENDING JOBS")) {
		buffer_clear(&parser->section);
	} else if (starts_nocase(span_trim(line), "job-ID")) {
		buffer_clear(&parser->section);
		return false;
	} else if (span_cut(line, "Full jobname:", NULL, &value)) {
		buffer_clear(&parser->fields[FIELD_NAME]);
		entry_set(parser, FIELD_NAME, value);
	} else if (span_cut(line, " h_rt=", NULL, &value)) {
		entry_set(parser, FIELD_LIMIT, value);
	} else if (span_contains(line, "SLAVE") && !starts_with_digit(span_trim(line))) {
		/* With -g t each further slot of a job has a line. */
		int64_t slots = read_count(entry_field(parser, FIELD_CORES));

		buffer_clear(&parser->fields[FIELD_CORES]);
		buffer_printf(&parser->fields[FIELD_CORES], "%lld", (long long)MAX(slots, 1) + 1);
	} else {
		/* The other requests that -r lists below a job, and what -F lists below a queue. */
		return span_starts(line, " ") && !starts_with_digit(span_trim(line));
	}
	return true;
}

/* Son of Grid Engine misspells the entity for "<". */
static const char *repaired_name(const struct parser *parser, const char *name)
{
	struct span rest = span_of(name), before;
	struct buffer repaired = { 0 };

	while (span_cut(rest, "%lt;", &before, &rest))
		buffer_printf(&repaired, "%.*s<", SPAN_ARGS(before));
	if (repaired.len)
		name = parser_print(parser, "%s%s", buffer_text(&repaired), rest.data);
	buffer_free(&repaired);
	return name;
}

/* A waiting job's queue is only the one that it asks for. */
static bool is_placed(const struct job *job)
{
	return job->hosts || (job->queue && !job_is_waiting(job));
}

static void place(const struct parser *parser, struct job *job)
{
	struct span queue = entry_field(parser, FIELD_SECTION), host;
	bool is_listed_under = queue.len > 0;

	if (!is_listed_under)
		queue = entry_field(parser, FIELD_QUEUE);

	bool has_host = span_cut(queue, "@", &queue, &host);

	if (has_host || is_listed_under)
		job->queue = parser_keep(parser, queue);
	if (has_host && job->state != JOB_PENDING && job->state != JOB_HELD)
		job->hosts = parser_keep(parser, host);
}

static bool interpret(struct parser *parser, struct job *job)
{
	struct span number = entry_field(parser, FIELD_ID);
	struct span indices = entry_field(parser, FIELD_INDICES);
	double gigabyte_seconds;

	if (indices.len) {
		job->array_id = parser_keep(parser, number);
		job->id = parser_print(parser, "%.*s.%.*s", SPAN_ARGS(number), SPAN_ARGS(indices));
		job->tasks = count_indices(indices);
	}
	job->name = repaired_name(parser, job->name);
	place(parser, job);
	if (!is_placed(job) && !is_known(job->submit_wall_ms)) {
		job->submit_wall_ms = job->start_wall_ms; /* the table has one column for both */
		job->start_wall_ms = UNKNOWN;
	}
	parser->lists_slots |= entry_field(parser, FIELD_MARK).len > 0;
	if (!is_known(job->cores) && entry_field(parser, FIELD_MARK).len)
		job->cores = 1;
	/* Memory is reported only as its integral over CPU time, which gives the mean. */
	if (job->cpu_s > 0 &&
	    span_to_double(entry_field(parser, FIELD_MEMORY_INTEGRAL), &gigabyte_seconds) &&
	    gigabyte_seconds >= 0 && gigabyte_seconds < 1e6 * (double)job->cpu_s)
		job->memory_bytes = (int64_t)(gigabyte_seconds * GIGABYTE / (double)job->cpu_s);
	return true;
}

static int compare_ids(const void *left, const void *right)
{
	const struct job *a = *(struct job *const *)left, *b = *(struct job *const *)right;
	int order = strcmp(a->id, b->id);

	return order ? order : COMPARE(a, b);
}

/* Folds the rows of one job into the first, and takes the id from the others. */
static void merge_rows(const struct parser *parser, struct job **rows, size_t count)
{
	struct host_list hosts = { 0 };
	struct job *job = rows[0];
	bool is_repeated = false;

	host_list_add(&hosts, span_of(job->hosts));
	for (size_t i = 1; i < count; i++) {
		const struct job *row = rows[i];

		/* Back at its first place: the listing was pasted twice. */
		is_repeated |= !parser->lists_slots && job->hosts &&
			       span_is(span_of(row->hosts), job->hosts) &&
			       span_equal(span_of(row->queue), span_of(job->queue));
		if (!is_repeated && is_known(job->cores) && is_known(row->cores)) {
			host_list_add(&hosts, span_of(row->hosts));
			job->cores += row->cores;
		}
		rows[i]->id = NULL;
	}
	host_list_finish(&hosts, parser, job);
}

/* With -f or -g t, a parallel job is listed wherever it has slots. */
static bool finish(struct parser *parser, struct error *err)
{
	LIST_OF(struct job *) placed = { 0 };
	size_t kept = 0;

	(void)err;
	for (size_t i = 0; i < parser->jobs.count; i++)
		if (is_placed(&parser->jobs.items[i]))
			list_push(&placed, &parser->jobs.items[i]);
	list_sort(&placed, compare_ids);
	for (size_t first = 0, end = 0; first < placed.count; first = end) {
		while (end < placed.count &&
		       strcmp(placed.items[end]->id, placed.items[first]->id) == 0)
			end++;
		if (end - first > 1)
			merge_rows(parser, placed.items + first, end - first);
	}
	list_free(&placed);
	for (size_t i = 0; i < parser->jobs.count; i++)
		if (parser->jobs.items[i].id)
			parser->jobs.items[kept++] = parser->jobs.items[i];
	parser->jobs.count = kept;
	return true;
}

const struct dialect dialect_sge = {
	.scheduler = "sge",
	.headings = headings,
	.usual_headers = WORDS(PLAIN_HEADER, FULL_HEADER, SLOTS_HEADER, PRIORITY_HEADER,
			       URGENCY_HEADER, EXTENDED_HEADER),
	.attributes = attributes,
	.state_of = state_of,
	.opens_table = opens_table,
	.read_aside = read_aside,
	.omits_empty_table = true,
	.interpret = interpret,
	.finish = finish,
};

/* CLUSTER QUEUE  CQLOAD  USED  RES  AVAIL  TOTAL  aoACDS  cdsuE */
static void read_capacity(struct span text, struct listing *listing)
{
	struct span line, words[8];

	if (!span_cut(text, "CLUSTER QUEUE", NULL, &text))
		return;
	while (span_next_line(&text, &line)) {
		size_t count = split_words(line, words, ARRAY_SIZE(words));

		if (count < 7) /* RES came with version 6.2 */
			continue;

		int64_t used = read_count(words[2]), free = read_count(words[count - 4]);
		int64_t total = read_count(words[count - 3]);

		if (is_known(used) && is_known(free) && is_known(total))
			capacity_add(&listing->slots, used, free, MAX(total - used - free, 0));
	}
}

/* Before a job's own reasons comes a line for each queue instance that can take no job. */
static const char *const instance_states[] = { "full", "overloaded", "disabled", "suspended",
					       "temporarily not available" };

static bool count_instance(struct span line, size_t *counts)
{
	struct span state;

	if (!span_starts(line, "queue ") ||
	    !span_cut(line, " dropped because it is ", NULL, &state))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(instance_states); i++) {
		if (span_starts(state, instance_states[i])) {
			counts[i]++;
			return true;
		}
	}
	return false;
}

/* "12/25/2026 15:40:15 [1003:1660]: error: can't chdir" */
static struct span without_stamp(struct span line)
{
	struct span rest = line;
	int64_t month;

	if (span_next_int(&rest, &month) && span_starts(rest, "/"))
		span_cut(line, "]: ", NULL, &line);
	return line;
}

/* A label and a colon begin a value, and indented lines go on with it. */
static void read_detail(struct span text, struct buffer *reason)
{
	static const struct {
		const char *label, *introduction;
	} reasons[] = {
		{ "error reason", "" },
		{ "scheduling info", "" },
		{ "jid_predecessor_list:", "waits for job " },
		{ "execution_time", "waits until " },
	};
	const char *introduction = NULL;
	size_t counts[ARRAY_SIZE(instance_states)] = { 0 };

	for (struct span line; span_next_line(&text, &line);) {
		if (!span_starts(line, " ")) {
			introduction = NULL;
			for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
				if (span_starts(line, reasons[i].label))
					introduction = reasons[i].introduction;
			span_cut(line, ":", NULL, &line);
		}
		line = without_stamp(span_trim(line));
		if (introduction && line.len && !count_instance(line, counts))
			buffer_printf(reason, "%s%.*s\n", introduction, SPAN_ARGS(line));
	}
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (counts[i])
			buffer_printf(reason, "%zu queue instance%s %s\n", counts[i],
				      counts[i] == 1 ? " is" : "s are", instance_states[i]);
}

const struct scheduler scheduler_sge = {
	.name = "sge",
	.title = "Grid Engine",
	.cancel_command = "qdel",
	.home_variable = "SGE_ROOT",
	.signatures = WORDS("GE ", "GE/", "Grid Engine", "[-xml]", "usage: qstat [options]"),
	/* -r adds limits and -ext usage; -ext drops the times, and -pri brings them back. */
	.list = WORDS("qstat", "-u", "*", "-xml", "-r", "-ext", "-pri"),
	.plainer_list = WORDS("qstat", "-u", "*", "-xml"),
	.capacity = WORDS("qstat", "-g", "c"),
	.read_capacity = read_capacity,
	.detail = WORDS("qstat", "-j"),
	.read_detail = read_detail,
};
