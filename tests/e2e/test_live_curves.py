"""The `curve` events that the dashboard draws while a job runs."""

import json


def test_each_population_ends_with_its_posterior_curve(escapement, example, tmp_path):
    request = {
        "datasets": [str(example)],
        "mutation_rate": 1.25e-8,
        "region": "chr1",
        "history": "gp",
        "populations": {"north": ["s0", "s1"], "south": ["s2", "s3"]},
    }
    request_path, result_path = tmp_path / "request.json", tmp_path / "result.json"
    request_path.write_text(json.dumps(request))
    output = escapement.run("run", request_path, "-o", result_path).stdout
    events = map(json.loads, output.splitlines())
    latest = {event["population"]: event for event in events if event["type"] == "curve"}
    populations = json.loads(result_path.read_text())["populations"]
    assert sorted(latest) == ["north", "south"]
    for population in populations:
        for column in ["median", "lower", "upper"]:
            assert latest[population["name"]][column] == population["history"][column]
