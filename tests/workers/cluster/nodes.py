"""A Ray cluster on a `Network`, with token authentication, PostgreSQL, a judge and a webhook.

Each node has its own host name, process ids and disk, and cannot see the laptop's files.
"""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.arena import Arena
from tests.judge_server import JudgeServer
from tests.postgres import Postgres
from tests.workers.cluster.network import LAPTOP, Network
from tests.workers.cluster.receiver import Receiver

KEY = "sk-0123456789abcdef"
"""JUDGE_API_KEY on a node is this and the node's name. The laptop has none."""

# Not `ray start --block`: that ends the node when Ray's unused client server times out under load.
_BOOT = """
hostname "$1" && mount -t tmpfs disk "$2" && mkdir "$HOME" || exit
echo '{}' > "$HOME/ray_bootstrap_config.yaml"
shift 2
"$@" || exit
sleep infinity & wait
"""


def eventually(check, seconds=60):
    """What `check` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.1)
    return found


def node_of(seen):
    """The node from which a request came to the judge."""
    return seen.headers["authorization"].rpartition("-")[2]


class Cluster:
    """A head and two workers, `one` and `two`."""

    def __init__(self):
        self.addresses, self._nodes = {}, {}
        self.token = secrets.token_hex(32)

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pw-")))
            stack.callback(lambda: [node.wait(30) for node in self._nodes.values()])
            self.network = stack.enter_context(Network())
            self.postgres = stack.enter_context(Postgres(LAPTOP))
            self.store = self.postgres.create_database()
            self.judge = stack.enter_context(JudgeServer(host=LAPTOP))
            self.receiver = stack.enter_context(Receiver(LAPTOP))
            for names in ["head"], ["one", "two"]:
                for name in names:
                    self.start(name)
                self.wait_for(*names)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def url(self):
        return f"http://{self.addresses['head']}:8265"

    @property
    def head(self):
        return f"{self.addresses['head']}:6379"

    def start(self, name, **variables):
        if name not in self.addresses:
            self.addresses[name] = self.network.add(name)
        address = self.addresses[name]
        ray = [
            *(Path(sys.executable).with_name("ray"), "start", "--disable-usage-stats"),
            *(f"--node-ip-address={address}", f"--temp-dir={self.folder}/ray", "--num-cpus=1"),
            *('--resources={"TPU": 0}', "--object-store-memory=80000000"),
            *("--metrics-export-port=8080", "--include-log-monitor=false"),
        ]
        if name == "head":
            ray += ["--head", "--dashboard-host=0.0.0.0", "--no-monitor"]
        else:
            ray += [f"--address={self.head}"]
        host = ["ip", "netns", "exec", self.network.namespace(name)]
        host += ["unshare", "--uts", "--pid", "--kill-child", "--mount-proc"]
        with (self.folder / f"{name}.log").open("w") as log:
            self._nodes[name] = subprocess.Popen(
                [*host, "bash", "-c", _BOOT, "boot", name, self.folder, *ray],
                env=self._node_environment(name) | variables,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_for(self, *names):
        """Ray gives a node 30 s to come up, and a busy machine misses. It gets three tries."""
        failed = []

        def up(name):
            log = (self.folder / f"{name}.log").read_text()
            if name != "head":
                assert self._nodes["head"].poll() is None, (self.folder / "head.log").read_text()
            if self._nodes[name].poll() is not None:
                failed.append(name)
                assert failed.count(name) < 3, log
                self.start(name)
                return False
            with suppress(httpx.TransportError):
                agent = f"http://{self.addresses[name]}:52365/api/local_raylet_healthz"
                return self.get(agent).is_success and "Ray runtime started" in log

        for name in names:
            eventually(lambda name=name: up(name), 300)

    def kill(self, name):
        """As by a power cut: nothing is said to anyone, and no connection is closed."""
        self.network.cut_off(name)
        os.kill(self._init(name), signal.SIGKILL)
        eventually(lambda: not self.network.processes(name))

    def leftovers(self):
        """Drivers and workers of pairwise, on any node."""
        everything = (
            line for name in self._nodes for line in self.network.processes(name).values()
        )
        signs = "-m pairwise", "ray::Worker", "ray::JobSupervisor"
        return [line for line in everything if any(sign in line for sign in signs)]

    def get(self, url):
        headers = {"authorization": f"Bearer {self.token}"}
        # These are plain HTTP, and loading certificates for each poll would keep a core busy.
        return httpx.get(url, headers=headers, trust_env=False, verify=False)

    def arena(self, tasks=60):
        """A tournament on the laptop, whose judge's key only the nodes have."""
        arena = Arena(Path(tempfile.mkdtemp(dir=self.folder)), self.judge)
        arena.judge.update(api_key_env="JUDGE_API_KEY", concurrency=6)
        arena.store = self.store
        # Close enough that one lost or doubled verdict moves the ratings.
        qualities = {
            "good": lambda n: 3 + n % 7,
            "fair": lambda n: 2 + n % 5,
            "poor": lambda n: n % 6,
        }
        arena.field(qualities, tasks)
        return arena

    def laptop_environment(self):
        """Neither the key nor the store is in it."""
        return self._bare_environment() | {"HOME": str(self.folder)}

    def disk(self, name):
        """What a node has in place of `folder`."""
        return Path(f"/proc/{self._init(name)}/root{self.folder}")

    def on_node(self, name, *command, **variables):
        """Run a command on a node, in its environment."""
        enter = ["nsenter", f"--target={self._init(name)}", "--net", "--mount", "--uts", "--pid"]
        return subprocess.run(
            [*enter, *command],
            env=self._node_environment(name) | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def _init(self, name):
        pid = self._nodes[name].pid
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    def _bare_environment(self):
        kept = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
        return kept | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RAY_worker_niceness": "0",  # At Ray's 15, the tests beside these starve the workers.
            "OPENBLAS_NUM_THREADS": "1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": self.token,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:8265",
        }

    def _node_environment(self, name):
        ours = {"HOME": f"{self.folder}/home", "PAIRWISE_STORE": self.store}
        ours["JUDGE_API_KEY"] = f"{KEY}-{name}"
        return self._bare_environment() | ours | self.receiver.environment
