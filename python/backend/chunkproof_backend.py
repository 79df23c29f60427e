"""Builds the Python package for pip (PEP 517 and 660), with the checkout's binary inside if there is one."""

import base64
import hashlib
import io
import re
import sysconfig
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "python"
BUNDLED = "chunkproof/bin/chunkproof"


def _version() -> str:
    found = re.search(r"project\(chunkproof VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8"))
    assert found, "CMakeLists.txt names no version"
    return found[1]


def _metadata() -> bytes:
    return (f"Metadata-Version: 2.1\nName: chunkproof\nVersion: {_version()}\n"
            "Summary: Formal checker for GPU collective schedules and MSCCLang programs\n"
            "License: MIT\nRequires-Python: >=3.10\n").encode()


def _package_files() -> list[Path]:
    return [*sorted((SOURCE / "chunkproof").rglob("*.py")), SOURCE / "chunkproof" / "py.typed"]


def _write_wheel(directory: str, files: dict[str, bytes]) -> str:
    platform = re.sub(r"[-.]", "_", sysconfig.get_platform()) if BUNDLED in files else "any"
    stem, tag = f"chunkproof-{_version()}", f"py3-none-{platform}"
    info = f"{stem}.dist-info"
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/WHEEL"] = (f"Wheel-Version: 1.0\nGenerator: chunkproof\n"
                              f"Root-Is-Purelib: {str(platform == 'any').lower()}\nTag: {tag}\n").encode()
    record = ""
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(data)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = f"{stem}-{tag}.whl"
    with zipfile.ZipFile(Path(directory, wheel), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == BUNDLED else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    files = {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in _package_files()}
    binary = ROOT / "build" / "chunkproof"
    if binary.is_file():
        files[BUNDLED] = binary.read_bytes()
    return _write_wheel(wheel_directory, files)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return _write_wheel(wheel_directory, {"chunkproof.pth": f"{SOURCE}\n".encode()})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"chunkproof-{_version()}"
    others = [Path(__file__).resolve(), ROOT / "pyproject.toml", ROOT / "CMakeLists.txt", ROOT / "LICENSE"]
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for path in _package_files() + others:
            archive.add(path, f"{stem}/{path.relative_to(ROOT).as_posix()}")
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(_metadata())
        archive.addfile(entry, io.BytesIO(_metadata()))
    return f"{stem}.tar.gz"
