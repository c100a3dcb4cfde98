"""Real servers and emulators on loopback. Each is a context manager that gives its address."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.commands import until
from tests.support.postgres import free_port
from tests.support.servers import LOOPBACK

VAULT_TOKEN = "vault-sesame"


def _program(name, hint):
    """A missing program fails the suite."""
    folders = [str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(os.environ.get(name.upper(), name), path=os.pathsep.join(folders))
    assert found, f"{name} was not found. Install {hint}, or set {name.upper()} to its path."
    return found


@contextmanager
def _listening(command, port, folder):
    log = folder / f"{Path(command[0]).name}.log"

    def listens():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    with log.open("w") as output:
        environment = os.environ | {"HOME": str(folder)}
        process = subprocess.Popen(
            [*map(str, command)], cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        until(listens, log.read_text)
        yield f"http://{LOOPBACK}:{port}"
    finally:
        process.kill()
        process.wait()


def moto(folder):
    port, program = free_port(), _program("moto_server", "requirements.txt")
    return _listening([program, "-H", LOOPBACK, "-p", port], port, folder)


def vault(folder):
    port, program = free_port(), _program("vault", "conda-forge's vault")
    options = f"-dev-listen-address={LOOPBACK}:{port}", f"-dev-root-token-id={VAULT_TOKEN}"
    return _listening([program, "server", "-dev", "-dev-no-store-token", *options], port, folder)


@contextmanager
def gcs():
    from gcp_storage_emulator.server import create_server

    with create_server(LOOPBACK, port := free_port(), in_memory=True):
        yield f"http://{LOOPBACK}:{port}"


@contextmanager
def sshd(folder):
    """Admits this user with a key made for the occasion. Gives the fields of a connection."""
    port, program = free_port(), _program("sshd", "openssh-server")
    for name in "host", "user":
        keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name]
        subprocess.run(keygen, check=True)
    (config := folder / "sshd_config").write_text(f"""
        ListenAddress {LOOPBACK}:{port}
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/user.pub
        AuthenticationMethods publickey
        StrictModes no
        PidFile none
        Subsystem sftp internal-sftp
    """)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # its service makes this, where that has run
    with _listening([program, "-D", "-e", "-f", config], port, folder):
        extra = {"key_file": str(folder / "user"), "look_for_keys": "false"}
        extra["host_key"] = " ".join((folder / "host.pub").read_text().split()[:2])
        yield {"host": LOOPBACK, "port": port, "login": getpass.getuser(), "extra": extra}
