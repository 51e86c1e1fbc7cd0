"""One virtual machine under qemu's software emulation, which can reach Anneal and nothing else."""

import base64
import ipaddress
import json
import select
import struct
import subprocess

ANNEAL_ADDRESS = "10.0.2.100"  # exists only inside qemu's network, and is also written in overlay/boot.sh
PATIENCE = 1800  # seconds for any one thing; emulation on a busy machine is slow
UNPACK_AND_BOOT = "mount -t devtmpfs dev /dev; tar -xf /dev/nvme0n2 --no-same-owner -C / && exec /boot.sh"
KERNEL_LINE = (
    "console=ttyS0 quiet panic=-1 ipv6.disable=1 mitigations=off cryptomgr.notests no_timer_check "
    f'root=/dev/nvme0n1 rw rootwait init=/bin/sh -- -c "{UNPACK_AND_BOOT}"'
)


class Machine:
    """Boots `image` as `server`, and keeps its console's log and its packets in `folder`."""

    def __init__(self, image, server, port, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        forward = f"guestfwd=tcp:{ANNEAL_ADDRESS}:{port}-cmd:socat - TCP:127.0.0.1:{port}"
        options = [
            *("-nodefaults", "-no-reboot", "-display", "none", "-accel", "tcg", "-m", "768"),
            *("-kernel", image.kernel, "-append", KERNEL_LINE),
            *("-device", "nvme,serial=disks"),  # the kernel has this driver built in, so it needs no initrd
            *_disk("root", image.disk, "nvme-ns"),
            *_disk("overlay", image.overlay, "nvme-ns"),
            *_disk("config", _config_drive(server, folder), "virtio-blk-pci"),
            *("-netdev", f"user,id=net,restrict=on,ipv6=off,{forward}"),
            *("-device", "virtio-net-pci,netdev=net,romfile="),
            *("-object", "filter-dump,id=dump,netdev=net,maxlen=96,file=packets.pcap"),
            *("-serial", "file:console.log", "-serial", "stdio"),
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with (folder / "qemu.log").open("w") as log:
            self._qemu = subprocess.Popen(["qemu-system-x86_64", *options], cwd=folder, stderr=log, **pipes)

    def wait_for_cloud_init(self):
        assert self._line("cloud-init to end") == b"ready\n"

    def run(self, command):
        """Runs a shell command in the guest, and returns what it printed."""
        self._qemu.stdin.write(base64.b64encode(command.encode()) + b"\n")
        self._qemu.stdin.flush()
        return base64.b64decode(self._line(command)).decode(errors="backslashreplace").strip()

    def check_alive(self):
        alive = self._qemu.poll() is None and b"The agent has ended." not in (self.folder / "console.log").read_bytes()
        assert alive, f"The guest or its agent has stopped. See the logs in {self.folder}."

    def stop(self):
        self._qemu.terminate()
        self._qemu.wait()

    def destinations(self):
        """Returns each address to which the guest sent a packet, or which it looked for with ARP."""
        capture, offset, found = (self.folder / "packets.pcap").read_bytes(), 24, set()
        while offset < len(capture):
            (length,) = struct.unpack_from("=I", capture, offset + 8)
            frame = capture[offset + 16 : offset + 16 + length]
            if frame[6:8] == b"\x52\x54":  # the guest's card; qemu's own side has 52:55
                target = frame[38:42] if frame[12:14] == b"\x08\x06" else frame[30:34]
                found.add(str(ipaddress.IPv4Address(target)))
            offset += 16 + length
        return found

    def _line(self, awaited):
        answered = select.select([self._qemu.stdout], [], [], PATIENCE)[0]
        line = self._qemu.stdout.readline() if answered else b""
        assert line, f"The guest stopped or hung while waiting for {awaited}. See the logs in {self.folder}."
        return line


def _disk(name, path, device):
    return "-drive", f"id={name},file={path},format=raw,if=none,snapshot=on", "-device", f"{device},drive={name}"


def _config_drive(server, folder):
    """Writes the disk on which Nova would give the server its metadata and user data."""
    files = folder / "drive/openstack/latest"
    files.mkdir(parents=True)
    names = {"uuid": server["id"], "name": server["name"], "hostname": server["OS-EXT-SRV-ATTR:hostname"]}
    (files / "meta_data.json").write_text(json.dumps({**names, "meta": server["metadata"]}))
    if user_data := server["OS-EXT-SRV-ATTR:user_data"]:
        (files / "user_data").write_bytes(base64.b64decode(user_data))
    command = ["genisoimage", "-quiet", "-rock", "-volid", "config-2", "-output", "drive.iso", "drive"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "drive.iso"
