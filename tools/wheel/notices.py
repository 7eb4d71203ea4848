#!/usr/bin/env python3
"""Puts into an unpacked wheel the notice of every library that has a part in it.

No list of libraries is kept. They are the Debian packages that own a file which the build read, as headers and static
libraries are read, a file which auditwheel bundled, or a file with the same contents as one in the wheel.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

PREFACE = """\
This wheel holds parts of the software below. Each notice is in the file of that name, and common-licenses/ has the
texts that notices refer to. The source code of a Debian package is at https://snapshot.debian.org/package/SOURCE/VERSION/.

"""


@dataclass(frozen=True)
class Package:
    name: str
    source: str
    notice: Path


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Packages:
    """The Debian packages under a root folder."""

    def __init__(self, root: Path) -> None:
        self.by_name: dict[str, Package] = {}
        self.by_path: dict[Path, Package] = {}
        self.by_digest: dict[str, list[Package]] = {}
        database = root / "var/lib/dpkg"
        fields = "${Package} ${Architecture} ${source:Package}/${source:Version}\\n"
        for row in output_of("dpkg-query", "--admindir", database, "--show", "--showformat", fields).splitlines():
            name, architecture, source = row.split()
            package = self.by_name[name] = Package(name, source, root / "usr/share/doc" / name / "copyright")
            for stem in (database / "info" / name, database / "info" / f"{name}:{architecture}"):
                if not Path(f"{stem}.md5sums").exists():
                    continue
                for line in Path(f"{stem}.md5sums").read_text(errors="replace").splitlines():
                    digest, path = line.split(maxsplit=1)
                    self.by_digest.setdefault(digest, []).append(package)
                    # Debian 12 has /lib as a link to /usr/lib, and packages name either.
                    self.by_path[root / "usr" / path.removeprefix("usr/")] = self.by_path[root / path] = package


def files_read(build: Path, targets: list[str]) -> set[Path]:
    """All that went into the targets, but for shared libraries and tools, of which nothing is copied."""
    ninja = ("ninja", "-C", build, "-t")
    inputs = set(output_of(*ninja, "inputs", *targets).splitlines())
    files = set(inputs)
    for record in output_of(*ninja, "deps").split("\n\n"):
        heading, *headers = record.split("\n    ")
        if heading.partition(": #deps")[0] in inputs:
            files.update(headers)
    resolved = {(build / file).resolve() for file in files}
    return {file for file in resolved if file.parent.name != "bin" and not re.search(r"\.so(\.|$)", file.name)}


def debian_packages_in(wheel: Path, read: set[Path], target: Packages, host: Packages) -> set[Package]:
    found = set()
    for file in read:
        if not (owner := target.by_path.get(file) or host.by_path.get(file)):
            raise SystemExit(f"the build read {file}, which no Debian package owns, so its notice is unknown")
        found.add(owner)

    # Auditwheel renames libz.so.1.2 to libz-0123abcd.so.1.2, and changes its contents.
    by_file_name = {path.name: package for path, package in target.by_path.items() if "/lib/" in str(path)}
    for library in wheel.glob("*.libs/*"):
        found.add(by_file_name[re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)])

    for file in wheel.rglob("*"):
        if file.is_file() and file.stat().st_size != 0:
            copied = target.by_digest.get(digest := hashlib.md5(file.read_bytes()).hexdigest()) or host.by_digest.get(
                digest
            )
            if copied and not found.intersection(copied):
                found.add(copied[0])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="the folder that `wheel unpack` made")
    parser.add_argument("build", type=Path, help="the build folder that the wheel came from")
    parser.add_argument("root", type=Path, help="/, or the sysroot of a cross build")
    options = parser.parse_args()

    host = Packages(Path("/"))
    target = host if options.root == Path("/") else Packages(options.root)
    # Nanobind and Python lend their headers, and need not be Debian's.
    nanobind = metadata.distribution("nanobind")
    known = [
        Path(__file__).parents[2],
        options.build,
        Path(str(nanobind.locate_file("nanobind"))),
        Path(sysconfig.get_path("include")),
    ]
    known = [folder.resolve() for folder in known]
    read = {
        file
        for file in files_read(options.build, ["warpglass", "python_core"])
        if file in target.by_path or not any(file.is_relative_to(folder) for folder in known)
    }
    packages = debian_packages_in(options.wheel, read, target, host)
    (licence,) = (file for file in nanobind.files or [] if file.match("*.dist-info/licenses/LICENSE"))
    packages.add(Package("nanobind", f"nanobind {nanobind.version} from PyPI", Path(licence.locate())))
    packages.add(Package("python", "Python's headers", Path(sysconfig.get_path("stdlib"), "LICENSE.txt")))

    (information,) = options.wheel.glob("*.dist-info")
    folder = information / "licenses"
    (folder / "common-licenses").mkdir(parents=True)
    rows = []
    for package in sorted(packages, key=lambda package: package.name):
        text = package.notice.read_bytes()
        (folder / f"{package.name}.txt").write_bytes(text)
        for name in re.findall(r"/usr/share/common-licenses/([\w.+-]*\w)", text.decode(errors="replace")):
            shutil.copy(Path("/usr/share/common-licenses") / name, folder / "common-licenses")
        rows.append(f"{package.name + '.txt':40} {package.source}\n")
    (folder / "NOTICE").write_text(PREFACE + "".join(rows))


if __name__ == "__main__":
    main()
