"""What the scripted model does on a worker before each window. A worker has to be able to import these."""

import os
import time


def slowly(folder, features, cancel):
    with open(folder / f"windows-{os.getpid()}", "a") as log:
        log.write(".")
    time.sleep(0.2)


def die_on_a_short_window(folder, features, cancel):
    if len(features) < 200:
        with open(folder / "deaths", "a") as log:
            log.write(".")
        os.kill(os.getpid(), 9)
    time.sleep(0.1)


def sleep(seconds, features, cancel):
    time.sleep(seconds)


HOARD = []


def hoard(features, cancel):
    HOARD.append(b"x" * 350_000_000)
    time.sleep(1)
