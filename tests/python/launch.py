"""Starts Python programs as jobs of their own."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap

PREAMBLE = "import os, signal, sys, threading, time\nimport numpy as np\nimport scree\n"


def python(program):
    return [sys.executable, "-u", "-c", PREAMBLE + textwrap.dedent(program)]


def on_pes(count):
    return ["scree-run", "-n", str(count)]


@contextlib.contextmanager
def started(command, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(
        command, text=True, env=os.environ | settings, start_new_session=True, **pipes
    ) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGTERM)


def run(command, **settings):
    """Returns the exit status and the output."""
    with started(command, **settings) as job:
        output = job.communicate(timeout=150)[0]
    return job.returncode, output
