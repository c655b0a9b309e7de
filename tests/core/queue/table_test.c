/* Tables as sites lay them out, and as terminals, mail programs and scissors leave them. */
#include "tests/support/listings.h"
#include "tests/support/unit.h"

#define SQUEUE "  JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n"
#define SQUEUE_ROW "  70001      main    relax      ann  R       0:09      1 c010\n"
#define SQUEUE_START "  70002      main    relax      ann  R       0:09      1 "
#define QSTAT                                                                                      \
	"Job ID  Name   User  Time Use S Queue\n"                                                  \
	"7.head  relax  ann   00:01:00 R batch2\n"
#define QSTAT_A                                                                                    \
	"Job ID  Username Queue Jobname SessID NDS TSK Memory Time     S Time\n"                   \
	"7.head  ann      batch relax     1234   1   4    4gb 72:00:00 R "
#define BJOBS                                                                                      \
	"JOBID USER STAT QUEUE  FROM_HOST EXEC_HOST JOB_NAME SUBMIT_TIME\n"                        \
	"7     ann  RUN  normal login1    4*n1      relax    Mar  2 08:00\n"
#define QUEUES "queuename   qtype resv/used/tot. load_avg arch     states\n"
#define QUEUE_N1 "all.q@n1    BIP   0/4/4          0.01     lx-amd64\n"
#define ANN_RUNS "relax      ann          r     03/02/2026 09:00:00 "

TEST(a_cut_heading_names_its_column)
{
	expect_read(
		"JOBID PARTIT NOD TIME_LIMI ST NODELIST(R\n    7   main   2   1:00:00  R c[1-2]\n",
		"7,,,running,R,main,,2,1,,c[1-2],,,,3600");
}

TEST(capitals_tell_the_scheduler_where_headings_do_not)
{
	expect_read("JobID  User  Nodes  State\n7      ann   2      dep_hold\n", "7,ann,,held");
}

TEST(a_name_keeps_its_words_beside_unknown_columns)
{
	expect_read("JOBID  FEATURES  NAME       ST\n7      fast      two words  R\n",
		    "7,,two words,running");
	expect_read("JOBID STAT JOB_NAME SLOTS RUN_TIME TIME_LEFT MAX_MEM EXEC_HOST\n"
		    "7 RUN step 2 4 600 second(s) 1:50 L 12 Mbytes 4*n1\n",
		    "7,,step 2,running,RUN,,4,1,1,,n1,,,600,7200");
}

TEST(a_header_may_have_lost_its_indent)
{
	expect_read("JOBID  FEATURES       NAME ST\n             7      fast  two words  R\n",
		    "7,,two words,running");
}

TEST(squeue_cells_may_touch)
{
	expect_read("JOBID   NAME      USER    STATE\n7       a_long_namann     RUNNING\n",
		    "7,ann,a_long_nam,running");
	expect_read("JOBID  NAME   USER      ST\n7      データ解析  john.doe  R\n",
		    "7,john.doe,データ解析,running");
}

TEST(only_a_job_that_is_ending_has_neither_hosts_nor_a_reason)
{
	expect_read(SQUEUE "      7      main    relax      ann CG       0:09      1 \n",
		    "7,ann,relax,exiting,CG,main,,1,1,,,");
	expect_read(SQUEUE SQUEUE_START "\n", "error: line 2 is cut short");
}

TEST(any_delimiter_will_do)
{
	expect_read("JOBID\037NAME\037ST\n7\037a, b|c\037R\n", "7,,\"a, b|c\",running");
	expect_read("JOBID:NAME:ST\n7:a:R\n", "7,,a,running");
	expect_read("JOBID|NAME|ST|\n7|a|R|\n", "7,,a,running");
	expect_read("| JOBID | NAME | ST |\n|---|---|---|\n| 7 | a | R |\n", "7,,a,running");
	expect_read("\"JOBID\",\"PARTITION\",\"ST\"\n\"7\",\"a,b\",\"PD\"\n",
		    "7,,,pending,PD,\"a,b\"");
}

