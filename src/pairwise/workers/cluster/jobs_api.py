"""Ray's Jobs API, spoken over HTTP. Ray's own client has no timeouts, and uploads whole folders."""

import hashlib
import io
import os
import re
import zipfile
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from pairwise.errors import InputError
from pairwise.records.service.driver_orders import Job
from pairwise.workers.cluster.join import TOKEN_REMEDY
from pairwise.workers.requirements import network

_FORM = "Give the URL of the head's dashboard, such as http://127.0.0.1:8265."
_BATCH = "pairwise_batch"
_MAX_UPLOAD = 100 * 2**20
"""Ray's limit."""
_FIRST_ANSWER, _LATER_ANSWERS = 6, 60


class JobsApi:
    """One cluster's jobs. Opening it checks the address, the token and Ray's version."""

    def __init__(self, address: str) -> None:
        try:
            url = httpx.URL(address)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise InputError(f"`--address` is not the URL of a Ray cluster's Jobs API.\n{_FORM}")
        network(os.environ)
        self.address = address.rstrip("/")
        self._client = httpx.Client(base_url=url, headers=_credentials(), timeout=_LATER_ANSWERS)
        try:
            self._check_version()
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def start(
        self, batch: str, entrypoint: str, files: Mapping[str, bytes], variables: Mapping[str, str]
    ) -> str:
        """Start the next attempt at a batch in a folder with just `files`. Returns the job's id."""
        package = _zipped(files)
        name = f"_ray_pkg_{hashlib.sha256(package).hexdigest()[:32]}.zip"
        self._send("PUT", f"/api/packages/gcs/{name}", content=package)
        stem = re.sub(r"[^A-Za-z0-9._-]", "_", batch)
        numbers = (job.id.rpartition("-")[2] for job in self.jobs() if job.batch == batch)
        job = f"{stem}-{max(map(int, filter(str.isdecimal, numbers)), default=0) + 1}"
        request = {
            "submission_id": job,
            "entrypoint": entrypoint,
            "runtime_env": {"working_dir": f"gcs://{name}", "env_vars": dict(variables)},
            "metadata": {_BATCH: batch},
        }
        self._send("POST", "/api/jobs/", json=request)
        return job

    def jobs(self) -> list[Job]:
        """Those that pairwise started, the oldest first."""
        found = self._send("GET", "/api/jobs/").json()
        ours = (_job(job) for job in found if job["submission_id"] and _BATCH in _metadata(job))
        return sorted(ours, key=lambda job: job.started)

    def job(self, job: str) -> Job:
        return _job(self._send("GET", f"/api/jobs/{quote(job)}").json())

    def log(self, job: str) -> str:
        return str(self._send("GET", f"/api/jobs/{quote(job)}/logs").json()["logs"])

    def stop(self, job: str) -> None:
        self._send("POST", f"/api/jobs/{quote(job)}/stop")

    def _check_version(self) -> None:
        response = self._send("GET", "/api/version", timeout=_FIRST_ANSWER)
        try:
            theirs, ours = str(response.json()["ray_version"]), version("ray")
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{self.address} is not a Ray cluster's Jobs API.\n{_FORM}") from None
        if theirs.split(".")[:2] != ours.split(".")[:2]:
            raise InputError(
                f"The cluster at {self.address} has Ray {theirs[:40]}, and pairwise here has Ray "
                f"{ours}.\nInstall the same version of pairwise on both, which brings its Ray."
            )

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            response = self._client.request(method, path, **options)
        except httpx.HTTPError as error:
            cause = "no answer in time" if isinstance(error, httpx.TimeoutException) else error
            raise InputError(
                f"Cannot reach the Jobs API at {self.address}: {str(cause).rstrip('.')}.\n{_FORM}"
            ) from None
        if response.status_code in (401, 403):
            sent = "authorization" in self._client.headers
            cause = "did not accept this machine's token" if sent else "wants a token"
            raise InputError(f"The Ray cluster at {self.address} {cause}.\n{TOKEN_REMEDY}")
        if not response.is_success:
            detail = response.text.strip().rpartition("\n")[2][:300]  # A traceback's last line.
            remedy = _FORM if path == "/api/version" else "See the head's dashboard log."
            raise InputError(
                f"{self.address} answered {response.status_code} to {path}: {detail}\n{remedy}"
            )
        return response


def _credentials() -> dict[str, str]:
    """The token, from where Ray looks for it."""
    if os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return {}
    token, named = os.environ.get("RAY_AUTH_TOKEN", ""), os.environ.get("RAY_AUTH_TOKEN_PATH")
    file = Path(named) if named else Path.home() / ".ray" / "auth_token"
    if not token.strip() and (named or file.exists()):
        try:
            token = file.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.\n{TOKEN_REMEDY}") from None
    if not (token := token.strip()):
        return {}
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"The Ray token has a character that no header can carry.\n{TOKEN_REMEDY}")
    return {"authorization": f"Bearer {token}"}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    if (size := buffer.tell()) >= _MAX_UPLOAD:
        raise InputError(
            f"The tournament's files pack to {size >> 20} MiB, and Ray's Jobs API takes "
            f"{_MAX_UPLOAD >> 20}.\nCopy them to a node, and use `pairwise run --address auto`."
        )
    return buffer.getvalue()


def _metadata(job: dict[str, Any]) -> dict[str, str]:
    return job.get("metadata") or {}


def _job(job: dict[str, Any]) -> Job:
    started = datetime.fromtimestamp(job["start_time"] / 1000, UTC)
    batch = _metadata(job)[_BATCH]
    return Job(id=job["submission_id"], batch=batch, state=job["status"], started=started)
