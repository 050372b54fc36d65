"""Who may do what."""

import itertools
import re
import stat

import pytest
from daemon import MUTATION_RATE, QUICK, Client, make_excerpt

pytest_plugins = ["daemon_fixtures"]

# What each call answers to an anonymous client, another user, another user once the item is
# shared, the owner and the administrator. {user} is the owner.
EVERYONE = (200, 200, 200, 200, 200)
READ = (401, 404, 200, 200, 200)
ANSWERS = {
    "GET /healthz": EVERYONE,
    "GET /metrics": EVERYONE,
    "GET /session": EVERYONE,
    "POST /session": (401,) * 5,
    "DELETE /session": (204,) * 5,
    "GET /v1/formats": (401, 200, 200, 200, 200),
    "GET /v1/datasets": (401, 200, 200, 200, 200),
    "POST /v1/datasets": (401, 201, 201, 201, 201),
    "PUT /v1/datasets": (401, 201, 201, 201, 201),
    "POST /v1/datasets/example": (401, 201, 201, 201, 201),
    "PUT /v1/datasets/{id}": (401, 201, 201, 201, 201),
    "GET /v1/datasets/{id}": READ,
    "PATCH /v1/datasets/{id}": (401, 404, 403, 200, 200),
    "DELETE /v1/datasets/{id}": (401, 404, 403, 204, 204),
    "GET /v1/jobs": (401, 200, 200, 200, 200),
    "POST /v1/jobs": (401, 422, 202, 202, 202),
    "GET /v1/jobs/{id}": READ,
    "PATCH /v1/jobs/{id}": (401, 404, 403, 200, 200),
    "DELETE /v1/jobs/{id}": (401, 404, 403, 204, 204),
    "POST /v1/jobs/{id}/cancel": (401, 404, 403, 200, 200),
    "GET /v1/jobs/{id}/result": READ,
    "GET /v1/jobs/{id}/trace": READ,
    "GET /v1/jobs/{id}/events": READ,
    "GET /v1/jobs/{id}/table": READ,
    "GET /v1/jobs/{id}/change": READ,
    "GET /v1/jobs/{id}/trees": READ,
    "GET /v1/jobs/{id}/tree": READ,
    "GET /v1/users": (401, 403, 403, 403, 200),
    "POST /v1/users": (401, 403, 403, 403, 201),
    "GET /v1/users/{user}": (401, 403, 403, 200, 200),
    "DELETE /v1/users/{user}": (401, 403, 403, 403, 204),
    "GET /v1/users/{user}/tokens": (401, 403, 403, 200, 200),
    "POST /v1/users/{user}/tokens": (401, 403, 403, 403, 201),
    "DELETE /v1/users/{user}/tokens": (401, 403, 403, 204, 204),
    "DELETE /v1/users/{user}/tokens/{id}": (401, 403, 403, 204, 204),
    "POST /v1/users/{user}/links": (401, 403, 403, 201, 201),
}
NAMES = (f"user{number}" for number in itertools.count())


class Owner:
    """A user, with a dataset and a finished job unless the call is about users."""

    def __init__(self, shared_daemon, data=None, options=None):
        self.name = next(NAMES)
        self.client = shared_daemon.add_user(self.name)
        self.ids = {"users": self.client.get("/v1/users/me/tokens")["items"][0]["id"]}
        if data:
            self.ids["datasets"] = self.client.upload(data)["id"]
            self.request = {"datasets": [self.ids["datasets"]], "mutation_rate": MUTATION_RATE}
            self.request |= (
                QUICK | {"draws": 20} | (options or {"kind": "tmrca", "stride": 100_000})
            )
            self.ids["jobs"] = self.client.wait(self.client.submit(**self.request))["id"]

    def set_shared(self, shared):
        for kind in self.ids.keys() - {"users"}:
            self.client.call(
                "PATCH", f"/v1/{kind}/{self.ids[kind]}", {"shared": shared}, expect=200
            )

    def call_as(self, caller, call):
        method, path = call.split()
        path = path.format(user=self.name, id=self.ids.get([*path.split("/"), ""][2]))
        path += "?from=10000&to=1000" if path.endswith("/change") else ""
        path += "?position=50000" if path.endswith("/tree") else ""
        body = None
        if call == "POST /v1/jobs":
            body = self.request
        elif call == "POST /v1/users":
            body = {"name": next(NAMES)}
        elif method in ("POST", "PUT") and path.startswith("/v1/datasets"):
            body = b"chr1\t0\t1000\n"
        return caller.call(method, path, body).status


@pytest.fixture(scope="module")
def owner(shared_daemon, small_vcf):
    return Owner(shared_daemon, small_vcf)


