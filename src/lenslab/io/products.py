"""Folders of results, in which lenslab replaces only what it wrote. Imports no numerical library.

A hidden ledger in the folder lists each maker's files with their checksums. Any other file is the user's,
and so is a listed one that has been changed since.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lenslab.io.atomic import WriteError, checksum, write_json, writing
from lenslab.io.unlisted_products import unlisted_products

SUMMARY_FILE, POSTERIOR_FILE, FIGURE_FILE = "fit.json", "posterior.parquet", "fit.png"
COMBINED_FIGURE_FILE = "combined.png"  # of the H0 of several lenses
_LEDGER = ".lenslab.json"


@dataclass(frozen=True)
class Products:
    """The files in `folder` of one `maker`: a command, or the fit or the figure of a sheet's row."""

    folder: Path
    maker: str

    @property
    def key(self) -> str | None:
        """What the files were published under, if they are all still there."""
        entry = (self._ledger() or {}).get(self.maker, {"key": None, "files": {}})
        return entry["key"] if all((self.folder / name).exists() for name in entry["files"]) else None

    def check(self, names: Collection[str] = (), inputs: Iterable[Path] = ()) -> None:
        """Refuse if files of these names would replace an input, or anything but this maker's own."""
        with writing(self.folder):
            if self.folder.exists() and not self.folder.is_dir():
                raise WriteError(f"the place for results must be a folder, got the file {self.folder}")
            owners = self._owners()
            own = [name for name, maker in owners.items() if maker == self.maker]
            replaced = {(self.folder / name).resolve() for name in (*names, *own)}
            for path in inputs:
                if path.resolve() in replaced:
                    raise WriteError(f"results in {self.folder} would overwrite the input {path}")
            for path in (self.folder / name for name in names if name not in own):
                if path.name in owners:
                    raise WriteError(
                        f"{path} is a result of lenslab {owners[path.name]}; use another folder, or move it"
                    )
                if path.exists() or path.is_symlink():
                    raise WriteError(f"{path} is not as lenslab wrote it; use another folder, or move it")

    @contextmanager
    def publishing(self, key: str | None = None) -> Iterator[Path]:
        """Yield a scratch folder. Once the block succeeds, its files replace the maker's earlier ones."""
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            scratch = TemporaryDirectory(prefix=".partial.", dir=self.folder)
        with scratch:
            yield Path(scratch.name)
            with writing(self.folder):
                files = {path.name: checksum(path) for path in sorted(Path(scratch.name).iterdir())}
                self.check(files)
                entries = self._entries()
                for name, maker in self._owners().items():
                    if maker == self.maker:
                        (self.folder / name).unlink()
                # In this order, a kill leaves no file unlisted, and no key on part of the files.
                write_json(self.folder / _LEDGER, {**entries, self.maker: {"key": key, "files": files}})
                for name in files:
                    Path(scratch.name, name).replace(self.folder / name)

    def withdraw(self) -> None:
        """Delete the maker's files."""
        with self.publishing():
            pass

    def expire(self) -> None:
        """Keep the files, and forget their key."""
        if self.key is not None:
            entries = self._entries()
            entries[self.maker]["key"] = None
            write_json(self.folder / _LEDGER, entries)

    def _owners(self) -> dict[str, str]:
        """The maker of each file that is still as it was written."""
        return {
            name: maker
            for maker, entry in self._entries().items()
            for name, written in entry["files"].items()
            if (path := self.folder / name).name == name
            and path.is_file()
            and not path.is_symlink()
            and (name.startswith(".lenslab") or checksum(path) == written)
        }

    def _entries(self) -> dict[str, Any]:
        return self._ledger() or {
            maker: {"key": None, "files": {path.name: checksum(path) for path in paths}}
            for maker, paths in unlisted_products(self.folder).items()
        }

    def _ledger(self) -> dict[str, Any] | None:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / _LEDGER).read_bytes())
        return None
