/* The header's lines about what lies beyond this host: the queue, and other nodes. */
#include "tui/panes/top.h"

enum { MAX_NAMED_NODES = 8, NODE_STRIP_WIDTH = 32 };

/* Running and pending always, the rarer states only when there are such jobs. */
static void put_job_counts(struct pen *pen, const struct job_totals *totals, bool is_stale,
			   bool is_brief)
{
	for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
		bool is_main = state == JOB_RUNNING || state == JOB_PENDING;
		bool is_wanted = !is_brief || (state == JOB_ERROR && !is_stale);

		if (!is_main && (totals->jobs[state] == 0 || state == JOB_DONE || !is_wanted))
			continue;
		pen_put(pen, STYLE_PLAIN, state == JOB_RUNNING ? " " : ", ");
		pen_printf(pen, is_stale ? STYLE_STALE : job_state_style(state), "%s%s %s%s",
			   is_stale ? "~" : "", say_whole(totals->jobs[state]).text,
			   state == JOB_ERROR ? "in " : "", job_state_name(state));
	}
}

static void add_capacity(struct items *items, const char *label, struct capacity capacity, int rank)
{
	if (!is_known(capacity.total))
		return;

	struct pen *pen = items_add(items, rank);

	pen_value(pen, label, STYLE_PLAIN, say_whole(capacity.used).text);
	pen_printf(pen, STYLE_PLAIN, "/%s", say_whole(capacity.total).text);
	if (capacity.down > 0)
		pen_printf(items_add(items, rank), STYLE_PLAIN, "%s down",
			   say_whole(capacity.down).text);
}

static struct words say_queue_age(const struct model *model)
{
	return format_duration(floor(model_queue_age_s(model)));
}

static void add_fresh(struct items *items, const struct top *top)
{
	const struct model *model = top->scene->model;
	const struct queue *queue = model->queue;
	bool is_roomy = top->grid->width >= MEDIUM_WIDTH;
	struct pen *pen = items_add(items, RANK_ALWAYS);

	pen_put(pen, STYLE_LABEL, "Queue");
	if (is_roomy)
		pen_printf(pen, STYLE_PLAIN, " %s:", scheduler_title(queue->listing->scheduler));
	put_job_counts(pen, &queue->listing->totals, false, top->grid->width < NARROW_WIDTH);
	add_capacity(items, "Slots", queue->listing->slots, 1);
	add_capacity(items, "Nodes", queue->listing->nodes, 2);
	pen = items_add_right(items, RANK_ALWAYS);
	pen_printf(pen, STYLE_LABEL, "%s%s ago", top->grid->width < NARROW_WIDTH ? "" : "polled ",
		   say_queue_age(model).text);
	if (queue->is_polling)
		pen_put(pen, STYLE_LABEL, ", polling");
	else if (is_roomy)
		pen_printf(pen, STYLE_LABEL, ", took %s",
			   format_duration(as_double(queue->took_ms) / 1000).text);
}

static void put_cause(struct pen *pen, enum style style, const char *error)
{
	struct span text = span_of(error), line = text;

	span_next_line(&text, &line);
	pen_printf(pen, style, "%.*s", SPAN_ARGS(line));
}

static void add_failed(struct items *items, const struct top *top)
{
	const struct model *model = top->scene->model;
	const struct queue *queue = model->queue;
	struct pen *pen = items_add(items, RANK_ALWAYS);

	pen_put(pen, STYLE_WARNING, "! Queue");
	if (queue->listing && top->grid->width >= NARROW_WIDTH)
		put_job_counts(pen, &queue->listing->totals, true, true);
	pen_put(pen, STYLE_WARNING, ": ");
	if (queue->listing)
		pen_printf(pen, STYLE_WARNING, "%s old, ", say_queue_age(model).text);
	put_cause(pen, STYLE_WARNING, queue->error);

	double wait_s =
		(as_double(queue->next_poll_ms) - (double)model->sample->monotonic_ms) / 1000;

	pen = items_add_right(items, top->grid->width >= FULL_WIDTH ? RANK_ALWAYS : 1);
	if (queue->is_polling)
		pen_put(pen, STYLE_LABEL, "retrying");
	else if (wait_s > 0)
		pen_printf(pen, STYLE_LABEL, "retry in %s", format_duration(ceil(wait_s)).text);
}

