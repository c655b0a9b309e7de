/* IBM Spectrum LSF and OpenLava. */
#include "core/queue/parser.h"
#include "core/queue/scheduler.h"

/* The name is last, since it may hold the delimiter. */
#define LIST_FORMAT                                                                                \
	"jobid jobindex user stat queue slots nreq_slot submit_time start_time run_time "          \
	"runtimelimit cpu_used mem exec_host pend_reason job_name delimiter='|'"

static const struct heading headings[] = {
	{ "JOBID", FIELD_ID, SHAPE_ID },
	{ "JOBINDEX", FIELD_INDICES, SHAPE_FIGURE },
	{ "USER", FIELD_USER, SHAPE_WORD },
	{ "STAT", FIELD_STATE, SHAPE_STATE },
	{ "QUEUE", FIELD_QUEUE, SHAPE_WORD },
	{ "FROM_HOST", FIELD_IGNORED, SHAPE_WORD },
	{ "EXEC_HOST", FIELD_HOSTS, SHAPE_WORD, .may_be_blank = true },
	{ "JOB_NAME", FIELD_NAME, SHAPE_TEXT },
	{ "PROJ_NAME", FIELD_IGNORED, SHAPE_WORD },
	{ "SLOTS", FIELD_CORES, SHAPE_COUNT },
	{ "NALLOC_SLOT", FIELD_CORES, SHAPE_COUNT },
	{ "NREQ_SLOT", FIELD_ASKED_CORES, SHAPE_COUNT },
	{ "NEXEC_HOST", FIELD_NODES, SHAPE_COUNT },
	{ "SUBMIT_TIME", FIELD_SUBMITTED, SHAPE_DATE },
	{ "START_TIME", FIELD_STARTED, SHAPE_DATE },
	{ "FINISH_TIME", FIELD_IGNORED, SHAPE_DATE },
	{ "RUN_TIME", FIELD_ELAPSED, SHAPE_FIGURE },
	{ "RUNTIMELIMIT", FIELD_LIMIT_MINUTES, SHAPE_FIGURE },
	{ "TIME_LEFT", FIELD_LEFT, SHAPE_TEXT }, /* "1:50 L" */
	{ "CPU_USED", FIELD_CPU, SHAPE_FIGURE },
	{ "MEM", FIELD_MEMORY, SHAPE_FIGURE },
	{ "MAX_MEM", FIELD_IGNORED, SHAPE_FIGURE },
	{ "PEND_REASON", FIELD_REASON, SHAPE_TEXT },
	{ NULL },
};

static const struct attribute attributes[] = {
	{ "JOBID", FIELD_ID },
	{ "JOBINDEX", FIELD_INDICES },
	{ "USER", FIELD_USER },
	{ "STAT", FIELD_STATE },
	{ "QUEUE", FIELD_QUEUE },
	{ "EXEC_HOST", FIELD_HOSTS },
	{ "JOB_NAME", FIELD_NAME },
	{ "SLOTS", FIELD_CORES },
	{ "NALLOC_SLOT", FIELD_CORES },
	{ "NREQ_SLOT", FIELD_ASKED_CORES },
	{ "NEXEC_HOST", FIELD_NODES },
	{ "SUBMIT_TIME", FIELD_SUBMITTED },
	{ "START_TIME", FIELD_STARTED },
	{ "RUN_TIME", FIELD_ELAPSED },
	{ "RUNTIMELIMIT", FIELD_LIMIT_MINUTES },
	{ "CPU_USED", FIELD_CPU },
	{ "MEM", FIELD_MEMORY },
	{ "PEND_REASON", FIELD_REASON },
	{ NULL },
};

static const struct state_name states[] = {
	{ "RUN", JOB_RUNNING },	    { "PEND", JOB_PENDING },
	{ "WAIT", JOB_PENDING },    { "PROV", JOB_PENDING },
	{ "PSUSP", JOB_HELD },	    { "USUSP", JOB_SUSPENDED },
	{ "SSUSP", JOB_SUSPENDED }, { "DONE", JOB_DONE },
	{ "EXIT", JOB_DONE },	    { NULL },
};

/* "No unfinished job found", "No pending job found in queue <long>". */
static bool means_no_jobs(struct span line)
{
	return span_starts(line, "No ") && span_contains(span_head(line, 32), " job found") &&
	       !span_starts(line, "No such");
}