@pytest.fixture(scope="module")
def other(shared_daemon):
    return shared_daemon.add_user("other")


def test_every_documented_call_is_tried(openapi):
    paths = openapi["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == set(ANSWERS)


@pytest.mark.parametrize("call", ANSWERS)
def test_each_call_as_each_role(shared_daemon, owner, other, small_vcf, call):
    def choose_owner():
        if call.startswith("DELETE /v1"):
            return Owner(shared_daemon, None if "/users" in call else small_vcf)
        if "/tree" in call:
            return Owner(
                shared_daemon,
                small_vcf,
                {"kind": "arg", "region": "chr1:1-100000", "samples": ["s0", "s1"]},
            )
        return owner

    first = choose_owner()
    answers = [first.call_as(shared_daemon.anonymous_client, call), first.call_as(other, call)]
    first.set_shared(True)
    answers.append(first.call_as(other, call))
    if call == "POST /v1/jobs":
        other.wait(other.get("/v1/jobs?owner=me")["items"][0])
    first.set_shared(False)
    answers += [
        first.call_as(first.client, call),
        choose_owner().call_as(shared_daemon.admin, call),
    ]
    assert tuple(answers) == ANSWERS[call]


def test_lists_and_earlier_fits_respect_privacy(shared_daemon, owner, small_vcf):
    reader = shared_daemon.add_user("reader")
    request = owner.request | {
        "datasets": [reader.upload(small_vcf)["id"]],
        "fit": owner.ids["jobs"],
    }
    del request["history"], request["draws"]
    queries = [f"/v1/{kind}?q={owner.ids[kind]}" for kind in ["datasets", "jobs"]]
    assert [reader.get(query)["total"] for query in queries] == [0, 0]
    assert "no job" in reader.get_error_detail(422, "POST", "/v1/jobs", request)
    owner.set_shared(True)
    assert [reader.get(query)["total"] for query in queries] == [1, 1]
    reader.run(**request)
    owner.set_shared(False)


def test_an_identical_upload_is_stored_once_and_leaks_nothing(shared_daemon):
    data, before = make_excerpt(3000, skip=7), shared_daemon.list_files("datasets")
    ada, bob = shared_daemon.add_user("ada"), shared_daemon.add_user("bob")
    first, second = ada.upload(data, "secret project"), bob.upload(data, "mine")
    assert len(shared_daemon.list_files("datasets")) == len(before) + 1
    assert {key for key in first if first[key] != second[key]} <= {
        "id",
        "name",
        "owner",
        "created_at",
    }
    assert "secret" not in str(second) and first["id"] != second["id"]
    assert bob.get("/v1/users/me")["stored_bytes"] == second["stored_bytes"]
    ada.call("DELETE", f"/v1/datasets/{first['id']}", expect=204)
    assert len(shared_daemon.list_files("datasets")) == len(before) + 1
    bob.call("DELETE", f"/v1/datasets/{second['id']}", expect=204)
    assert shared_daemon.list_files("datasets") == before


def read_all_files(daemon):
    return b"".join(path.read_bytes() for path in daemon.state.rglob("*") if path.is_file())


def test_deleting_leaves_no_byte(serve, small_vcf):
    daemon = serve()
    dataset = daemon.admin.upload(small_vcf.replace(b"\ts0\t", b"\tPatientZero\t"), "Hospital7")
    job = daemon.admin.submit(kind="tmrca", datasets=[dataset["id"]], history="gp", stride=10_000)
    daemon.admin.get_result(job)
    assert b"PatientZero" in read_all_files(daemon)
    daemon.admin.call("DELETE", f"/v1/jobs/{job['id']}", expect=204)
    daemon.admin.call("DELETE", f"/v1/datasets/{dataset['id']}", expect=204)
    assert not re.search(b"PatientZero|Hospital7", read_all_files(daemon))
    assert (
        daemon.list_files("datasets")
        == daemon.list_files("tables")
        == daemon.list_files("tmp")
        == []
    )


def log_in(daemon, **secret):
    reply = daemon.anonymous_client.call(
        "POST", "/session", secret, {"Origin": daemon.url}, expect=200
    )
    assert "HttpOnly" in reply.headers["Set-Cookie"]
    assert "SameSite=Strict" in reply.headers["Set-Cookie"]
    return {"Cookie": reply.headers["Set-Cookie"].split(";")[0]}


def test_a_link_logs_in_once_and_logging_out_ends_the_session(shared_daemon):
    prefix, code = shared_daemon.create_link().split("/#/login/")
    assert prefix == shared_daemon.url
    Client(shared_daemon, code).call("GET", "/v1/jobs", expect=401)
    cookie = log_in(shared_daemon, code=code)
    assert "used" in shared_daemon.anonymous_client.get_error_detail(
        401, "POST", "/session", {"code": code}
    )
    assert (
        shared_daemon.anonymous_client.call("GET", "/session", None, cookie).json["user"]["name"]
        == "admin"
    )
    shared_daemon.anonymous_client.call(
        "DELETE", "/session", None, cookie | {"Origin": shared_daemon.url}, expect=204
    )
    assert shared_daemon.anonymous_client.call("GET", "/session", None, cookie).json["user"] is None


def test_revoking_a_token_ends_its_sessions_and_links(shared_daemon):
    eve = shared_daemon.add_user("eve")
    spare = Client(
        shared_daemon,
        shared_daemon.admin.call("POST", "/v1/users/eve/tokens", {"label": "x"}).json["token"],
    )
    cookie = log_in(shared_daemon, token=f" {eve.token}\n")
    code = eve.call("POST", "/v1/users/me/links").json["url"].rpartition("/")[2]
    first = eve.get("/v1/users/me/tokens")["items"][0]["id"]
    shared_daemon.admin.call("DELETE", f"/v1/users/eve/tokens/{first}", expect=204)
    eve.call("GET", "/v1/jobs", expect=401)
    shared_daemon.anonymous_client.call("GET", "/v1/jobs", None, cookie, expect=401)
    shared_daemon.anonymous_client.call("POST", "/session", {"code": code}, expect=401)
    spare.get("/v1/jobs")


def test_cross_site_requests_are_rejected(shared_daemon):
    cookie, call = (
        log_in(shared_daemon, token=shared_daemon.token),
        f"/v1/jobs/{shared_daemon.job['id']}/cancel",
    )
    shared_daemon.anonymous_client.call(
        "POST", call, None, cookie | {"Origin": shared_daemon.url}, expect=200
    )
    for origin in [{}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}]:
        assert "Origin" in shared_daemon.anonymous_client.get_error_detail(
            403, "POST", call, None, cookie | origin
        )
    assert "Host" in shared_daemon.admin.get_error_detail(
        403, "GET", "/v1/jobs", None, {"Host": "other.example"}
    )
    shared_daemon.admin.call("GET", "/v1/jobs", None, {"Host": "localhost:9000"}, expect=200)


