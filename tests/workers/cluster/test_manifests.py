"""The files in `cluster/`, against the schemas that can be installed."""

import json
import re
from importlib.metadata import version
from importlib.resources import files

import jsonschema
import kubernetes_validate
import pytest
import yaml

from pairwise.service.offered_judges import read_offers
from tests.docs.test_docs import mistake_in
from tests.manual import ROOT

KUBERNETES = "1.33"


def documents(pattern):
    paths = sorted((ROOT / "cluster").glob(pattern))
    return [each for path in paths for each in yaml.safe_load_all(path.read_text())]


def validate(document):
    kubernetes_validate.validate(document, KUBERNETES, strict=True)


def test_the_services_manifests_are_valid_and_a_misspelt_field_is_not():
    found = {each["kind"]: each for each in documents("service/*.yaml")}
    assert found.keys() == {"Deployment", "Service", "Ingress", "ConfigMap"}
    for document in found.values():
        validate(document)
    found["Deployment"]["spec"]["template"]["spec"]["containers"][0]["enviroment"] = []
    with pytest.raises(kubernetes_validate.ValidationError):
        validate(found["Deployment"])


def test_the_service_is_started_with_real_flags_and_a_judge_that_it_can_offer(tmp_path):
    found = {each["kind"]: each for each in documents("service/*.yaml")}
    (container,) = found["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert mistake_in(container["command"][1:]) is None
    ((name, text),) = found["ConfigMap"]["data"].items()
    assert f"--judge=/etc/pairwise/{name}" in container["command"]
    (tmp_path / name).write_text(text)
    assert list(read_offers([tmp_path / name], workers_here=False)) == ["support"]


@pytest.mark.parametrize("name", ["cluster", "job"])
def test_kuberay_pods_are_valid_and_have_the_ray_that_the_image_gets(name):
    (document,) = documents(f"kuberay/{name}.yaml")
    cluster = document["spec"].get("rayClusterSpec", document["spec"])
    assert cluster["rayVersion"] == version("ray")
    for group in cluster["headGroupSpec"], *cluster["workerGroupSpecs"]:
        validate({"apiVersion": "v1", "kind": "Pod", **group["template"]})
        (container,) = group["template"]["spec"]["containers"]
        assert container["image"] == f"pairwise:{version('pairwise-judge')}"
        assert not any("value" in variable for variable in container.get("env", ()))


def test_launcher_file_passes_rays_schema():
    schema = json.loads((files("ray") / "autoscaler/ray-schema.json").read_text())
    jsonschema.validate(*documents("vms.yaml"), schema)


def test_dockerfile_copies_what_exists_and_is_not_ignored():
    lines = re.findall(r"^COPY (.+) \S+$", (ROOT / "cluster/Dockerfile").read_text(), re.M)
    copied = " ".join(lines).split()
    kept = re.findall(r"^!(.+)", (ROOT / "cluster/Dockerfile.dockerignore").read_text(), re.M)
    assert sorted(copied) == sorted(kept)
    assert all((ROOT / name).exists() for name in copied)
