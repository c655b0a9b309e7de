"""Settings that name a column, user or process that is not there."""

import os

import pytest

NO_PID = 2**22 + 1  # above the kernel's limit
QUICK = ("-d", "0.1", "--scheduler", "none")


@pytest.mark.parametrize("line, key", [
    ("sort = -RSS", "rss_bytes"),
    ("sort = cpu_precent", "cpu_percent"),
    ("hidden_columns = PID, usr", "user"),
])
def test_an_unknown_column_is_refused_with_the_nearest(jobtop, line, key):
    jobtop.configure(f"[screen]\n{line}\n")
    assert f"did you mean {key}?" in jobtop.run("snapshot", status=2).stderr


def test_a_script_is_warned_of_an_unknown_user_or_process(jobtop):
    done = jobtop.run("snapshot", *QUICK, "-u", "no-such-user", "-p", f"1,{NO_PID}")
    assert done.stderr.splitlines() == [
        'jobtop: --user: this host has no user "no-such-user"',
        f"jobtop: --pid: no process has the id {NO_PID}",
    ]


@pytest.mark.parametrize("command", ["snapshot", "check"])
def test_a_script_is_warned_of_a_log_that_cannot_be_read(jobtop, command):
    done = jobtop.run(command, *QUICK, "--watch", "0.1", "--log", "typo.log", status=None)
    assert done.stderr == "jobtop: --log: cannot read typo.log: No such file or directory\n"


def test_the_screen_does_not_open_for_an_unknown_process(terminal):
    screen = terminal("-p", NO_PID)
    assert screen.exit_status() == 2
    assert f"no process has the id {NO_PID}" in screen.tmux("capture-pane", "-p", "-S", "-")


def test_a_user_may_be_given_by_number(jobtop):
    processes = jobtop.snapshot(*QUICK, "-u", os.geteuid())["processes"]
    assert os.getpid() in [process["pid"] for process in processes]
