import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere there is no head start.")

SCRIPT = """
import os, time
from preprocessing.errors import UserError
from preprocessing.head_start import head_start

def work():
    {work}

try:
    with head_start(work):
        {block}
except UserError as error:
    print("Refused:", error)
"""


def started(work, block="pass"):
    command = [sys.executable, "-u", "-c", SCRIPT.format(work=work, block=block)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.mark.parametrize(
    ("work", "printed"),
    [
        ("time.sleep(0.1); print('Done')", "Done\n"),
        ("raise UserError('No words.')", "Refused: No words.\n"),
        ("1 / 0", ""),
        ("os._exit(9)", ""),
    ],
)
def test_the_work_is_awaited_and_only_a_users_mistake_comes_back(work, printed):
    assert started(work).communicate(timeout=60)[0] == printed


@pytest.mark.parametrize("signal", ["kill", "terminate"])
def test_the_copy_ends_with_its_parent(signal):
    process = started("print(os.getpid()); time.sleep(600)")
    assert int(process.stdout.readline()) != process.pid
    getattr(process, signal)()
    process.communicate(timeout=60)  # The pipe stays open for as long as the copy lives.
    assert process.returncode < 0
