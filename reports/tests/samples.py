"""Sample reports, written by the program that SAMPLE_REPORT names."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# The hostile string of sample.c, as every file must show it.
HOSTILE = (
    "</script><script>document.title='owned'</script><!--<script> <img src=x onerror=alert(1)> "
    "]]> &amp; \"'\\ {{script}} "
    r"\x01\x1b[31m \xff\xc0\xaf \xef\xbf\xbf 张量"
)
HOSTILE_IN_GRAPH = HOSTILE + r" \N\G\l\\ {a|b}"


@functools.cache
def sample(kind):
    folder = tempfile.mkdtemp(prefix="tc-sample-")
    atexit.register(shutil.rmtree, folder)
    subprocess.run([os.environ["SAMPLE_REPORT"], kind, folder], check=True)
    return Path(folder)
