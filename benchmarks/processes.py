"""What a process has used."""

import re
from pathlib import Path

import psutil


def cpu_seconds(pid):
    """With its children, running or ended."""
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def megabytes(pid, *, peak=False):
    """Resident, on Linux. psutil does not know the peak."""
    field = "VmHWM" if peak else "VmRSS"
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
