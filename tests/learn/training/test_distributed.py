import json
import os
import runpy
import socket
import subprocess
import sys

import numpy as np
import pytest

# With the paper's loss and no random interventions, two processes must follow the path of one.
SCRIPT = """
import json, os, pathlib, torch
import neurorules as nr

rank, folder = int(os.environ.get("RANK", 0)), pathlib.Path(__file__).parent
task, seen = nr.datasets.concept_xor(203), []
torch.manual_seed(rank)
encoder = torch.nn.Linear(2, 8)
encoder.register_forward_hook(lambda part, inputs, _: seen.append(len(inputs[0]) * part.training))
model = nr.learn_concepts(
    task.inputs, task.concepts, task.labels, encoder=encoder, intervention_rate=0, epochs=2, device="cpu",
    recipe="paper", embedding_size=4, patience=2,
    checkpoint=folder / f"checkpoint{rank}",
)
result = {"seen": sum(seen), "history": model.history, "degrees": model.degrees(task.inputs).tolist()}
(folder / f"result{rank}.json").write_text(json.dumps(result))
"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.mark.slow
def test_two_processes_under_torchrun_share_the_work_and_match_one(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "train.py").write_text(SCRIPT)
    alone = runpy.run_path(str(tmp_path / "one/train.py"))["result"]
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    process = subprocess.run(
        [sys.executable, *launch, f"--master-port={free_port()}", tmp_path / "two/train.py"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert process.returncode == 0, process.stderr
    first, second = (json.loads((tmp_path / f"two/result{rank}.json").read_text()) for rank in (0, 1))
    assert first["seen"] + second["seen"] == alone["seen"] > first["seen"]
    assert first["degrees"] == second["degrees"]
    np.testing.assert_allclose(first["history"], alone["history"], atol=1e-4)
    np.testing.assert_allclose(first["degrees"], alone["degrees"], atol=1e-3)
    assert [path.name for path in (tmp_path / "two").glob("checkpoint*")] == ["checkpoint0"]