TEST(a_delimiter_within_a_cell_is_in_brackets_or_in_the_name)
{
	expect_read("JOBID,NAME,ST,NODELIST\n7,a,b,R,c[1,5]\n",
		    "7,,\"a,b\",running,R,,,,1,,\"c[1,5]\"");
	expect_read("JOBID|ST|NAME\n7|R|(|)|x|\n", "7,,(|)|x|,running");
	expect_read("JOBID,PARTITION,TIME,ST\n7,a,b,0:09,R\n", "error: line 2");
}

TEST(tabs_stand_for_their_blanks)
{
	expect_read(BJOBS "8     bob  PEND normal login1\t\t   sleep 9  Mar\t 2 08:00\n",
		    "8,bob,sleep 9,pending,PEND,normal,,,1");
}

TEST(text_below_a_table_is_no_broken_row)
{
	expect_read(QSTAT "555-1234  Room 3\n", "1 jobs");
	expect_read(SQUEUE SQUEUE_ROW "-- \n1200  Main St\n", "1 jobs");
	expect_read(SQUEUE SQUEUE_ROW "$ ps\n  4321 pts/0    00:00:00 bash\n$ sbatch x\n70002\n",
		    "1 jobs");
	expect_read("JOBID USER STATE\n1 a RUNNING\nTotal:  2  running\n", "1 jobs.");
	expect_read(BJOBS "\n  Thanks\n  Ann\n", "7,ann,relax,running,RUN,normal,4,1,1,,n1,");
	expect_read(QSTAT "8.head  relax  ann  0 Q batch\n\n   Thanks\n", "pending,Q,batch,,,1,,");
}

TEST(a_row_that_cannot_be_read_is_never_passed_over)
{
	expect_read(SQUEUE SQUEUE_ROW "warning: slow\n  70002      main    rel\n", "error: line 4");
	expect_read(SQUEUE "  XXXXX      main    relax      ann  R       0:09      1 c01\n",
		    "error: line 2");
	expect_read(SQUEUE SQUEUE_ROW "warning: slow\n    900      main    rel\n",
		    "1 jobs; a line that begins like a row");
	expect_read("ACCOUNT  JOBID  ST  NODES\nphysics  7\n", "error: line 2");
}

