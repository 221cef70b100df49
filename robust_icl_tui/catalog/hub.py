"""Fetching a Hub repository's files: resumed, checked, and with failures put in users' words."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import httpx2
from huggingface_hub import HfApi, RepoFile, constants, errors, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from robust_icl_tui.errors import ModelError
from robust_icl_tui.progress import Progress


class UnavailableError(ModelError):
    """The Hub answers, but does not give these files; another repository may."""


@dataclass(frozen=True)
class Repository:
    name: str
    kind: str = "model"
    revision: str = "main"

    def files(self, patterns: Sequence[str], skip: Sequence[str] = ()) -> list[RepoFile]:
        """The files that match one of `patterns` and none of `skip`."""
        with self._explained():
            api = HfApi()
            # With no network this fails at once, where the listing would retry for half a minute.
            api.repo_info(self.name, repo_type=self.kind, revision=self.revision)
            tree = api.list_repo_tree(
                self.name, recursive=True, repo_type=self.kind, revision=self.revision
            )
            files = [
                file
                for file in tree
                if isinstance(file, RepoFile)
                and any(fnmatchcase(file.path, pattern) for pattern in patterns)
                and not any(fnmatchcase(file.path, pattern) for pattern in skip)
            ]
        if not files:
            raise UnavailableError(
                f"{self.name} has no file that matches {', '.join(patterns)}. Check the name."
            )
        return files

    def fetch(
        self, files: list[RepoFile], folder: Path, progress: Progress, spare: int = 0
    ) -> None:
        """Download the files into `folder`, if the disk has room for them and `spare` bytes."""
        folder.mkdir(parents=True, exist_ok=True)
        total = sum(file.size for file in files)
        present = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        needed, free = total - present + spare, shutil.disk_usage(folder).free
        if needed > free:
            raise ModelError(
                f"{self.name} needs {needed / 1e9:.1f} GB of disk, and {folder} has "
                f"{free / 1e9:.1f} GB. Free some space, or set ROBUST_ICL_HOME to another disk."
            )
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            progress(f"Downloading {self.name}", done, total)

        for file in files:
            target = folder / file.path
            if not target.resolve().is_relative_to(folder.resolve()):
                raise UnavailableError(f"{self.name} names a file outside itself. Use another.")
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                advance(file.size)
                continue
            # The blob's id is in the name, so that two versions of a file are never joined.
            part = target.with_name(f"{target.name}.{file.blob_id[:12]}.part")
            with part.open("ab") as stream, self._explained():
                advance(stream.tell())
                # hf_hub_download would start again from the first byte after an interruption.
                http_get(
                    hf_hub_url(self.name, file.path, repo_type=self.kind, revision=self.revision),
                    stream,
                    resume_size=stream.tell(),
                    expected_size=file.size,
                    headers=build_hf_headers(),
                    _tqdm_bar=cast(Any, SimpleNamespace(update=advance)),
                )
            self._check(part, file, progress)
            part.replace(target)

    def _check(self, part: Path, file: RepoFile, progress: Progress) -> None:
        if file.lfs is None:  # the Hub publishes a SHA-256 for large files only
            return
        progress(f"Checking {file.path}", 0, 0)
        with part.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if digest != file.lfs.sha256:
            part.unlink()
            raise UnavailableError(
                f"{file.path} of {self.name} arrived damaged: its SHA-256 is not the published "
                "one. It was deleted. Run the command again."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        hub = constants.ENDPOINT
        try:
            yield
        except errors.GatedRepoError as error:
            raise UnavailableError(
                f"{self.name} is gated. Accept its terms on its page at {hub}, "
                "set HF_TOKEN to your access token, and run the command again."
            ) from error
        except errors.HfHubHTTPError as error:
            status = error.response.status_code
            if status >= 500 or status in (408, 429):
                raise ModelError(
                    f"{hub} is busy or out of order (HTTP {status}). Try again later."
                ) from error
            verdict = "refused" if status == 403 else "does not have, or keeps private,"
            raise UnavailableError(
                f"{hub} {verdict} {self.name} (HTTP {status}). Check the name and HF_TOKEN, set "
                "HF_ENDPOINT to a mirror that has it, or copy it from another machine."
            ) from error
        except errors.OfflineModeIsEnabled as error:
            raise ModelError(
                f"HF_HUB_OFFLINE is set, so {self.name} cannot be downloaded. "
                "Unset it, or copy the files from another machine."
            ) from error
        except errors.HFValidationError as error:
            raise ModelError(f"{self.name} is not a Hub id. Write it as OWNER/NAME.") from error
        except (httpx2.HTTPError, json.JSONDecodeError) as error:  # the latter: a login page
            raise ModelError(
                f"{hub} cannot be reached for {self.name} ({type(error).__name__}). Check the "
                "network and run the command again, or copy the files from another machine."
            ) from error
