"""A Ray cluster of one machine and two cores, which talks to nothing but loopback."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.paths import ROOT

LOCAL_ONLY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
}
_HEAD = """
import sys, ray
context = ray.init("local", num_cpus=2, num_gpus=0, include_dashboard=False,
                   object_store_memory=80 * 2**20, _temp_dir=sys.argv[1])
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@contextmanager
def cluster():
    """Its address. The caller needs `LOCAL_ONLY` too, before it imports ray."""
    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # a socket's path must be short
        # Without this file Ray asks the clouds' metadata addresses where it is, whatever is off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        variables = {"HOME": home, "PYTHONPATH": str(ROOT), **LOCAL_ONLY}
        with subprocess.Popen(
            [sys.executable, "-c", _HEAD, home],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | variables,
        ) as head:
            yield head.stdout.readline().strip()
