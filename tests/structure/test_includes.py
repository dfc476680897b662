"""Each folder includes only what its CMake target declares, and the layers stay apart."""

import json
import os
import shutil
from pathlib import Path

import pytest
from includes import Targets

BUILD = os.environ["BULKHEAD_BUILD"]


@pytest.fixture(scope="module")
def targets():
    return Targets(BUILD)


@pytest.fixture
def copy(targets, tmp_path):
    """The same targets, over a copy of the product's folders."""
    for folder in ("support", "ipc", "kernels", "worker", "compiler", "supervisor"):
        shutil.copytree(targets.root / folder, tmp_path / folder)
    written = (Path(BUILD) / "targets.json").read_text()
    (tmp_path / "targets.json").write_text(written.replace(json.loads(written)["root"], str(tmp_path)))
    return Targets(tmp_path)


def test_every_include_is_declared(targets):
    found = targets.undeclared_includes()
    assert not found, "add the target to USES in the folder's CMakeLists.txt:\n" + "\n".join(found)


@pytest.mark.parametrize(
    ("file", "header", "owner", "provider"),
    [
        ("supervisor/scheduling/added.hpp", "supervisor/config/plan.hpp", "scheduling", "config"),
        ("supervisor/scheduling/added.hpp", "../config/plan.hpp", "scheduling", "config"),
        ("supervisor/scheduling/added.cpp", "yaml-cpp/yaml.h", "scheduling", "yaml-cpp::library"),
        # These two are linked, but only through another target.
        ("kernels/added.cu", "support/text.hpp", "kernels", "support"),
        ("worker/isolation/main.cpp", "kernels/host.hpp", "bulkhead-isolation", "kernels"),
    ],
)
def test_an_undeclared_include_is_found(copy, file, header, owner, provider):
    with (copy.root / file).open("a") as source:
        source.write(f'#include "{header}"\n')
    assert f"{file} includes {header}, but {owner} does not use {provider}" in copy.undeclared_includes()


def test_the_scheduler_uses_only_the_model_the_protocol_and_support(targets):
    assert targets.uses["scheduling"] & targets.uses.keys() <= {"model", "ipc", "support", "os"}


def test_of_the_compiler_the_supervisor_links_only_the_toolchain(targets):
    compiler = {name for path, name in targets.owners.items() if path.is_relative_to(targets.root / "compiler")}
    assert targets.linked_by("bulkhead") & compiler == {"compiler_toolchain"}
