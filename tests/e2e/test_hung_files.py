"""A file system that hangs holds up nothing but its own files."""

import contextlib
import ctypes
import json
import os
import resource

import pytest
from harness import wait_for

pytestmark = pytest.mark.root

FAST = ("--delay", "0.1", "--scheduler", "none")
FAN_CLOEXEC, FAN_CLASS_CONTENT, FAN_MARK_ADD = 1, 4, 1
FAN_OPEN_PERM, FAN_EVENT_ON_CHILD = 0x10000, 0x8000000


@contextlib.contextmanager
def hung(folder):
    """Each open of a file in the folder waits for a permission that never comes."""
    libc = ctypes.CDLL(None)
    events = ctypes.c_uint64(FAN_OPEN_PERM | FAN_EVENT_ON_CHILD)
    fd = libc.fanotify_init(FAN_CLOEXEC | FAN_CLASS_CONTENT, os.O_RDONLY)
    if fd < 0:
        pytest.skip("needs fanotify's permission events")
    try:
        assert libc.fanotify_mark(fd, FAN_MARK_ADD, events, -1, bytes(folder)) == 0
        yield
    finally:
        os.close(fd)


def expect_life(screen):
    screen.expect("Waiting for the file system")
    screen.press("3")
    screen.expect(r"\[3 Processes\]")
    screen.expect_gone(screen.expect(r"LIVE .*\d\d:\d\d:\d\d")[0])


@pytest.mark.parametrize("command", [[], ["demo"]])
def test_a_snapshot_is_saved_later(jobtop, terminal, command):
    screen = terminal(*command, *FAST)
    screen.expect("1 Jobs")
    with hung(jobtop.folder):
        screen.press("s")
        screen.expect("Waiting for the file system")
        screen.press("3")
        screen.expect(r"\[3 Processes\]")
    assert "[1 Jobs]" in (jobtop.folder / screen.expect(r"Saved (\S+\.txt)")[1]).read_text()


def test_the_setup_is_saved_later(jobtop, terminal):
    path = jobtop.configure("")
    screen = terminal(*FAST)
    screen.expect("LIVE")
    with hung(path.parent):
        screen.press("M", "F2", "Enter")
        expect_life(screen)
    screen.expect("Saved in")
    assert "rss_bytes" in path.read_text()


@pytest.mark.parametrize("stops_while_hung", [False, True])
def test_a_recording_catches_up(jobtop, spawn, terminal, stops_while_hung):
    screen = terminal(*FAST)
    screen.expect("LIVE")
    with hung(jobtop.folder):
        screen.press("R")
        expect_life(screen)
        brief = spawn("sleep", "600")
        screen.expect("sleep 600")
        brief.kill()
        brief.wait()
        screen.expect_gone("sleep 600")
        if stops_while_hung:
            screen.press("R")
            screen.expect_gone(r"\bREC\b")
    if not stops_while_hung:
        screen.expect("Recording to")
        screen.press("R")
    name = screen.expect(r"Recorded (\S+)")[1]
    report = json.loads(jobtop.run("report", name, "--format=json", "-p", brief.pid).stdout)
    assert report["damage"] is None and report["gaps"] == 0
    assert brief.pid in [process["pid"] for process in report["processes"]]


def test_quitting_gives_up_and_says_so(jobtop, terminal):
    jobtop.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    screen = terminal(*FAST)
    screen.expect("LIVE")
    with hung(jobtop.folder):
        screen.press("R", "q")
        assert screen.exit_status() == 1
    assert "not all was saved" in screen.tmux("capture-pane", "-p", "-S", "-")


def test_a_recording_goes_on_after_a_full_disk_and_a_truncation(jobtop, terminal):
    screen = terminal(*FAST)
    screen.expect("LIVE")
    screen.press("R")
    path = jobtop.folder / screen.expect(r"Recording to (\S+);")[1]
    pid = int(screen.variable("pane_pid"))
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, usual[1]))
    screen.expect("Not recording: .*File too large")
    resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
    screen.expect_gone("Not recording")
    before = json.loads(jobtop.run("report", path, "--format=json").stdout)
    os.truncate(path, 0)
    wait_for(lambda: path.stat().st_size, "a new start")
    screen.press("q")
    assert screen.exit_status() == 0
    after = json.loads(jobtop.run("report", path, "--format=json").stdout)
    assert before["damage"] is None and after["damage"] is None
    assert after["start"] == before["start"] and after["samples"] > before["samples"]


def test_the_growth_of_a_log_is_unknown_while_it_hangs(jobtop, terminal):
    log = jobtop.folder / "logs/swift.log"
    log.parent.mkdir()
    log.write_text("2026-12-25 12:00:00,000+0000 INFO  RuntimeStats$ProgressTicker   Active:2\n")
    screen = terminal(*FAST, "--log", log, size=(120, 60))
    screen.expect(r"run \S")
    screen.press("Home", "Enter")
    screen.expect("growing 0")
    successor = jobtop.folder / "successor"
    successor.write_text(log.read_text())
    with hung(log.parent):
        successor.replace(log)
        screen.expect(r"growing \?")
        screen.expect_gone(screen.expect(r"LIVE .*\d\d:\d\d:\d\d")[0])
        assert "growing ?" in screen.text()
    screen.expect("growing 0")
