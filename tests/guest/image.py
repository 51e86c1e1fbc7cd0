"""Builds the guest's Debian image, and keeps it in a cache folder."""

import hashlib
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

SUITE = "bookworm"
PACKAGES = (
    "cloud-init",
    "curl",
    "heat-cfntools",
    "linux-image-cloud-amd64",
    "mount",
    "python3-os-apply-config",
    "python3-os-collect-config",
    "python3-os-refresh-config",
    "sudo",
    "tiny-initramfs",  # the kernel's package wants a maker of initrds, and this is the smallest
)
LEFT_OUT = ("/usr/share/doc/*", "/usr/share/man/*", "/usr/share/locale/*", "/usr/lib/locale/[a-z]*")
HEAT_AGENTS = "heat-agents==13.0.0"
# Where the files of its source archive belong. Its wheel has none of them, and Debian has no package.
AGENT_PATHS = {
    "heat-config/bin": "usr/bin",
    "heat-config/os-refresh-config": "usr/libexec/os-refresh-config",
    "heat-config/os-apply-config": "usr/libexec/os-apply-config/templates",
    "heat-config-script/install.d/hook-script.py": "var/lib/heat-config/hooks/script",
    "heat-config-json-file/install.d/hook-json-file.py": "var/lib/heat-config/hooks/json-file",
}
OVERLAY = Path(__file__).with_name("overlay")


@dataclass(frozen=True)
class Image:
    kernel: Path
    disk: Path
    overlay: Path  # a tar archive that the guest unpacks over its disk, so that editing it needs no new build


def prepare(cache, mirror, folder):
    """Returns the image, after building whatever the cache lacks. The overlay is written to `folder`."""
    recipe = hashlib.sha256(repr((SUITE, PACKAGES, LEFT_OUT)).encode()).hexdigest()[:12]
    debian = _cached(cache / f"{SUITE}-{recipe}", lambda into: _build_debian(into, mirror or _configured_mirror()))
    agents = _cached(cache / HEAT_AGENTS.replace("==", "-"), _download_agents)
    _pack_overlay(next(agents.glob("*.tar.gz")), folder / "overlay.tar")
    return Image(debian / "kernel", debian / "disk", folder / "overlay.tar")


def _cached(folder, fill):
    if not folder.exists():
        print(f"Making {folder}", flush=True)
        unfinished = folder.with_name(f"{folder.name}.unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        fill(unfinished)
        unfinished.rename(folder)
    return folder


def _configured_mirror():
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    if mirrors := subprocess.run(query, capture_output=True, text=True, check=True).stdout.split():
        return mirrors[0]
    raise SystemExit("apt knows no Debian mirror. Run `apt-get update`, or name one with --mirror.")


def _build_debian(folder, mirror):
    options = [
        *("--variant=essential", "--architectures=amd64", "--format=ext2", f"--include={','.join(PACKAGES)}"),
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in LEFT_OUT),
        '--customize-hook=cp "$1"/boot/vmlinuz-* "$1"/kernel',
        "--customize-hook=download /kernel kernel",
    ]
    subprocess.run(["mmdebstrap", *options, SUITE, "disk", mirror], cwd=folder, check=True)
    subprocess.run(["/sbin/resize2fs", "-f", "disk", "1500M"], cwd=folder, check=True)


def _download_agents(folder):
    pip = ["uv", "tool", "run", "pip", "download", "--quiet", "--no-deps", "--no-binary=heat-agents"]
    subprocess.run([*pip, "--dest", folder, HEAT_AGENTS], check=True)


def _pack_overlay(agents, target):
    with tarfile.open(target, "w") as overlay, tarfile.open(agents) as source:
        for path in sorted(filter(Path.is_file, OVERLAY.rglob("*"))):
            overlay.add(path, path.relative_to(OVERLAY))
        for member in filter(tarfile.TarInfo.isfile, source):
            name = member.name.partition("/")[2]
            for origin, place in AGENT_PATHS.items():
                if name.startswith(origin):
                    mode = 0o644 if "templates" in place else 0o755  # a template that can be run is not rendered
                    moved = member.replace(name=place + name.removeprefix(origin), mode=mode)
                    overlay.addfile(moved, source.extractfile(member))
