import json
import re

import pytest

COMMANDS = ["snapshot", "queue", "record", "replay", "report", "check", "demo"]


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_fits_a_terminal_and_has_examples(jobtop, command):
    text = jobtop.run(*command, "--help").stdout
    assert text.startswith(" ".join(["Usage: jobtop", *command]))
    assert "--queue-interval" in text and re.search(r"Examples:\n  \S", text)
    assert max(map(len, text.splitlines())) <= 80
    assert jobtop.run("help", *command).stdout == text


def test_version(jobtop):
    assert re.fullmatch(r"jobtop \d+\.\d+\.\d+\n", jobtop.run("--version").stdout)


@pytest.mark.parametrize("args, message", [
    (["--dely", "1"], "did you mean --delay?"),
    (["--sched=none"], "did you mean --scheduler?"),
    (["snapshop"], "did you mean snapshot?"),
    (["hlep"], "did you mean help?"),
    (["help", "reprot"], "did you mean report?"),
    (["snapshot", "--format", "jsno"], "did you mean json?"),
    (["--format", "json"], 'such as "snapshot"'),
    (["-d"], "needs SECONDS"),
    (["-d", "-1"], "not a time"),
    (["--ascii=yes"], "takes no value"),
    (["-p", "12x"], "not a process id"),
    (["--hosts=-oProxyCommand=x"], "not a host name"),
    (["replay"], "needs FILE"),
    (["snapshot", "a", "b"], 'did not expect "b"'),
    (["night.jobtop"], "jobtop replay night.jobtop"),
    (["record", "a", "make"], "a command goes after --"),
    (["record", "a", "--"], "no command follows"),
    (["--config", "missing.ini"], "cannot read missing.ini"),
    (["\033[2J"], '"?[2J"'),
])
def test_wrong_usage_says_why(jobtop, args, message):
    done = jobtop.run(*args, status=2)
    assert message in done.stderr and not done.stdout


def test_wrong_usage_of_check_is_not_a_critical_finding(jobtop):
    assert "did you mean --watch?" in jobtop.run("check", "--wach", "1", status=3).stderr


def test_flags_override_the_file_wherever_they_stand(jobtop):
    jobtop.configure("[Sampling]\r\nDelay = 0.3\r\n")
    assert jobtop.snapshot()["interval_s"] == pytest.approx(0.3)
    assert json.loads(jobtop.run("-d0.1", "snapshot", "--format=JSON").stdout)["interval_s"] == 0.1


def test_a_mistake_in_the_file_names_its_line(jobtop):
    path = jobtop.configure("[queue]\n\nintreval = 5\n")
    assert f"{path}, line 3" in jobtop.run("snapshot", status=2).stderr


def test_too_few_open_files_are_refused_rather_than_shown_as_an_empty_machine(jobtop):
    done = jobtop.run("snapshot", prefix=["prlimit", "--nofile=10"], status=1)
    assert "ulimit -n is 10" in done.stderr