def test_no_secret_is_logged_or_stored(serve):
    daemon = serve()
    user, code = daemon.add_user("ada"), daemon.create_link().rpartition("/")[2]
    session = log_in(daemon, code=code)["Cookie"].partition("=")[2]
    for path in [f"/v1/jobs/{user.token}", f"/v1/jobs?token={user.token}", f"/{user.token}"]:
        assert user.call("GET", path).status >= 400
    user.call("DELETE", f"/v1/users/me/tokens/{user.token}", expect=404)
    for secret in [user.token, code, session]:
        assert secret not in daemon.log and secret.encode() not in read_all_files(daemon)
    assert daemon.token not in daemon.log
    assert all(re.match(r"\d{4}-\d\d-\d\dT\S+Z \S", line) for line in daemon.log.splitlines())
    for path in [daemon.state, *daemon.state.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) in (0o600, 0o700)


def test_users_on_the_command_line(shared_daemon, escapement, small_vcf):
    def run_users_command(*words, status=0):
        done = escapement.run("users", *words, "--state", shared_daemon.state, status=status)
        return (done.stderr if status else done.stdout).strip()

    carl = Client(shared_daemon, run_users_command("add", "carl"))
    assert "already" in run_users_command("add", "Carl", status=2)
    assert "letters" in run_users_command("add", "carl smith", status=2)
    assert Client(shared_daemon, run_users_command("add", "boss", "--admin")).get("/v1/users")[
        "items"
    ]
    laptop = Client(shared_daemon, run_users_command("token", "carl", "--label", "laptop"))
    run_users_command(
        "revoke", "carl", re.search(r"(\w+)\ttoken\tlaptop", run_users_command("tokens", "carl"))[1]
    )
    laptop.call("GET", "/v1/jobs", expect=401)
    log_in(
        shared_daemon,
        code=run_users_command("link", "carl").removeprefix(f"{shared_daemon.url}/#/login/"),
    )

    dataset = carl.upload(small_vcf)
    assert re.search(r"^carl\tfalse\t\S+\t1\t0\t", run_users_command("list"), re.MULTILINE)
    assert "still owns" in run_users_command("remove", "carl", status=2)
    carl.call("DELETE", f"/v1/datasets/{dataset['id']}", expect=204)
    run_users_command("remove", "carl")
    carl.call("GET", "/v1/jobs", expect=401)
    assert "cannot be removed" in run_users_command("remove", "admin", status=2)
