"""What a process has used."""

import psutil


def cpu_seconds(pid):
    """With its children, running or ended."""
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def megabytes(pid):
    return psutil.Process(pid).memory_info().rss / 2**20
