"""Hosts on one machine: network namespaces on a bridge, with no route to anywhere else.

The bridge has a namespace too, the "laptop", which the calling thread enters. So the servers and
commands that it starts exist only in there, and the machine's own network is never touched.
"""

import ctypes
import os
import secrets
import shutil
import subprocess
from pathlib import Path

from tests.required import lacking

LAPTOP = "10.77.0.1"

# It waits for the end of its input, which also comes when the tests are killed.
_JANITOR = """
names=$(cat)
for name in $names; do
  ip netns pids "$name" | grep -vx "$1" | xargs -r kill -9
  ip netns delete "$name"
done
"""


def require_namespaces():
    """Skip the test where they cannot be made, except in CI."""
    tools = all(map(shutil.which, ("ip", "unshare", "nsenter")))
    probe = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "true"]
    if not tools or os.geteuid() or subprocess.run(probe, capture_output=True).returncode:
        lacking("needs root, Linux namespaces and `ip` (apt-get install iproute2)")


class Network:
    """On leaving, every process in its namespaces is ended, and they are deleted."""

    def __enter__(self):
        require_namespaces()
        self._prefix, self._hosts = f"pairwise-{secrets.token_hex(4)}", 0
        self._outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self._janitor = subprocess.Popen(
            ["sh", "-c", _JANITOR, "janitor", str(os.getpid())],
            stdin=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        try:
            self._create("laptop")
            self.ip("laptop", "link add lan type bridge", "link set lan address 02:00:00:00:00:01")
            self.ip("laptop", f"address add {LAPTOP}/24 dev lan", "link set lan up")
            with Path("/run/netns", self.namespace("laptop")).open() as laptop:
                _enter(laptop.fileno())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        _enter(self._outside)
        os.close(self._outside)
        self._janitor.communicate(timeout=30)

    def add(self, host):
        """Plug in a new host, and return its address."""
        self._hosts += 1
        address = f"10.77.0.{self._hosts + 1}"
        self._create(host)
        cable = f"link add name to-{host} type veth peer name eth0 netns {self.namespace(host)}"
        self.ip("laptop", cable, f"link set to-{host} master lan up")
        self.ip(host, f"address add {address}/24 dev eth0", "link set eth0 up")
        return address

    def cut_off(self, host):
        """Its packets vanish, while its own link stays up."""
        self.ip("laptop", f"link set to-{host} nomaster")

    def reconnect(self, host):
        self.ip("laptop", f"link set to-{host} master lan")

    def processes(self, host):
        """The command lines of its live processes, by process id."""
        listed = subprocess.check_output(["ip", "netns", "pids", self.namespace(host)], text=True)
        found = {}
        for pid in listed.split():
            try:
                found[int(pid)] = Path("/proc", pid, "cmdline").read_text().replace("\0", " ")
            except OSError:
                continue
        return found

    def namespace(self, host):
        return f"{self._prefix}-{host}"

    def ip(self, host, *commands):
        batch = ["ip", "-netns", self.namespace(host), "-batch", "-"]
        subprocess.run(batch, input="\n".join(commands) + "\n", text=True, check=True)

    def _create(self, host):
        print(self.namespace(host), file=self._janitor.stdin, flush=True)
        subprocess.run(["ip", "netns", "add", self.namespace(host)], check=True)
        self.ip(host, "link set lo up")


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace, 0):
        raise OSError(ctypes.get_errno(), "setns failed")