/* Below a row are its further hosts, in their column, or with -p and -s its reasons. */
static bool read_aside(struct parser *parser, struct span line)
{
	enum { REASON_INDENT = 1, LEAST_HOST_INDENT = 16 };
	struct span text = span_trim(line), times;
	size_t indent = indent_bytes(line);

	if (!parser->has_entry || (starts_with_digit(text) && span_contains(text, "  ")))
		return false;
	if (span_contains(text, " ")) {
		if (indent != REASON_INDENT && !span_ends(text, ";") &&
		    !(indent && span_contains(text, ": ")))
			return false;
		entry_extend(parser, FIELD_REASON, " ", text);
	} else {
		if (indent < LEAST_HOST_INDENT &&
		    !(span_cut(text, "*", &times, NULL) && is_known(read_count(times))))
			return false;
		entry_extend(parser, FIELD_HOSTS, ":", text);
	}
	return true;
}

/* 16*a:b:b returns the slots. */
static int64_t read_hosts(const struct parser *parser, struct job *job)
{
	struct span rest = entry_field(parser, FIELD_HOSTS), host, times;
	struct host_list hosts = { 0 };
	int64_t total = 0;

	while (span_next_field(&rest, ':', &host)) {
		total += span_cut(host, "*", &times, &host) ? MAX(read_count(times), 1) : 1;
		host_list_add(&hosts, host);
	}
	host_list_finish(&hosts, parser, job);
	return total ? total : UNKNOWN;
}

/* An array's tasks share a number, and have their index at the end of their name. */
static struct span index_of(const struct parser *parser)
{
	struct span index = entry_field(parser, FIELD_INDICES);
	struct span name = entry_field(parser, FIELD_NAME);

	if (index.len)
		return index;
	if (span_ends(name, "]"))
		for (name.len--; span_cut(name, "[", NULL, &name);)
			index = name;
	return index;
}

static bool interpret(struct parser *parser, struct job *job)
{
	struct span id = entry_field(parser, FIELD_ID), index = index_of(parser);
	int64_t slots = read_hosts(parser, job);

	if (span_cut(id, "[", &id, &index))
		span_cut(index, "]", &index, NULL);
	if (read_count(index) > 0) {
		job->array_id = parser_keep(parser, id);
		job->id = parser_print(parser, "%.*s[%.*s]", SPAN_ARGS(id), SPAN_ARGS(index));
	}
	if (job->cores <= 0)
		job->cores = is_known(slots) ? slots :
					       read_count(entry_field(parser, FIELD_ASKED_CORES));
	/* -W counts kilobytes. */
	if (is_known(read_count(entry_field(parser, FIELD_MEMORY))))
		job->memory_bytes *= 1024;
	return true;
}

const struct dialect dialect_lsf = {
	.scheduler = "lsf",
	.headings = headings,
	.usual_headers =
		WORDS("JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   "
		      "SUBMIT_TIME"),
	.attributes = attributes,
	.states = states,
	.pair_is_hours = true,
	.means_no_jobs = means_no_jobs,
	.read_aside = read_aside,
	.interpret = interpret,
};

/* HOST_NAME  STATUS  JL/U  MAX  NJOBS */
static void read_capacity(struct span text, struct listing *listing)
{
	for (struct span line, words[5]; span_next_line(&text, &line);) {
		if (split_words(line, words, ARRAY_SIZE(words)) < ARRAY_SIZE(words))
			continue;

		int64_t slots = read_count(words[3]), used = read_count(words[4]);
		bool is_open = span_is(words[1], "ok");
		bool is_down = !is_open && !used;

		if (!is_known(slots) || !is_known(used) || slots == 0)
			continue;
		slots = MAX(slots - used, 0);
		capacity_add(&listing->slots, used, is_open ? slots : 0, is_open ? 0 : slots);
		capacity_add(&listing->nodes, used > 0, is_open && !used, is_down);
	}
}

const struct scheduler scheduler_lsf = {
	.name = "lsf",
	.title = "LSF",
	.cancel_command = "bkill",
	.home_variable = "LSF_ENVDIR",
	.list = WORDS("bjobs", "-u", "all", "-o", LIST_FORMAT),
	.plainer_list = WORDS("bjobs", "-u", "all", "-w"),
	.environment = WORDS("LSB_BJOBS_FORMAT*"),
	.is_silent_when_empty = true,
	.capacity = WORDS("bhosts", "-w"),
	.read_capacity = read_capacity,
};
