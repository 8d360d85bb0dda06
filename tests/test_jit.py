import subprocess
import sys
from pathlib import Path

ENTRY = """
from uav_core.jit import compiled
from pair import Pair

@compiled
def first():
    return Pair(1.0, 2.0).a

print(first())
"""


def test_the_cache_is_renewed_when_a_class_in_another_file_changes():
    Path("entry.py").write_text(ENTRY)
    results = []
    for fields in ("a b", "b  a"):
        Path("pair.py").write_text(f"from collections import namedtuple\nPair = namedtuple('Pair', '{fields}')\n")
        results.append(subprocess.run([sys.executable, "entry.py"], capture_output=True, text=True).stdout.strip())
    assert results == ["1.0", "2.0"]
