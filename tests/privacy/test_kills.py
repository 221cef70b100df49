import subprocess
import sys

from tests.store.helpers import ROOT


def test_kills_at_random_moments_lose_nothing():
    command = [sys.executable, "-m", "scripts.kill_at_random", "--kills=6", "--kills-a-project=3"]
    said = subprocess.check_output(command, cwd=ROOT, text=True)
    assert said.startswith("6 kills (2 in import, 2 in predict, 2 in review). None of")
