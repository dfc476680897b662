"""What `bulkhead slurm` hands to sbatch, and what it refuses, with a stand-in for sbatch."""

import json
import os
import subprocess
from pathlib import Path

import pytest

CONFIG = """
vars: {label: plain}
jobs: [{name: $label, code: "void f() {}", function: f, sweep: {i: {range: 4}}}]
"""
SBATCH = """#!/bin/sh
printf '%s\\0' "$@" >arguments
cat >script
if [ -e refuse ]; then echo 'sbatch: error: invalid partition' >&2; exit 1; fi
echo 'Submitted batch job 7'
"""
SUBMIT = ("slurm", "jobs.yaml", "--shards", "2", "--out", "out")


@pytest.fixture(autouse=True)
def _login_node(bulkhead, tmp_path, monkeypatch):
    Path("jobs.yaml").write_text(CONFIG)
    Path("sbatch").write_text(SBATCH)
    Path("sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for name in [name for name in os.environ if name.startswith("SBATCH_")]:
        monkeypatch.delenv(name)


def arguments():
    return Path("arguments").read_text().split("\0")[:-1]


def run_task(index):
    """As a node would: in another folder, with only the task's number added."""
    Path("elsewhere").mkdir(exist_ok=True)
    environment = os.environ | {"SLURM_ARRAY_TASK_ID": str(index)}
    subprocess.run(["bash", "../script"], cwd="elsewhere", env=environment, check=True, timeout=180)


def test_the_array_can_be_requeued_and_the_users_options_come_last(bulkhead):
    done = bulkhead(*SUBMIT, "--", "--time=5", "--comment", "[a,b] c", "--help")
    assert {"--array=0-1", "--requeue", "--open-mode=append"} <= set(arguments())
    assert arguments()[-4:] == ["--time=5", "--comment", "[a,b] c", "--help"]
    assert done.stdout.startswith("Submitted batch job 7\n4 jobs in 2 shards")


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ([], ["--gres=gpu:1"]),
        (["--device", "auto"], ["--gres=gpu:1"]),
        (["--device", "cuda:0,2"], ["--gres=gpu:3"]),
        (["--device", "cpu"], []),
        (["--", "--gres=gpu:a100:4"], ["--gres=gpu:a100:4"]),
        (["--", "--gpus-per-node=2"], ["--gpus-per-node=2"]),
    ],
)
def test_gpus_are_requested_as_the_device_needs(bulkhead, options, wanted):
    bulkhead(*SUBMIT, *options)
    assert [word for word in arguments() if "gpu" in word.partition("=")[0] or "=gpu" in word] == wanted


@pytest.mark.parametrize(
    "text", ["a b'c\"d", "$(touch ran) `touch ran`; touch ran", "a\ntouch ran\n#", "\\%j {x,y} ~é"]
)
def test_the_users_text_stays_text(bulkhead, text):
    config, out, assignment = Path(f"{text}.yaml"), Path(text), f"unused={text.replace('$', '$$')}"
    config.write_text(CONFIG.replace("label: plain", "label: -dash, unused: 0"))
    options = ["--device", "cpu", "--out", out, "--set", assignment, "--only=-dash*"]
    bulkhead("slurm", config, "--shards", "2", *options, "--", "--comment", text)
    run_task(1)
    run = json.loads((out / "shard-1/run.json").read_text())
    assert (run["config"], run["set"], run["only"]) == (str(config.resolve()), [assignment], ["-dash*"])
    assert (run["shard"], run["jobs"]) == ("1/2", 2)
    assert not list(Path("elsewhere").iterdir())


def test_a_dry_run_prints_the_script_and_changes_nothing(bulkhead):
    printed = bulkhead(*SUBMIT, "--dry-run").stdout
    assert not Path("out").exists() and not Path("arguments").exists()
    bulkhead(*SUBMIT)
    assert printed == Path("script").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("jobs.yaml", "--shards is required"),
        ("jobs.yaml --shards 0", "--shards"),
        ("absent.yaml --shards 2", "absent.yaml"),
        ("jobs.yaml --shards 2 --shard 0/2", "--shard"),
        ("jobs.yaml --shards 2 --set lable=x", "lable"),
        ("jobs.yaml --shards 2 --only nothing", "no job matches"),
        ("jobs.yaml --shards 2 --device gpu", "unknown device"),
        ("jobs.yaml --shards 2 --lanes 300", "256 workers"),
        ("jobs.yaml --shards 2 --out jobs.yaml/out", "Not a directory"),
    ],
)
def test_a_mistake_is_found_before_the_queue(bulkhead, words, cause):
    assert cause in bulkhead("slurm", *words.split(), status=2).stderr
    assert not Path("arguments").exists()


def test_shards_that_have_begun_must_be_of_the_same_batch(bulkhead):
    bulkhead(*SUBMIT, "--device", "cpu")
    run_task(0)
    bulkhead(*SUBMIT)
    assert "another --shards" in bulkhead("slurm", "jobs.yaml", "--shards", "3", "--out", "out", status=2).stderr
    assert "another --set" in bulkhead(*SUBMIT, "--set", "label=x", status=2).stderr
    assert "another --only" in bulkhead(*SUBMIT, "--only", "plain", status=2).stderr
    Path("jobs.yaml").write_text(CONFIG.replace("4", "5"))
    assert "changed" in bulkhead(*SUBMIT, status=2).stderr


def test_more_shards_than_jobs_get_a_warning_and_still_merge(bulkhead):
    done = bulkhead("slurm", "jobs.yaml", "--shards", "5", "--out", "out", "--device", "cpu")
    assert "1 of the 5 shards will have nothing to do" in done.stderr
    run_task(4)
    assert "lacks 4 of its 5 shards: 0-3" in bulkhead("report", "out/shard-4").stdout


def test_a_refusal_by_sbatch_is_passed_on_and_leaves_no_folder(bulkhead):
    Path("refuse").touch()
    done = bulkhead(*SUBMIT, status=3)
    assert "invalid partition" in done.stderr and "sbatch failed with exit status 1" in done.stderr
    assert not Path("out").exists()


def test_a_missing_sbatch_is_named(bulkhead, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    assert "sbatch is not on PATH" in bulkhead(*SUBMIT, status=3).stderr


def test_sbatch_inherits_the_descriptors_that_its_options_may_name():
    Path("sbatch").write_text("#!/bin/sh\ncat <&7 >exported\n")
    Path("variables").write_text("A=1")
    subprocess.run(["sh", "-c", '"$BULKHEAD_BIN" "$@" 7<variables', "sh", *SUBMIT], check=True, timeout=180)
    assert Path("exported").read_text() == "A=1"
