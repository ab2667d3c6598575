"""Write a release's fixtures with its own code. `add.py` calls this, with that code on the path."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pairwise
from tests.postgres import Postgres
from tests.releases import readings, scenario, stores
from tests.releases.client import service
from tests.releases.surface import write_surface


def record(checkout, folder):
    """Works in the current folder, and needs the environment of a private Ray."""
    import ray

    checkout, folder = Path(checkout), Path(folder)
    assert Path(pairwise.__file__).is_relative_to(checkout), pairwise.__file__
    pages = [checkout / "README.md", *checkout.glob("docs/**/*.md")]
    write_surface(folder / "surface", "".join(page.read_text(encoding="utf-8") for page in pages))
    # One Ray for all batches, started as `local_ray` does it. pairwise uses a program's own.
    ray.init(address="local", include_dashboard=False, resources={"TPU": 0}, log_to_driver=False)
    with Postgres() as postgres:
        places = {
            "sqlite": [str(Path(name).absolute()) for name in ("store.db", "copy.db")],
            "postgres": [postgres.create_database(), postgres.create_database()],
        }
        for kind, (store, copy) in places.items():
            print(f"Running the batches on {kind}.", flush=True)
            played = _play(store, folder)
            stores.restore(folder, copy)
            Path(f"reading-{kind}").mkdir()
            with chdir(f"reading-{kind}"):
                expected = json.dumps(played | _read(played, copy), indent=1)
            stores.pack(folder / f"expected-{kind}.json.gz", expected.encode())


def _play(store, folder):
    Path("project").mkdir()
    with chdir("project"):
        played = scenario.play(store)
        played["files"]["baseline.json"] = Path("baseline.json").read_text(encoding="utf-8")
    stores.save(store, folder)
    if stores.kind_of(store) == "sqlite":
        stores.pack(folder / "baseline.json.gz", Path("project/baseline.json").read_bytes())
        pairwise.export_batch(played["batches"]["trusted"], folder / "batch.jsonl.gz", store=store)
    shutil.rmtree("project")  # The batches name it, and no test will have it.
    return played


def _read(played, store):
    scenario.write_files(played["files"])
    batches, token = played["batches"].values(), played["token"]
    with service(store) as client:
        routes = {path: readings.read_path(path, client, token) for path in readings.paths(played)}
    lines = readings.command_lines(played)
    return {
        "commands": {line: readings.read_command(line, store) for line in lines},
        "routes": routes,
        "exports": {batch: readings.read_export(batch, store) for batch in batches},
        "reports": {batch: readings.read_reports(batch, store) for batch in batches},
        "versions": readings.read_versions(played["files"]),
    }