void queue_line_draw(struct top *top)
{
	const struct queue *queue = top->scene->model->queue;
	struct pen line = top_next_line(top, (struct top_line){ 0 });
	bool is_first_poll = !queue->listing && !is_known(queue->took_ms);
	struct items items;

	if (queue->status == QUEUE_ABSENT || is_first_poll) {
		pen_put(&line, STYLE_LABEL, "Queue: ");
		put_cause(&line, STYLE_LABEL, queue->error);
		return;
	}
	items_begin(&items, top->grid);
	if (queue->status == QUEUE_OK && queue->listing) {
		add_fresh(&items, top);
	} else {
		add_failed(&items, top);
		line.x = 0;
	}
	items_draw(&items, line);
}

static double cpu_if_answering(const struct node *node)
{
	return node->sample && !node->is_stale ? node->cpu_percent : NAN;
}

static void add_node(struct items *items, int rank, const char *label, const struct node *node)
{
	struct pen *pen = items_add(items, rank);

	pen_put(pen, STYLE_LABEL, label);
	pen_printf(pen, STYLE_PLAIN, "%s %s", node->name,
		   say_percent(round(node->cpu_percent)).text);
}

static void add_node_loads(struct items *items, struct node *const *nodes, size_t count)
{
	const struct node *idlest = NULL, *busiest = NULL;
	double *percents = xcalloc(count, sizeof(*percents));

	for (size_t i = 0; i < count; i++) {
		percents[i] = cpu_if_answering(nodes[i]);
		if (isnan(percents[i]))
			continue;
		if (count <= MAX_NAMED_NODES)
			add_node(items, 2, "", nodes[i]);
		if (!idlest || percents[i] < idlest->cpu_percent)
			idlest = nodes[i];
		if (!busiest || percents[i] > busiest->cpu_percent)
			busiest = nodes[i];
	}
	if (count > MAX_NAMED_NODES && idlest && busiest) {
		pen_strip(items_add(items, 3), percents, count, NODE_STRIP_WIDTH);
		add_node(items, 2, "idlest ", idlest);
		add_node(items, 4, "busiest ", busiest);
	}
	free(percents);
}

static void add_wrong_clock(struct items *items, struct node *const *nodes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (nodes[i]->clock_offset_s != 0) {
			pen_printf(items_add(items, 1), STYLE_WARNING, "%s: %s", nodes[i]->name,
				   say_clock_offset(nodes[i]).text);
			return;
		}
	}
}

static void add_nodes(struct items *items, struct node *const *nodes, size_t count)
{
	const struct node *first_lost = NULL;
	size_t lost = 0, answering = 0;

	for (size_t i = 0; i < count; i++) {
		if (!node_trouble(nodes[i]))
			answering += nodes[i]->sample != NULL;
		else if (lost++ == 0)
			first_lost = nodes[i];
	}
	pen_put(items_add(items, RANK_ALWAYS), STYLE_LABEL, "Nodes ");
	pen_printf(&items->pen, STYLE_PLAIN, "%zu of %zu", answering, count);
	add_node_loads(items, nodes, count);
	add_wrong_clock(items, nodes, count);
	if (!first_lost)
		return;
	pen_printf(items_add(items, RANK_ALWAYS), STYLE_WARNING, "! %s", first_lost->name);
	if (lost > 1)
		pen_printf(&items->pen, STYLE_WARNING, " (+%zu more)", lost - 1);
	pen_put(&items->pen, STYLE_WARNING, ": ");
	put_cause(&items->pen, STYLE_WARNING, node_trouble(first_lost));
}

void nodes_line_draw(struct top *top)
{
	const struct model *model = top->scene->model;
	bool hides_processes = model->sample->host->hides_processes;
	struct top_line about = { .subject.node = model_local(model) };
	struct items items;

	if (model->nodes.count <= 1 && !hides_processes)
		return;
	items_begin(&items, top->grid);
	if (model->nodes.count > 1)
		add_nodes(&items, model->nodes.items + 1, model->nodes.count - 1);
	if (hides_processes)
		pen_put(items_add(&items, RANK_ALWAYS), STYLE_WARNING,
			"Showing only your processes (/proc has hidepid)");
	items_draw(&items, top_next_line(top, about));
}
