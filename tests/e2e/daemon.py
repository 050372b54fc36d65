"""Starts the real daemon on loopback, and talks to it. Needs only the standard library.

with Daemon(program, tmp_path / "state", workers=1) as daemon:
    dataset = daemon.admin.upload(path)
    result = daemon.admin.run(datasets=[dataset["id"]])
"""

import contextlib
import gzip
import http.client
import itertools
import json
import re
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

MUTATION_RATE = 1.25e-8
TIMEOUT_S = 300
EXAMPLE = Path(__file__).resolve().parents[2] / "docs/example/example.vcf.gz"

# Options for a job that is over at once, and for one that runs until it is stopped.
QUICK = {"history": "gp", "samples": ["s0"], "draws": 0}
ENDLESS = {"kind": "genealogy", "history": "gp", "steps": 100_000, "width": 128, "threads": 1}


def wait_until(condition, seconds=TIMEOUT_S):
    """The first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value


def find_free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()


class Client:
    """One user's calls; anonymous if there is no token."""

    def __init__(self, daemon, token=None):
        self.daemon = daemon
        self.token = token

    def connect(self):
        address = urlsplit(self.daemon.url).netloc
        if self.daemon.tls:
            return http.client.HTTPSConnection(address, timeout=TIMEOUT_S, context=self.daemon.tls)
        return http.client.HTTPConnection(address, timeout=TIMEOUT_S)

    def build_headers(self, extra=None):
        return ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (extra or {})

    def call(self, method, path, body=None, headers=None, expect=None):
        """A dict is sent as JSON; bytes as they are; an iterator in chunks."""
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        connection = self.connect()
        try:
            connection.request(method, path, body, self.build_headers(headers))
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        self.daemon.check(method, path, reply)
        assert expect in (None, reply.status), (method, path, reply.status, reply.body[:1000])
        return reply

    def get(self, path):
        return self.call("GET", path, expect=200).json

    def get_error_detail(self, status, method, path, body=None, headers=None):
        """The detail of a problem with this status."""
        return self.call(method, path, body, headers, expect=status).json["detail"]

    def upload(self, source, name=None):
        """The dataset made of a path, or of bytes."""
        if isinstance(source, Path):
            source, name = source.read_bytes(), name or source.name
        return self.call(
            "POST", f"/v1/datasets?name={quote(name or 'data')}", source, expect=201
        ).json

    def submit(self, **spec):
        return self.call(
            "POST", "/v1/jobs", {"mutation_rate": MUTATION_RATE} | spec, expect=202
        ).json

    def get_job(self, job):
        return self.get(f"/v1/jobs/{job['id']}")

    def wait(self, job):
        return self.get(f"/v1/jobs/{job['id']}?wait={TIMEOUT_S}")

    def wait_until_running(self, job):
        wait_until(lambda: self.get_job(job)["state"] != "queued")
        assert self.get_job(job)["state"] == "running"

    def get_result(self, job):
        return self.get(f"/v1/jobs/{job['id']}/result?wait={TIMEOUT_S}")

    def run(self, **spec):
        return self.get_result(self.submit(**spec))

    def stream_events(self, job, headers=None):
        """Yields (type, id, data) as the server sends them."""
        connection = self.connect()
        try:
            connection.request(
                "GET", f"/v1/jobs/{job['id']}/events", None, self.build_headers(headers)
            )
            response = connection.getresponse()
            assert response.status == 200
            fields = {}
            for line in response:
                key, _, value = line.decode().rstrip("\n").partition(": ")
                fields[key] = value
                if line == b"\n" and "data" in fields:
                    yield fields["event"], fields.get("id"), json.loads(fields["data"])
                    fields = {}
        finally:
            connection.close()


class Daemon:
    """Other keyword arguments are settings. `tls` is the client's context, `launcher` a prefix to
    the command, and check(method, path, reply) sees every reply."""

    def __init__(self, program, state, *, tls=None, launcher=(), env=None, check=None, **settings):
        self.program = Path(getattr(program, "path", program))
        self.state = Path(state)
        self.log_path = self.state.with_name(self.state.name + ".log")
        self.settings = {"listen": "127.0.0.1:0", "worker_nice": 0} | settings
        self.tls, self.launcher, self.env = tls, launcher, env
        self.check = check or (lambda method, path, reply: None)
        self.process = self.url = self.token = None

    def start(self):
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in self.settings.items()]
        command = [*self.launcher, self.program, "serve", "--state", self.state, *flags]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, env=self.env)

        def find_url():
            assert self.process.poll() is None, self.log
            return re.search(r"listening on (\S+): ", self.log)

        self.url = wait_until(find_url)[1]
        self.token = (self.visible_state / "admin.token").read_text().strip()
        return self

    def stop(self):
        """By SIGTERM. A sanitizer's report fails the test here, through the exit status."""
        self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(60) == 0, self.log
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        if self.process.returncode is None:
            self.stop()

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def visible_state(self):
        """The state directory as the daemon sees it, which a launcher's mounts may change."""
        return Path(f"/proc/{self.process.pid}/root{self.state}") if self.launcher else self.state

    @property
    def admin(self):
        return Client(self, self.token)

    @property
    def anonymous_client(self):
        return Client(self)

    def add_user(self, name):
        reply = self.admin.call("POST", "/v1/users", {"name": name}, expect=201)
        return Client(self, reply.json["token"])

    def create_link(self, user="me"):
        """A URL that logs a browser in."""
        return self.admin.call("POST", f"/v1/users/{user}/links", expect=201).json["url"]

    def open_socket(self):
        address = urlsplit(self.url)
        return socket.create_connection((address.hostname, address.port), timeout=TIMEOUT_S)

    def list_children(self):
        """The process ids of the daemon's parsers and jobs."""
        pids = []
        for path in Path(f"/proc/{self.process.pid}/task").iterdir():
            with contextlib.suppress(OSError):  # the thread has ended
                pids += map(int, (path / "children").read_text().split())
        return pids

    def list_files(self, directory):
        return sorted(path.name for path in (self.visible_state / directory).iterdir())

    def get_metric(self, name):
        text = self.anonymous_client.call("GET", "/metrics", expect=200).text
        return float(re.search(rf"^{re.escape(name)} (\S+)$", text, re.MULTILINE)[1])


def make_excerpt(records, skip=0):
    """The text of a small VCF: that many records of the bundled example."""
    with gzip.open(EXAMPLE) as file:
        lines = [*itertools.islice(file, 100 + skip + records)]
    header = sum(line.startswith(b"#") for line in lines)
    return b"".join(lines[:header] + lines[header + skip :][:records])
