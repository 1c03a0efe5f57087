"""A real one-node Slurm, run as the current user from a scratch folder, on loopback only."""

import getpass
import ipaddress
import os
import shlex
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.locations import ROOT

UNPACKED = ROOT / ".tools" / "slurm"
_CLIENTS = "sacct sacctmgr sbatch scancel scontrol sinfo squeue srun sshare"
_SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
MessageTimeout=60
MinJobAge=3600
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000
PartitionName=main Nodes=node Default=YES State=UP
"""


def obstacle():
    if not UNPACKED.is_dir():
        return "needs Debian's Slurm: run .ci/unpack-slurm"
    # Slurm listens on the address of the host's name.
    with suppress(OSError):
        if ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
            return None
    return "needs a host name that stands for a loopback address"


def _free_ports():
    with socket.socket() as first, socket.socket() as second:
        for held in (first, second):
            held.bind(("127.0.0.1", 0))
        return [held.getsockname()[1] for held in (first, second)]


def _write_commands(folder, plugins):
    """Each command sets its own variables, because Slurm's do not reach a job's `srun`."""
    libraries = f"{plugins}:{plugins.parent}"
    settings = shlex.join([f"SLURM_CONF={folder}/slurm.conf", f"LD_LIBRARY_PATH={libraries}"])
    programs = [UNPACKED / "usr/bin" / name for name in _CLIENTS.split()]
    (folder / "bin").mkdir()
    for program in [*programs, *(UNPACKED / "usr/sbin").iterdir()]:
        command = folder / "bin" / program.name.removesuffix("-wlm")
        command.write_text(f'#!/bin/sh\nexec env {settings} {shlex.quote(str(program))} "$@"\n')
        command.chmod(0o755)


@contextmanager
def _daemon(folder, name, *words):
    with (folder / f"{name}.log").open("w") as log:
        process = psutil.Popen([folder / "bin" / name, *words], stdout=log, stderr=log, cwd=folder)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


def _wait_until(is_so, folder):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline, [log.read_text() for log in folder.glob("*.log")]
        time.sleep(0.2)


@contextmanager
def slurm(folder):
    """The environment in which Slurm's commands reach this cluster, and its daemons."""
    plugins = next(UNPACKED.glob("usr/lib/*/slurm-wlm"))
    (folder / "slurm.conf").write_text(
        _SETTINGS.format(
            host=socket.gethostname().partition(".")[0],
            ports=_free_ports(),
            user=getpass.getuser(),
            folder=folder,
            plugins=plugins,
        )
    )
    for name in ("state", "spool"):
        (folder / name).mkdir()
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    _write_commands(folder, plugins)
    env = os.environ | {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}

    def ask(*words):
        return subprocess.run(words, env=env, capture_output=True, text=True).stdout.strip()

    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    flags = [f"--{flag}={folder}/munge.{suffix}" for flag, suffix in files.items()]
    with ExitStack() as stack:
        # --force: munged wants a folder that everyone may enter, and this one is private.
        stack.enter_context(_daemon(folder, "munged", "--foreground", "--force", *flags))
        _wait_until((folder / "munge.socket").exists, folder)
        daemons = [
            stack.enter_context(_daemon(folder, *words))
            for words in (
                ("slurmctld", "-D"),
                ("slurmd", "-D", "-N", "node", "-d", folder / "bin/slurmstepd"),
            )
        ]
        _wait_until(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle", folder)
        try:
            yield env, daemons
        finally:
            ask("scancel", "--partition=main")
            _wait_until(lambda: not ask("squeue", "--noheader"), folder)
