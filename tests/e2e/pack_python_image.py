"""Packs what `docker build` and `docker save` would make of a Dockerfile that starts FROM python.

It needs no engine and no registry. The Python that runs this stands in for the base image's, so run it with the one
that scripts/python.yml pins. An instruction that it cannot follow is an error.
"""

import argparse
import hashlib
import io
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

PREFIX = Path(sys.prefix)
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
PIP_INSTALL = "pip install --no-cache-dir -r "


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def as_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mode |= 0o055 if entry.isdir() else 0o044  # Whatever this machine's umask is.
    return entry


def add_text(archive: tarfile.TarFile, name: str, text: str) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(text.encode())
    archive.addfile(entry, io.BytesIO(text.encode()))


def add_link(layer: tarfile.TarFile, name: str, target: str) -> None:
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = tarfile.SYMTYPE, target
    layer.addfile(entry)


def add_libraries(layer: tarfile.TarFile, binaries: list[Path], leave_out: Path | None = None) -> None:
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout  # It fails on a static one.
    for name, file in sorted(set(re.findall(r"^\t(?:(\S+) => )?(/\S+) \(", listing, re.MULTILINE))):
        if leave_out is None or not Path(file).is_relative_to(leave_out):
            layer.add(Path(file).resolve(), f"usr/local/lib/{name}" if name else file, filter=as_root)


def pack_base(layer: tarfile.TarFile) -> None:
    busybox = shutil.which("busybox") or sys.exit("busybox is not on PATH")
    layer.add(Path(busybox).resolve(), "bin/busybox", filter=as_root)
    for command in sorted(set(output_of(busybox, "--list").split()) - {"busybox"}):
        add_link(layer, f"bin/{command}", "busybox")
    scratch = tarfile.TarInfo("tmp")
    scratch.type, scratch.mode = tarfile.DIRTYPE, 0o1777
    layer.addfile(scratch)
    add_text(layer, "etc/passwd", "root:x:0:0::/root:/bin/sh\n")
    python = PREFIX / f"bin/python{VERSION}"
    layer.add(python, "usr/local/bin/python", filter=as_root)
    for folder in (f"lib/python{VERSION}", "share/zoneinfo"):
        layer.add(PREFIX / folder, f"usr/local/{folder}", filter=as_root)
    add_libraries(layer, [Path(busybox), python, *PREFIX.glob(f"lib/python{VERSION}/lib-dynload/*.so")])
    # conda and pip write the prefix into programs.
    add_link(layer, str(PREFIX.relative_to("/")), "/usr/local")


def pack_requirements(layer: tarfile.TarFile, requirements: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--ignore-installed", "--no-warn-script-location", "--root-user-action=ignore"]
        output_of(PREFIX / "bin/python", "-m", "pip", "install", *options, "--prefix", folder, "-r", requirements)
        layer.add(folder, "usr/local", filter=as_root)
        add_libraries(layer, list(Path(folder).rglob("*.so")), leave_out=Path(folder))


def cached_layer(cache: Path, inputs: str, pack: Callable[[tarfile.TarFile], None]) -> Path:
    key = f"{Path(__file__).read_text()}{sys.version}{PREFIX}{inputs}"
    file = cache / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.tar"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        with tarfile.open(draft, "w") as layer:
            pack(layer)
        draft.rename(file)
    return file


def follow(context: Path, cache: Path, top: tarfile.TarFile) -> tuple[list[Path], dict[str, object]]:
    """Follows the Dockerfile. Copies go into `top`; gives the layers beneath it, and the image's settings."""
    layers: list[Path] = []
    environment = ["PATH=/usr/local/bin:/usr/bin:/bin", "LD_LIBRARY_PATH=/usr/local/lib", "LANG=C.UTF-8"]
    settings: dict[str, object] = {"Env": environment}
    folder = Path("/")
    for line in (context / "Dockerfile").read_text().splitlines():
        match line.split(maxsplit=1):
            case [] | ["#", *_] | ["EXPOSE", _]:
                pass
            case ["FROM", image] if image == f"python:{VERSION}-slim":
                layers.append(cached_layer(cache, image, pack_base))
            case ["ENV", assignments]:
                environment.extend(assignments.split())
            case ["WORKDIR", path]:
                folder /= path
                settings["WorkingDir"] = str(folder)
            case ["COPY", paths]:
                *sources, target = paths.split()
                for source in map(context.joinpath, sources):
                    is_into = target.endswith("/") and source.is_file()
                    top.add(source, folder / target / (source.name if is_into else ""), filter=as_root)
            case ["RUN", command] if command.startswith(PIP_INSTALL):
                pins = context / command.removeprefix(PIP_INSTALL)
                layers.append(cached_layer(cache, pins.read_text(), lambda layer: pack_requirements(layer, pins)))
            case ["USER", user]:
                settings["User"] = user
            case ["CMD", words]:
                settings["Cmd"] = json.loads(words)
            case _:
                sys.exit(f"cannot follow this line of the Dockerfile: {line}")
    return layers, settings


def save(image: str, layers: list[Path], settings: dict[str, object], output: Path) -> None:
    digests = []
    with tarfile.open(output, "w") as archive:
        for layer in layers:
            with layer.open("rb") as content:
                digests.append(hashlib.file_digest(content, "sha256").hexdigest())
            archive.add(layer, f"{digests[-1]}/layer.tar")
        configuration = {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "os": "linux",
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]},
        }
        add_text(archive, "config.json", json.dumps(configuration))
        listed = {"Config": "config.json", "RepoTags": [image], "Layers": [f"{each}/layer.tar" for each in digests]}
        add_text(archive, "manifest.json", json.dumps([listed]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("context", type=Path, help="the folder of the Dockerfile")
    parser.add_argument("--tag", required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--cache", type=Path, default=PREFIX / "image-layers")
    options = parser.parse_args()
    with tempfile.NamedTemporaryFile() as copies:
        with tarfile.open(copies.name, "w") as top:
            layers, settings = follow(options.context, options.cache, top)
        save(options.tag, [*layers, Path(copies.name)], settings, options.output)


if __name__ == "__main__":
    main()
