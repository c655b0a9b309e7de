#include "core/queue/dialect.h"

const struct dialect *const dialects[] = {
	&dialect_sge,	 &dialect_slurm, &dialect_pbs, &dialect_lsf,
	&dialect_cobalt, &dialect_moab,	 NULL,
};

enum job_state dialect_state(const struct dialect *dialect, struct span native)
{
	if (dialect->state_of)
		return dialect->state_of(native);
	for (const struct state_name *each = dialect->states; each->name; each++)
		if (span_is_nocase(native, each->name))
			return each->state;
	return JOB_UNKNOWN;
}
