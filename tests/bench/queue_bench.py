#!/usr/bin/python3
"""Time and peak memory of `jobtop queue --from` on large listings of each form.

The fixtures' jobs are repeated under new numbers, and full listings of PBS get the further
attributes and the environment that real jobs have. "read" asks for a user who has no jobs, so it
measures parsing alone; "json" prints every job; "wc" is `wc -w` on the same file, as a yardstick
for the machine. Times are CPU seconds, the least and the median of nine runs.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path
from statistics import median

LISTINGS = Path(__file__).resolve().parents[1] / "fixtures/queue/listings"
SIZES = (10_000, 100_000)
RUNS = 9

# A pattern for each form's jobs, in which the group is the job's number.
SGE_XML_JOB = r"(?s)    <job_list [^>]*>\s*<JB_job_number>(\d+).*?</job_list>\n"
JOB_PATTERNS = {
    "slurm-poll.txt": r"^\d+\|(\d+).*\n",
    "slurm.txt": r"^ +(\d+).*\n",
    "sge.txt": r"^ +(\d+) .*\n",
    "sge-poll.xml": SGE_XML_JOB,
    "sge-g-t.xml": SGE_XML_JOB,
    "torque.txt": r"^(\d+).*\n",
    "torque.xml": r"<Job><Job_Id>(\d+).*?</Job>",
    "pbspro-f.txt": r"(?s)Job Id: (\d+).*?\n\n",
    "pbspro.json": r'(?s)"(\d+)\.pbs":\{.*?\n        \}',
    "lsf-poll.txt": r"^(\d+).*\n",
}

HOME = "/home/alice/projects/relax"
ATTRIBUTES = {
    "server": "head.cluster.example", "Checkpoint": "u", "Error_Path": f"login1:{HOME}/relax.err",
    "Hold_Types": "n", "Join_Path": "n", "Keep_Files": "n", "Mail_Points": "a",
    "mtime": "1772442000", "Output_Path": f"login1:{HOME}/relax.out", "Priority": "0",
    "qtime": "1772438400", "Rerunable": "True", "session_id": "48211", "jobdir": HOME,
    "substate": "42", "etime": "1772438400", "run_count": "1", "euser": "alice", "egroup": "chem",
    "Submit_arguments": "-l walltime=24:00:00 relax.sh", "submit_host": "login1.cluster.example",
}
ENVIRONMENT = {
    "PBS_O_HOME": "/home/alice", "PBS_O_LANG": "en_US.UTF-8", "PBS_O_LOGNAME": "alice",
    "PBS_O_PATH": ":".join(f"/opt/apps/tool{number}/1.0/bin" for number in range(12)),
    "PBS_O_MAIL": "/var/spool/mail/alice", "PBS_O_SHELL": "/bin/bash", "PBS_O_WORKDIR": HOME,
    "PBS_O_SYSTEM": "Linux", "PBS_O_QUEUE": "workq", "PBS_O_HOST": "login1.cluster.example",
}


def filled_out(name: str, text: str) -> str:
    variables = ",".join(f"{key}={value}" for key, value in ENVIRONMENT.items())
    attributes = {**ATTRIBUTES, "Variable_List": variables}.items()
    if name == "torque.xml":
        more = "".join(f"<{key}>{value}</{key}>" for key, value in attributes)
        return text.replace("</Job>", f"{more}</Job>")
    if name == "pbspro-f.txt":
        lines = (f"    {key} = {value}" for key, value in attributes)
        more = "".join("\n\t".join(re.findall(".{1,78}", line)) + "\n" for line in lines)
        return text.replace("    project = ", f"{more}    project = ")
    if name == "pbspro.json":
        members = json.dumps({**ATTRIBUTES, "Variable_List": ENVIRONMENT}, indent=4,
                             separators=(",", ":"))[2:-2]
        more = textwrap.indent(members, " " * 8)
        return re.sub(r'(?m)^( +"job_state":.*,\n)', lambda state: f"{state[1]}{more},\n", text)
    return text


def write_listing(name: str, count: int, path: Path) -> None:
    text = filled_out(name, (LISTINGS / name).read_text())
    jobs = list(re.finditer(JOB_PATTERNS[name], text, re.M))
    with path.open("w") as out:
        out.write(text[:jobs[0].start()])
        for number in range(count - len(jobs)):
            job = jobs[number % len(jobs)]
            out.write(f"{text[job.start():job.start(1)]}{1_000_000 + number}")
            out.write(text[job.end(1):job.end()] + (",\n        " if name.endswith("json") else ""))
        out.write(text[jobs[0].start():])


def measure(*argv: str) -> tuple[float, float]:
    """Returns CPU seconds and megabytes."""
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL,
                          env={**os.environ, "LC_ALL": "C"}) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(argv)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def count_rows(jobtop: str, path: Path) -> int:
    """A reader that passed over jobs would be fast."""
    with subprocess.Popen((jobtop, "queue", "--from", path, "--format", "csv"),
                          stdout=subprocess.PIPE) as child:
        return sum(1 for _ in child.stdout or ()) - 1


def summary(runs: Sequence[tuple[float, float]]) -> str:
    seconds = [run[0] for run in runs]
    return f"{min(seconds):6.2f} {median(seconds):6.2f} {max(run[1] for run in runs):4.0f}"


def main(jobtop: str) -> None:
    print(f"{'form':15} {'jobs':>7} {'input MB':>9} {'read s':>6} {'median':>6} {'MB':>4} "
          f"{'json s':>6} {'median':>6} {'MB':>4} {'read/wc':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "listing"
        command = (jobtop, "queue", "--from", str(path))
        for name in JOB_PATTERNS:
            for count in SIZES:
                write_listing(name, count, path)
                reads, jsons, ratios = [], [], []
                for _ in range(RUNS):
                    reads.append(measure(*command, "-u", "nobody"))
                    ratios.append(reads[-1][0] / measure("wc", "-w", str(path))[0])
                    jsons.append(measure(*command, "--format", "json"))
                print(f"{name:15} {count_rows(jobtop, path):7} {path.stat().st_size / 2**20:9.1f} "
                      f"{summary(reads)} {summary(jsons)} {median(ratios):8.1f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