TEST(a_cut_within_the_last_cell_is_an_error)
{
	static const char *const texts[] = {
		SQUEUE SQUEUE_START "c[01-0",
		SQUEUE SQUEUE_START "c01,",
		SQUEUE SQUEUE_ROW SQUEUE_START "c0",
		SQUEUE SQUEUE_ROW SQUEUE_START "c",
		QSTAT "8.head  relax  ann   00:01:00 R bat",
		QSTAT_A "42",
		QSTAT_A "42:",
		QSTAT_A "42:01:4",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		expect_read(texts[i], "the last row is incomplete");
	expect_read("  JOBID USER ST NODELIST(R", "it ends in the header");
}

TEST(a_whole_row_needs_no_line_break)
{
	expect_read(SQUEUE SQUEUE_START "c10\n" SQUEUE_START "c1", "2 jobs");
	expect_read(SQUEUE SQUEUE_START "c01 (None) \n" SQUEUE_START "c2 (None) ", "2 jobs");
	expect_read(SQUEUE SQUEUE_START "c1  \n" SQUEUE_START "c2  \n" SQUEUE_START "c3 ",
		    "3 jobs; the last line has no line break");
	expect_read(QSTAT "8.head  relax  ann   00:01:00 R batch", "2 jobs");
	expect_read(QSTAT "8.head  a  ann  0 Q long\n9.head  a  ann  0 Q bat", "3 jobs");
	expect_read(SQUEUE SQUEUE_START "gpu1a\n" SQUEUE_START "gpu1", "2 jobs");
	expect_read(QSTAT_A "123:4", "1 jobs");
	expect_read(QSTAT_A "--", "1 jobs");
}

/* As a mail program does. */
static struct buffer wrapped(struct span text, size_t width)
{
	struct buffer mail = { 0 };

	for (struct span line, word; span_next_line(&text, &line); buffer_puts(&mail, "\n")) {
		const char *start = line.data, *end = line.data;

		while (span_next_word(&line, &word)) {
			if ((size_t)(line.data - start) > width && end > start) {
				buffer_puts(&mail, "\n");
				start = end = word.data;
			}
			buffer_append(&mail, end, (size_t)(line.data - end));
			end = line.data;
		}
	}
	return mail;
}

TEST(rows_that_a_mail_wrapped_are_rejoined)
{
	static const char *const paths[] = {
		"tests/fixtures/queue/listings/sge.txt",
		"tests/fixtures/queue/listings/slurm.txt",
		"tests/fixtures/queue/listings/lsf.txt",
		"tests/fixtures/queue/listings/torque-an.txt",
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct buffer text = unit_read(paths[i]), whole = read_saved(buffer_span(&text));

		for (size_t width = 70; width <= 76; width++) {
			struct buffer mail = wrapped(buffer_span(&text), width);

			expect_read(buffer_text(&mail), buffer_text(&whole));
			buffer_free(&mail);
		}
		buffer_free(&whole);
		buffer_free(&text);
	}
}

TEST(a_wrapped_row_without_its_end_is_an_error)
{
#define WRAPPED "JOBID  NAME  USER  ST\nTIME  NODES\n7      a     ann   R\n"
	expect_read(WRAPPED, "error: line 3 is cut short");
	expect_read(WRAPPED "8      b     ann   R\n0:09  1\n", "error: line 3 is cut short");
}

TEST(grid_engine_lists_jobs_under_queues_with_any_option)
{
	expect_read(QUEUES QUEUE_N1 "      7 0.25000 0.50000 0.50000 0.50000     0 " ANN_RUNS
				    "    2\n",
		    "7,ann,relax,running,r,all.q,2,");
	expect_read(QUEUES QUEUE_N1
		    "      7 0.25000 0.50000     1000     1000        0        0 " ANN_RUNS
		    "                        2\n",
		    "7,ann,relax,running,r,all.q,2,");
	expect_read(QUEUES QUEUE_N1 "      7 0.25000 " ANN_RUNS "MASTER 4\n    SLAVE\n",
		    "7.4,ann,relax,running,r,all.q,2,");
}

TEST(a_queue_may_be_cut_before_its_host)
{
	expect_read(QUEUES QUEUE_N1 "a_long_name BIP   0/4/4\n      7 0.25000 " ANN_RUNS "    4\n"
				    "a_long_name BIP   0/3/4\n      7 0.25000 " ANN_RUNS "    3\n",
		    "7,ann,relax,running,r,a_long_name,7,,1,,,,2026");
}

TEST(a_table_below_the_queues_is_not_under_the_last_of_them)
{
	expect_read(QUEUES QUEUE_N1
		    "job-ID  prior   name       user         state submit/start at     slots\n"
		    "      7 0.25000 relax      ann          qw    03/02/2026 09:00:00     2\n",
		    "7,ann,relax,pending,qw,,2,");
}

TEST(pbs_may_name_a_host_without_its_slots)
{
	expect_read(QSTAT_A "00:10:00\n   n1\n", "running,R,batch,4,1,1,,n1,");
}

#define ACTIVE                                                                                     \
	"active jobs----\nJOBID USERNAME STATE PROCS REMAINING STARTTIME\n"                        \
	"7 ann Running 4 1:00:00 Mon Mar  2 09:00:00\n1 active job  4 of 8 processors in use\n"
#define ELIGIBLE "eligible jobs----\n0 eligible jobs\n"

TEST(the_counts_of_showqs_sections_stand_for_its_total)
{
	expect_read(ACTIVE ELIGIBLE "blocked jobs----\n0 blocked jobs\n", "1 jobs");
	expect_read(ACTIVE ELIGIBLE "blocked jobs----\n2 blocked jobs\n",
		    "counts 3 jobs, and lists 1");
	expect_read(ACTIVE ELIGIBLE, "\"Total jobs\" is missing");
	expect_read("eligible jobs----\nJOBID PRIORITY XFACTOR USERNAME PROCS\n7* 20 1.0 ann 4\n"
		    "1 eligible job\n",
		    "7,ann,,pending");
}

TEST(showq_has_slurms_arrays_and_mauis_idle_jobs)
{
	expect_read(
		"WAITING JOBS----\nJOBID JOBNAME USERNAME STATE CORE\n7_[1-9] a ann Priority 4\n"
		"Total Jobs: 1\n",
		"7_[1-9],ann,a,pending,Priority,,4,,9");
	expect_read("JobName Priority XFactor User Procs SystemQueueTime\n"
		    "7* 20 1.0 ann 4 Mon Mar  2 09:00:00\nJobs: 1  Total Backlog: 4.00 ProcHours\n",
		    "7,ann,,pending");
}

TEST(bjobs_may_say_more_or_lose_its_indents)
{
	expect_read("No pending job found in queue <long>\n", "0 jobs");
	expect_read("No running job found\n{\"RECORDS\":[{\"JOBID\":\"1\"}]}\n", "1 jobs.");
	expect_read("No such job found on server\n", "error: not a queue listing");
	expect_read(
		BJOBS "8     christopher PEND normal login1.hpc.example     sleep 9  Mar  2 08:00\n"
		      "  Job slot limit reached: 3 hosts\n",
		"8,christopher,sleep 9,pending,PEND,normal,,,1,Job slot limit reached: 3 hosts,,");
	expect_read(BJOBS "4*n2\n", "normal,8,2,1,,\"n1,n2\"");
	expect_read(
		"Job <7>, User <ann>, Sta\ntus <RUN>, Queue <normal>\n"
		"Mon Mar  2 08:00:00: Submitted from host <login1>;\n"
		"Mon Mar  2 09:00:00: Resource usage collected. MEM: 2 Kbytes; SWAP: 0 Mbytes\n",
		"7,ann,,running,RUN,normal,,,1,,,,,,,,2048");
}

RUN_TESTS(cmocka_unit_test(a_cut_heading_names_its_column),
	  cmocka_unit_test(capitals_tell_the_scheduler_where_headings_do_not),
	  cmocka_unit_test(a_name_keeps_its_words_beside_unknown_columns),
	  cmocka_unit_test(a_header_may_have_lost_its_indent),
	  cmocka_unit_test(squeue_cells_may_touch),
	  cmocka_unit_test(only_a_job_that_is_ending_has_neither_hosts_nor_a_reason),
	  cmocka_unit_test(any_delimiter_will_do),
	  cmocka_unit_test(a_delimiter_within_a_cell_is_in_brackets_or_in_the_name),
	  cmocka_unit_test(tabs_stand_for_their_blanks),
	  cmocka_unit_test(text_below_a_table_is_no_broken_row),
	  cmocka_unit_test(a_row_that_cannot_be_read_is_never_passed_over),
	  cmocka_unit_test(a_cut_within_the_last_cell_is_an_error),
	  cmocka_unit_test(a_whole_row_needs_no_line_break),
	  cmocka_unit_test(rows_that_a_mail_wrapped_are_rejoined),
	  cmocka_unit_test(a_wrapped_row_without_its_end_is_an_error),
	  cmocka_unit_test(grid_engine_lists_jobs_under_queues_with_any_option),
	  cmocka_unit_test(a_queue_may_be_cut_before_its_host),
	  cmocka_unit_test(a_table_below_the_queues_is_not_under_the_last_of_them),
	  cmocka_unit_test(pbs_may_name_a_host_without_its_slots),
	  cmocka_unit_test(the_counts_of_showqs_sections_stand_for_its_total),
	  cmocka_unit_test(showq_has_slurms_arrays_and_mauis_idle_jobs),
	  cmocka_unit_test(bjobs_may_say_more_or_lose_its_indents))
