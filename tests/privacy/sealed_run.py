"""The whole workflow on the real models, as a user runs it. test_sealed.py watches from outside.

It runs in the project's folder. Its arguments are the folder of inputs and the model's file. It
prints what the commands and the app left on the terminal, as JSON.
"""

import contextlib
import fcntl
import json
import os
import pty
import resource
import select
import signal
import socket
import sqlite3
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import psutil

APP = [sys.executable, "-m", "robust_icl_tui"]
FAULTY_APP = [
    sys.executable,
    "-c",
    "from robust_icl_tui.cli import main\n"
    "from robust_icl_tui.store.notes import Notes\n"
    "def get(self, ids, get=Notes.get):\n"
    "    for note in get(self, ids):\n"
    "        text = note.text.body\n"
    "        raise ValueError(text)\n"
    "    return []\n"
    "Notes.get = get\n"
    "main()",
]
ESCAPE, LEAVE_SCREEN = "\x1b[27u", b"\x1b[?1049l"
QUIET_SECONDS, LEAST_WORK, MOST_WORK = 90, 3, 900
printed = {}


def run(*words, app=APP, exits=(0,), **environment):
    done = subprocess.run(
        [*app, *words], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode in exits, (words, done.returncode, done.stderr)
    printed[" ".join(words)] = {"out": done.stdout, "err": done.stderr}


def work_done():
    """The processor seconds of all that this script has started."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            times = process.cpu_times()
            total += times.children_user + times.children_system
            total += (times.user + times.system) * (process.pid != os.getpid())
    return total


def patience():
    """Goes on while the app is at work, however slowly a busy machine lets it.

    It ends once the app has all but stopped, or has had far more processor time than it needs.
    """
    first = latest = work_done()
    while True:
        deadline = time.monotonic() + QUIET_SECONDS
        while time.monotonic() < deadline:
            yield
        before, latest = latest, work_done()
        if abs(latest - before) < LEAST_WORK or latest - first > MOST_WORK:
            return


def until(condition):
    for _ in patience():
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError


def rows(table):
    with contextlib.closing(sqlite3.connect("robust-icl.db", timeout=QUIET_SECONDS)) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def abort_the_model_then_kill_predict():
    words = ["predict", "--committee", "2", "--shots", "2"]
    with psutil.Popen([*APP, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as parent:
        until(lambda: rows("scores") or parent.poll() is not None)
        children = parent.children()
        [model] = [one for one in children if "libllama" in str(one.memory_maps())]
        model.send_signal(signal.SIGABRT)
        until(lambda: set(parent.children()) - set(children))
        before = rows("scores")
        until(lambda: rows("scores") > before)
        children = parent.children()
        assert len(children) == 2 and all(map(is_alive, children))
        parent.kill()
        deadline = time.monotonic() + QUIET_SECONDS / 2
        until(lambda: not any(map(is_alive, children)) or time.monotonic() > deadline)
        orphans = [child for child in children if is_alive(child)]
        for orphan in orphans:
            orphan.kill()
        printed["killed"] = {"out": parent.stdout.read().decode(), "orphans": len(orphans)}


class Terminal:
    def __init__(self, app):
        self._end, other = pty.openpty()
        fcntl.ioctl(other, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
        self._app = subprocess.Popen(
            app, stdin=other, stdout=other, stderr=other, start_new_session=True
        )
        os.close(other)
        self._shown = b""

    def _read(self):
        """False once the app has gone."""
        is_ready = (select.select([self._end], [], [], 1)[0] for _ in patience())
        assert any(is_ready), self._shown[-3000:]
        with contextlib.suppress(OSError):
            self._shown += os.read(self._end, 1 << 16)
            return True
        return False

    def press(self, keys, sees):
        start = len(self._shown)
        os.write(self._end, keys.encode())
        for _ in patience():
            if sees.encode() in self._shown[start:] or not self._read():
                break
        assert sees.encode() in self._shown[start:], (sees, self._shown[-3000:])

    def keep_pressing(self, keys, condition):
        """The app ignores a verdict just after its suggestion has changed."""

        def attempt():
            os.write(self._end, keys.encode())
            time.sleep(0.5)
            while select.select([self._end], [], [], 0)[0]:
                assert self._read(), self._shown[-3000:]
            return condition()

        until(attempt)

    def leave(self, keys=""):
        """What stays on the terminal after the app's own screen has gone."""
        os.write(self._end, keys.encode())
        while self._read():
            pass
        return {"out": self._shown.rpartition(LEAVE_SCREEN)[2].decode(), "code": self._app.wait()}


def use_the_app():
    before, terminal = rows("scores"), Terminal(APP)
    terminal.press("", sees="(visit")
    terminal.keep_pressing("", lambda: rows("scores") > before)  # the app runs the model too
    terminal.keep_pressing("1", lambda: rows("reviews") > 2)
    for key in "nsraeph":
        terminal.press(key, sees="Back")
        terminal.press(ESCAPE, sees=" of 10 reviewed")
    printed["app"] = terminal.leave("q")
    printed["app crash"] = Terminal(FAULTY_APP).leave()


def show_that_connections_are_seen():
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind("control")
        server.listen()
        client.connect("control")
    Path("control").unlink()


def main(inputs, model):
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (most, most))
    os.umask(0)
    printed["routes"] = Path("/proc/net/route").read_text().splitlines()[1:]
    show_that_connections_are_seen()

    run("init", "--question", "Which organ?", "--model", model)
    run("add-examples", f"{inputs}/examples.csv")
    run("add-notes", f"{inputs}/notes.csv")
    run("add-reviews", f"{inputs}/reviews.csv")
    abort_the_model_then_kill_predict()
    use_the_app()
    run("predict")
    run("status", "--json")
    run("export", "labels.csv")
    run("export", "text.xlsx", "--with-text")
    run("export", "crash.csv", app=FAULTY_APP, exits=[1])
    run("audit", "audit.csv", "--size", "2")
    run("certify", "--max-error", "0.5", exits=[0, 3])
    run("report", "report.html")
    run("history", "history.csv")
    run("backup", "backup.db")
    run("erase", "--note", "n1", "--yes")
    run("encrypt", ROBUST_ICL_PASSPHRASE="zzpassphrase")
    terminal = Terminal([*APP, "status"])
    terminal.press("", sees="Passphrase")
    printed["prompt"] = terminal.leave("zzpassphrase\n")
    run("doctor", "--json", ROBUST_ICL_PASSPHRASE="zzpassphrase")
    print(json.dumps(printed))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    finally:  # strace waits for every process, so one left by a failure would hang the test
        for left in psutil.Process().children():
            left.kill()
