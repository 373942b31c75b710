"""Several machines with sshd, on a network that leads nowhere else."""

import contextlib
import shlex
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .container import Container
from .machine import Machine
from .vm import VirtualMachine


@contextlib.contextmanager
def _namespace() -> Iterator[int]:
    """Gives the PID of a process that holds a new network namespace, and ends with this one."""
    with subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            raise RuntimeError("cannot make a network namespace")
        yield holder.pid


def _configure(namespace: int, script: str) -> None:
    subprocess.run(["nsenter", f"--target={namespace}", "--net", "sh", "-ec", script], check=True)


def _introduce(nodes: Sequence[Machine], addresses: Mapping[str, str]) -> None:
    """Afterwards each knows every name, and alice can ssh from each to each."""
    key = nodes[0].sh("ssh-keygen -q -t ed25519 -N '' -f /run/key; cat /run/key")
    hosts = "".join(f"{address} {name}\n" for name, address in addresses.items())
    # The host key is part of the root file system, so every node has the same.
    script = f"""
        printf '127.0.0.1 localhost\\n%s' {shlex.quote(hosts)} >/etc/hosts
        echo "* $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/etc/ssh/ssh_known_hosts
        mkdir -m 700 ~alice/.ssh; cd ~alice/.ssh; umask 077
        printf %s {shlex.quote(key)} >id_ed25519
        ssh-keygen -y -f id_ed25519 >authorized_keys
        chown -R alice: .
        systemctl start ssh"""
    with ThreadPoolExecutor() as pool:
        for setup in [pool.submit(node.sh, script) for node in nodes]:
            setup.result()


@contextlib.contextmanager
def virtual_pair(build: Path) -> Iterator[list[Machine]]:
    """The virtual machines n1 and n2, with a CPU each, and a cable between them."""
    addresses = {"n1": "10.77.0.1", "n2": "10.77.0.2"}
    with contextlib.ExitStack() as cleanup:
        ends = [cleanup.enter_context(end).fileno() for end in socket.socketpair()]
        nodes: list[Machine] = []
        for index, (name, address) in enumerate(addresses.items()):
            card = ["-netdev", f"socket,id=cable,fd={ends[index]}", "-device",
                    f"virtio-net-pci,netdev=cable,romfile=,mac=52:54:00:00:00:0{index}"]
            nodes.append(cleanup.enter_context(
                VirtualMachine(build, card, name, ["-smp", "1"], [ends[index]])))
            nodes[-1].sh(f"ip address add {address}/24 dev eth0; ip link set eth0 up")
        _introduce(nodes, addresses)
        yield nodes


class Network:
    """Containers on one bridge, by name. The names in `absent` have no machine."""

    def __init__(self, build: Path, names: Sequence[str], options: Sequence[str] = (),
                 absent: Sequence[str] = ()) -> None:
        """The options go to every systemd-nspawn."""
        self._build = build
        self._names = names
        self._options = ["--capability=CAP_NET_ADMIN", *options]
        self._addresses = {name: f"10.77.0.{number}"
                           for number, name in enumerate([*names, *absent], 1)}
        self._cleanup = contextlib.ExitStack()
        self._switch = 0
        self._namespaces: dict[str, int] = {}
        self.nodes: dict[str, Container] = {}

    def __enter__(self) -> "Network":
        with self._cleanup:
            self._wire()
            self._boot()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def __getitem__(self, name: str) -> Container:
        return self.nodes[name]

    def _wire(self) -> None:
        self._switch = self._cleanup.enter_context(_namespace())
        _configure(self._switch, "ip link add switch up type bridge")
        for name in self._names:
            namespace = self._namespaces[name] = self._cleanup.enter_context(_namespace())
            _configure(self._switch, f"ip link add to-{name} up master switch type veth "
                                     f"peer name eth0 netns {namespace}")
            _configure(namespace, f"ip address add {self._addresses[name]}/24 dev eth0; "
                                  "ip link set eth0 up; ip link set lo up")
            self.nodes[name] = Container(self._build, name, Path(f"/proc/{namespace}/ns/net"),
                                         self._options)

    def _boot(self) -> None:
        # One at a time: a container ends with the thread that started it.
        for node in self.nodes.values():
            self._cleanup.enter_context(node)
        _introduce(list(self.nodes.values()), self._addresses)

    @contextlib.contextmanager
    def limited(self, megabits: int) -> Iterator[None]:
        """Every node's link carries at most this much a second, in each direction."""
        ports = [port for name, namespace in self._namespaces.items()
                 for port in ((namespace, "eth0"), (self._switch, f"to-{name}"))]
        with contextlib.ExitStack() as undo:
            for namespace, device in ports:
                _configure(namespace, f"tc qdisc add dev {device} root tbf rate {megabits}mbit "
                                      "burst 128kb latency 50ms")
                undo.callback(_configure, namespace, f"tc qdisc del dev {device} root")
            yield
