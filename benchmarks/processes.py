"""Time a command, and watch the memory of every process that it starts."""

import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil


def watch(
    command: Sequence[str | Path], label: Callable[[list[str]], str]
) -> tuple[float, dict[str, float]]:
    """Wall seconds, and the peak resident megabytes under each command line's label (Linux)."""
    start, peaks = time.perf_counter(), defaultdict[str, float](float)
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error, OSError):  # a process may end at any moment
            for member in [process, *process.children(recursive=True)]:
                name = label(member.cmdline())
                # The kernel's own high-water mark, which holds between samples.
                for line in Path(f"/proc/{member.pid}/status").read_text().splitlines():
                    if line.startswith("VmHWM"):
                        peaks[name] = max(peaks[name], int(line.split()[1]) * 1024 / 1e6)
        time.sleep(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peaks
