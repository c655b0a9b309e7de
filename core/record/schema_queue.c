#include "schema.h"

static const struct field job_fields[] = {
	{ VALUE(1, job, id), REQUIRED },
	{ VALUE(2, job, node_id) },
	{ VALUE(3, job, array_id) },
	{ VALUE(4, job, user) },
	{ VALUE(5, job, name) },
	{ VALUE(6, job, queue) },
	{ VALUE(7, job, native_state) },
	{ VALUE(8, job, reason) },
	{ VALUE(9, job, hosts) },
	{ ENUM(10, job, state, JOB_UNKNOWN), .fallback = JOB_UNKNOWN },
	{ VALUE(11, job, cores), COUNT },
	{ VALUE(12, job, nodes), COUNT },
	{ VALUE(13, job, tasks), COUNT },
	{ VALUE(14, job, submit_wall_ms) },
	{ VALUE(15, job, start_wall_ms) },
	{ VALUE(16, job, elapsed_s) },
	{ VALUE(17, job, limit_s) },
	{ VALUE(18, job, cpu_s) },
	{ VALUE(19, job, memory_bytes) },
	{ VALUE(20, job, pending_tasks), COUNT },
};
static const struct schema schema_job = { SCHEMA(job, job_fields) };

static const struct field capacity_fields[] = {
	{ VALUE(1, capacity, total) },
	{ VALUE(2, capacity, used) },
	{ VALUE(3, capacity, free) },
	{ VALUE(4, capacity, down) },
};
static const struct schema schema_capacity = { SCHEMA(capacity, capacity_fields) };

static void finish_listing(void *listing)
{
	listing_finish(listing);
}

static const struct field listing_fields[] = {
	{ VALUE(1, listing, scheduler), REQUIRED },
	{ ARRAY(2, listing, jobs, job_count, schema_job) },
	{ STRUCT(3, listing, slots, schema_capacity) },
	{ STRUCT(4, listing, nodes, schema_capacity) },
};
static const struct schema schema_listing = { SCHEMA(listing, listing_fields),
					      .finish = finish_listing };

static const struct field job_detail_fields[] = {
	{ VALUE(1, job_detail, job_id), REQUIRED },
	{ VALUE(2, job_detail, read_ms) },
	{ VALUE(3, job_detail, reason) },
	{ VALUE(4, job_detail, error) },
};
static const struct schema schema_job_detail = { SCHEMA(job_detail, job_detail_fields) };

static const struct field queue_fields[] = {
	{ ENUM(1, queue, status, QUEUE_FAILED) },
	{ VALUE(2, queue, scheduler) },
	{ VALUE(3, queue, error) },
	{ FLAG(4, queue, is_polling) },
	{ OBJECT(5, queue, listing, schema_listing) },
	{ VALUE(6, queue, listed_ms) },
	{ VALUE(7, queue, took_ms) },
	{ VALUE(8, queue, interval_ms) },
	{ VALUE(9, queue, next_poll_ms) },
	{ ARRAY(10, queue, details, detail_count, schema_job_detail) },
};
const struct schema schema_queue = { SCHEMA(queue, queue_fields) };
