import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import neurorules as nr
from neurorules.experiments.baselines import baseline_judge
from tests.cli.running import run, run_json


@pytest.mark.slow
def test_the_xor_demo_proves_its_rules_and_leaves_files_that_the_other_commands_read(tmp_path):
    result = run_json("demo", "xor", "-o", tmp_path)
    assert (result["equivalent"], result["rules"]) == (True, 2)
    assert result["models"]["DCR"]["auc"] > 0.99 > result["models"]["logistic regression on truths"]["auc"]
    run("compare", tmp_path / "network-rules.nr", tmp_path / "known.nr")
    explained = run_json("explain", tmp_path / "rules.nr", tmp_path / "test.csv", "--row", 1)
    assert len(explained["counterfactual"]) == 1


@pytest.mark.slow
def test_the_mutagenicity_demo_draws_its_concepts_and_checks_the_marked_groups(
    data_folder, tmp_path, monkeypatch
):
    whole = nr.datasets.mutagenicity()
    few = nr.datasets.Molecules(
        graphs=whole.graphs[:150], labels=whole.labels[:150], atoms=whole.atoms, credit=""
    )
    monkeypatch.setattr(nr.datasets, "mutagenicity", lambda: few)
    monkeypatch.setattr("neurorules.experiments.dcr.fit_baselines", lambda *_: ())
    result = run_json("demo", "mutagenicity", "-o", tmp_path)
    assert (tmp_path / "concepts.png").read_bytes().startswith(b"\x89PNG")
    groups = result["marked_groups"]["groups"]
    assert groups["NO2"]["with_concept"] > groups["neither"]["with_concept"]
    predictions = run_json("predict", tmp_path / "rules.nr", tmp_path / "test.csv")["predictions"]
    labels = [line.rpartition(",")[2] for line in (tmp_path / "test.csv").read_text().splitlines()[1:]]
    assert np.mean(np.array(predictions) == labels) == result["accuracy"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_relu_networks_weights_are_the_slopes_of_its_log_odds():
    truths = np.random.default_rng(0).uniform(size=(20, 2))
    model = MLPClassifier((8,), max_iter=5, random_state=0).fit(truths, truths[:, 0] > 0.5)
    degrees, weights = baseline_judge(model)(truths)
    moved = model.predict_proba(truths + np.array([1e-6, 0]))
    slopes = np.diff(np.log(moved) - np.log(degrees))[:, 0] / 1e-6
    np.testing.assert_allclose(weights[:, 0], np.where(degrees[:, 1] > 0.5, slopes, -slopes), atol=1e-4)
