import errno
import os
import subprocess
import sys

import pytest

from preprocessing.errors import UserError
from preprocessing.files.atomic import replacing

WRITER = """
import sys
from preprocessing.files.atomic import replacing
with replacing(sys.argv[1]) as partial:
    partial.write_text("half")
    print(partial.name, flush=True)
    input()
"""


def test_only_what_killed_runs_left_for_the_same_file_is_removed(tmp_path):
    def start(name):
        command = [sys.executable, "-c", WRITER, tmp_path / name]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        return process, process.stdout.readline().strip()

    (live, in_use), (killed, _), (other, of_another_file) = map(start, ["a.csv", "a.csv", "b-a.csv"])
    for process in (killed, other):
        process.kill()
        process.communicate()
    recent, old = (tmp_path / f".partial-{killed.pid}@{host}-a.csv" for host in ("far", "away"))
    recent.touch()
    old.touch()
    os.utime(old, (0, 0))
    with replacing(tmp_path / "a.csv") as partial:
        partial.write_text("whole")
    names = {path.name for path in tmp_path.iterdir()}
    live.communicate("\n")
    assert names == {"a.csv", in_use, of_another_file, recent.name}
    assert live.returncode == 0


@pytest.mark.parametrize(
    "error",
    [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), RuntimeError("errno = 28, 'No space left on device'")],
)
def test_a_full_disk_names_the_users_file_and_keeps_the_old_one(error, tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("old")
    with pytest.raises(UserError) as refusal, replacing(path) as partial:
        partial.write_text("ne")
        raise error
    assert str(refusal.value) == f"Could not write {path}: No space left on device."
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_missing_input_is_not_blamed_on_the_output(tmp_path):
    with pytest.raises(FileNotFoundError, match="input"), replacing(tmp_path / "answers.csv"):
        (tmp_path / "input").read_text()
