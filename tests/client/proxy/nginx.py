"""A real nginx on loopback, in front of a server."""

import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

NGINX = shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))

DEFAULTS = "location / { proxy_pass http://127.0.0.1:8765; }"
ANY_SIZE = f"client_max_body_size 0; {DEFAULTS}"

_MANUAL = Path(__file__).parents[3] / "docs/operations.md"
_PATIENCE_S = 20
# One process that keeps its user and writes only to its folder, so that root and others are alike.
_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        {listen}
        {lines}
    }}
}}
"""


def documented() -> str:
    """The lines that the manual shows."""
    (lines,) = re.findall(r"```nginx\n(.*?)```", _MANUAL.read_text(), re.DOTALL)
    return lines


def make_certificate(folder: Path) -> Path:
    """A self-signed certificate for 127.0.0.1, with its key beside it."""
    certificate = folder / "tls.crt"
    command = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-out", str(certificate), "-keyout", str(certificate.with_suffix(".key"))]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    return certificate


@contextmanager
def nginx_before(server_url: str, lines: str, certificate: Path | None = None) -> Iterator[str]:
    """Gives nginx's URL. `lines` fill its `server` block, and name the server's usual address."""
    assert NGINX, "nginx is not installed"
    with TemporaryDirectory(prefix="ctxstream-nginx-") as folder, socket.socket() as reserved:
        # Bound and not listening, it keeps the port from everyone but nginx.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        listen = f"listen 127.0.0.1:{port};"
        if certificate:
            listen = (
                f"listen 127.0.0.1:{port} ssl; ssl_certificate {certificate};"
                f" ssl_certificate_key {certificate.with_suffix('.key')};"
            )
        lines = lines.replace("http://127.0.0.1:8765", server_url)
        Path(folder, "nginx.conf").write_text(_CONFIGURATION.format(listen=listen, lines=lines))
        process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        try:
            _await_listener(process, port)
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


def _await_listener(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.005)
    raise RuntimeError("nginx did not start; its reason is on standard error")
