"""The CPU's name, and this process's peak memory."""

import platform
import re
import sys
from pathlib import Path


def cpu_name() -> str:
    if sys.platform != "linux":
        return platform.processor() or platform.machine()
    facts = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name: str = facts.get("model name", platform.machine())
    if "flags" not in facts:
        return name
    return f"{name} (family {facts.get('cpu family')}, {'with' if 'vnni' in facts['flags'] else 'no'} VNNI)"


def peak_memory_mb() -> float | None:
    """Resident memory. None on Windows."""
    if sys.platform == "linux":  # getrusage would count the peak of the process that started this one
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
    elif sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    else:
        return None
