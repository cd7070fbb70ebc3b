"""Addresses, TLS and tokens."""

import pickle
import socket
import subprocess

import grpc
import pytest
from support import NO_CODE, PROGRAM, TASK, Server

import kernelgate
from kernelgate import GraderError, RequestError

UNKNOWN_TOKEN = "kg_" + "0" * 64


def make_certificate(folder):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    command += " -keyout key.pem -out cert.pem -subj /CN=grader -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secure")
    certificate = make_certificate(folder)
    server = Server(folder, "--tls-cert", certificate, "--tls-key", folder / "key.pem")
    command = [PROGRAM, "token", "create", "ada", "--db", server.database]
    server.token = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    server.certificate = certificate
    with server:
        yield server


def test_tls_with_the_environments_token(connect, secure, monkeypatch):
    monkeypatch.setenv("KERNELGATE_SERVER", secure.address)
    monkeypatch.setenv("KERNELGATE_TOKEN", secure.token)
    assert connect(tls_ca=secure.certificate).grade(TASK, NO_CODE, completion=True).owner == "ada"


def test_a_copy_keeps_access_and_repr_hides_it(secure):
    client = kernelgate.Client(secure.address, token=secure.token, tls_ca=secure.certificate)
    assert pickle.loads(pickle.dumps(client)).grade(TASK, NO_CODE, completion=True).owner == "ada"
    assert "kg_" not in repr(client) + repr(vars(client))


@pytest.mark.parametrize("token", ["", UNKNOWN_TOKEN])
def test_without_a_valid_token(connect, secure, token):
    with pytest.raises(RequestError) as raised:
        connect(secure.address, token=token, tls_ca=secure.certificate).list_tasks()
    assert raised.value.code == grpc.StatusCode.UNAUTHENTICATED


def test_untrusted_certificate(secure, tmp_path):
    client = kernelgate.Client(secure.address, tls_ca=make_certificate(tmp_path), retry_for=0)
    with pytest.raises(GraderError, match="trusted certificate"):
        client.list_tasks()


def test_forgotten_tls(secure):
    with pytest.raises(GraderError, match="pass tls=True"):
        kernelgate.Client(secure.address, retry_for=0).list_tasks()


# Making a client connects to nothing, so these addresses are only read.
@pytest.mark.parametrize(
    "host", ["grader.invalid", "localhost.invalid", "192.0.2.1", "[2001:db8::1]"]
)
def test_token_stays_off_the_network_in_clear_text(host):
    with pytest.raises(RequestError, match="in clear text"):
        kernelgate.Client(f"{host}:1", token=UNKNOWN_TOKEN)
    for permission in ({"tls": True}, {"allow_cleartext_tokens": True}):
        assert host in repr(kernelgate.Client(f"{host}:1", token=UNKNOWN_TOKEN, **permission))


@pytest.mark.parametrize("address", ["LocalHost:1", "127.8.0.1:1", "[::1]:1", "unix:socket"])
def test_token_may_go_to_loopback(address):
    assert address in repr(kernelgate.Client(address, token=UNKNOWN_TOKEN))


def test_loopback_bypasses_the_proxy(monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("no_grpc_proxy", raising=False)
        assert kernelgate.Client(retry_for=0).get_task(TASK).name == TASK


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"server": "grader"}, "not HOST:PORT"),
        ({"server": "http://grader:1"}, "not HOST:PORT"),
        ({"server": "grader:70000"}, "not HOST:PORT"),
        ({"token": "hunter2"}, "must hold one token"),
        ({"tls_ca": "missing.pem"}, "cannot read"),
        ({"tls_ca": __file__}, "no PEM certificate"),
        ({"allow_cleartext_tokens": "false"}, "True or False"),
        ({"retry_for": -1}, "retry_for"),
        ({"resends": 1.5}, "resends"),
    ],
)
def test_bad_settings(options, words):
    with pytest.raises(RequestError, match=words) as raised:
        kernelgate.Client(**options)
    assert "hunter2" not in str(raised.value)
