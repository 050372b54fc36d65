"""Event streams arrive as they happen behind TLS, and behind nginx with its buffering left on."""

import contextlib
import shutil
import socket
import ssl
import subprocess
from types import SimpleNamespace

import pytest
from daemon import ENDLESS, Client, find_free_ports, wait_until

pytest_plugins = ["daemon_fixtures"]

NGINX_CONFIG = """daemon off; master_process off; pid {directory}/nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path {directory}; proxy_temp_path {directory}; fastcgi_temp_path {directory};
    uwsgi_temp_path {directory}; scgi_temp_path {directory};
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {certificate}; ssl_certificate_key {key};
        location / {{
            proxy_pass {upstream};
            proxy_buffering on; proxy_buffer_size 1m; proxy_buffers 8 1m;
        }}
    }}
}}
"""


def assert_events_are_live(daemon, front, data):
    """`front` has the `url` and `tls` that clients use. The job and its stream would never end by
    themselves, so a buffer between would hold the first event back until the client's timeout."""
    admin, ada = Client(front, daemon.token), Client(front, daemon.add_user("ada").token)
    running = ada.submit(datasets=[ada.upload(data)["id"]], **ENDLESS)
    queued = ada.submit(datasets=running["spec"]["datasets"], **ENDLESS)
    queued_events = ada.stream_events(queued)
    assert next(queued_events)[2]["state"] == "queued"
    events = ada.stream_events(running)
    assert next(number for kind, number, _ in events if kind == "trace") == "1"
    ada.call("POST", f"/v1/jobs/{running['id']}/cancel", expect=200)
    assert [*events][-1][2]["state"] == "cancelled"
    admin.call("DELETE", "/v1/users/ada/tokens", expect=204)
    assert all(data["finished_at"] is None for kind, _, data in queued_events if kind == "state")


def test_events_behind_tls(serve, small_vcf, tls_files):
    context = ssl.create_default_context(cafile=tls_files.certificate)
    daemon = serve(
        workers=1, tls=context, tls_certificate=tls_files.certificate, tls_key=tls_files.key
    )
    assert_events_are_live(daemon, daemon, small_vcf)


def is_listening(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_events_behind_a_buffering_proxy(serve, small_vcf, tls_files, tmp_path):
    (port,) = find_free_ports(1)
    url = f"https://127.0.0.1:{port}"
    daemon = serve(workers=1, behind_proxy=True, public_url=url)
    config = tmp_path / "nginx.conf"
    config.write_text(
        NGINX_CONFIG.format(directory=tmp_path, port=port, upstream=daemon.url, **vars(tls_files))
    )
    with contextlib.ExitStack() as stack:
        proxy = stack.enter_context(subprocess.Popen(["nginx", "-e", "stderr", "-c", config]))
        stack.callback(proxy.terminate)
        wait_until(lambda: is_listening(port), 30)
        context = ssl.create_default_context(cafile=tls_files.certificate)
        assert_events_are_live(
            daemon, SimpleNamespace(url=url, tls=context, check=daemon.check), small_vcf
        )
