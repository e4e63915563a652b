import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from borneo import InvalidAuthorizationException, ListTablesRequest, NoSQLHandle

from harness import configure, serve


@pytest.fixture
def url(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """A server that has TLS and a user. Its certificate is `cert.pem` in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "cert.pem")
    Path("password").write_text("s3cret\n")
    make_certificate = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(make_certificate.split(), check=True, capture_output=True)
    options = "--tls-cert cert.pem --tls-key key.pem --user ann --password-file password"
    with serve(*options.split()) as url:
        yield url


def connect(url: str, *login: str) -> NoSQLHandle:
    return NoSQLHandle(configure(url, *login).set_ssl_ca_certs("cert.pem"))


def test_the_user_gets_in(url: str) -> None:
    with closing(connect(url, "ann", "s3cret")) as handle:
        assert [user.get_name() for user in handle.list_users()] == ["ann"]


@pytest.mark.parametrize("login", [(), ("ann", "wrong"), ("bob", "s3cret")])
def test_nobody_else_does(url: str, login: tuple[str, ...]) -> None:
    with pytest.raises(InvalidAuthorizationException), closing(connect(url, *login)) as handle:
        handle.list_tables(ListTablesRequest())
