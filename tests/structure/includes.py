"""Compares what the product's files include with what their CMake targets declare."""

import json
import re
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh", ".h"}


class Targets:
    """The targets.json that cmake/parts.cmake writes into a build folder."""

    def __init__(self, build):
        written = json.loads((Path(build) / "targets.json").read_text())
        self.root = Path(written["root"]).resolve()
        self.libraries = written["libraries"]
        self.uses = {name: set(target["uses"].split()) for name, target in written["targets"].items()}
        self.owners = {
            Path(path).resolve(): name
            for name, target in written["targets"].items()
            for path in target["owns"].split(";")
        }

    def owner(self, file):
        """The program whose main.cpp this is, or else the target of the nearest folder that has one."""
        return next((self.owners[path] for path in (file, *file.parents) if path in self.owners), None)

    def provider(self, file, header):
        """The target that a header comes from, or None for a header of the system."""
        for folder in (file.parent, self.root):
            if (folder / header).is_file():
                return self.owner((folder / header).resolve()) or "no target"
        prefixes = [prefix for prefix in self.libraries if header.startswith(prefix)]
        return self.libraries[max(prefixes, key=len)] if prefixes else None

    def linked_by(self, name):
        """Every target that is linked into this one, directly or not."""
        return {name}.union(*(self.linked_by(used) for used in self.uses.get(name, ())))

    def undeclared_includes(self):
        tops = {self.root / path.relative_to(self.root).parts[0] for path in self.owners}
        files = sorted(file for top in tops for file in top.rglob("*") if file.suffix in SUFFIXES)
        found = []
        for file in files:
            owner = self.owner(file)
            for header in INCLUDE.findall(file.read_text()):
                provider = self.provider(file, header)
                if provider not in {None, owner, *self.uses.get(owner, ())}:
                    found.append(
                        f"{file.relative_to(self.root)} includes {header}, but {owner} does not use {provider}"
                    )
        return found
