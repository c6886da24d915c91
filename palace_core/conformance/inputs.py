"""The checks of the roles that bring data in, and of experiments."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from palace_core.catalog import installed
from palace_core.conformance import examples
from palace_core.conformance.trial import Case, RunTrial, Skipped, Trial, check, expect
from palace_core.conformance.values import ROUNDING, agree, frozen
from palace_core.data import Batch, Dataset, ReadOptions
from palace_core.engine.diagrams import expand_sources
from palace_core.errors import PalaceError

LARGEST_DATASET = 2000
DAMAGED_FILES = {
    "an empty file": b"",
    "a web page": b"<html><body>Not found</body></html>\n",
    "binary noise": bytes(range(255, -1, -1)),
}


class KindTrial(RunTrial):
    def cases(self) -> list[Case]:
        found = examples.samples(self.plugin(), self.examples)
        expect(found, "there are no examples")
        return [Case(about, (samples,)) for about, samples in found.items()]

    def degenerate_cases(self) -> list[Case]:
        found = examples.samples(self.plugin(), self.examples, degenerate=True)
        return [Case(about, (samples,)) for about, samples in found.items()]

    def fit(self, *training: Any) -> Any:
        batch = self.plugin().pack(*training)
        expect(isinstance(batch, Batch), f"`pack` returned a {type(batch).__name__}")
        return batch

    def validate(self, outcome: Any, case: Case) -> None:
        expect(outcome.kind == self.cls.name, f"the batch's kind is {outcome.kind!r}, not {self.cls.name!r}")
        expect(len(outcome) == len(*case.training), f"{len(*case.training)} samples became {len(outcome)}")
        signature = self.plugin().signature(outcome)
        expect(
            json.loads(json.dumps(signature)) == signature, "the signature changes on its way through JSON"
        )

    @check(
        "valid-batch",
        "Write `examples`, returning a few small samples. From `pack`, return `Listed(self.name, samples)` "
        "with no sample left out, and from `signature` only lists, numbers and text.",
        basic=True,
    )
    def valid_batch(self) -> None:
        """It has examples, and packs them into a batch of its own kind with a JSON signature."""
        self.validate_ordinary()

    @check("batch-independence", "Convert each sample on its own: no shared scale, padding or vocabulary.")
    def batch_independence(self) -> None:
        """A sample is packed the same alone and in any batch."""
        for case, batch in self.fitted(self.cases()):
            for row, sample in enumerate(*case.training):
                same = agree(frozen(batch[row]), frozen(self.fit([sample])[0]), ROUNDING)
                expect(same, f"sample {row} is packed differently alone")

    @check("known-names", "Name plugins from `palace plugins list` whose `kinds` include this one.")
    def known_names(self) -> None:
        """Its default filtrations and its baseline channel exist, and take this kind."""
        if self.cls.filtrations or self.cls.baseline:
            self.require_installed()
        for _, batch in self.fitted(self.cases()):
            expand_sources(self.cls.filtrations, batch)
            if self.cls.baseline:
                kinds = installed().build("channel", self.cls.baseline).kinds
                expect(batch.kind in kinds, f"the baseline {self.cls.baseline!r} does not take {batch.kind}")


class FilesTrial(RunTrial):
    """For the roles that read files, of which only the author has examples."""

    def cases(self) -> list[Case]:
        if not isinstance(self.examples, Mapping) or not self.examples:
            raise Skipped('it needs files: in a test, call check_plugin(..., examples={"name.ext": b"..."})')
        return self.file_cases(self.examples)

    def file_cases(self, files: Mapping[str, bytes]) -> list[Case]:
        raise NotImplementedError

    inputs_unchanged = degenerate_input = None  # type: ignore[assignment]  # bytes cannot be changed


class ReaderTrial(FilesTrial):
    needs = ("read",)

    def file_cases(self, files: Mapping[str, bytes]) -> list[Case]:
        return [Case(name, (content, name)) for name, content in files.items()]

    def fit(self, *training: Any) -> Any:
        return self.plugin().read(*training, ReadOptions())

    def validate(self, outcome: Any, case: Case) -> None:
        expect(case.about.lower().endswith(self.cls.suffixes), "the file has none of the reader's suffixes")
        if not installed().named("kind", self.cls.kind):
            self.require_installed()
        installed().build("kind", self.cls.kind).pack([outcome])

    @check("suffixes", 'Write a tuple, in lower case and with the dot: `suffixes = (".ext",)`.', basic=True)
    def suffixes(self) -> None:
        """It says which files it reads."""
        suffixes = self.cls.suffixes
        expect(isinstance(suffixes, tuple) and suffixes, f"suffixes is {suffixes!r}")
        for suffix in suffixes:
            expect(re.fullmatch(r"\.[^A-Z\s]+", suffix), f"no file has the suffix {suffix!r}")

    @check(
        "damaged-files",
        "Raise a PalaceError that says what the file should hold. PALACE adds the file's name.",
        basic=True,
    )
    def damaged_files(self) -> None:
        """An empty or foreign file raises nothing but PalaceError or ValueError."""
        for suffix in self.cls.suffixes:
            for self.about, content in DAMAGED_FILES.items():
                with suppress(ValueError):
                    self.fit(content, f"damaged{suffix}")

    @check("valid-sample", "Return one sample, as an object that the reader's `kind` can pack.", basic=True)
    def valid_sample(self) -> None:
        """What it reads from the example files is a sample of its kind."""
        self.validate_ordinary()


@contextmanager
def _written(files: Mapping[str, bytes]) -> Iterator[Path]:
    """The path of the one file, or of a folder of several."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "example")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        yield folder / next(iter(files)) if len(files) == 1 else folder


def _expect_dataset(data: Any, labelled: bool = True) -> None:
    expect(isinstance(data, Dataset), f"the outcome is a {type(data).__name__}, not a Dataset")
    expect(isinstance(data.samples, Batch), f"the samples are a {type(data.samples).__name__}, not a Batch")
    expect(len(data.samples), "there are no samples")
    expect(data.labels is not None or not labelled, "there are no labels")
    for field in ("labels", "groups", "ids"):
        if (values := getattr(data, field)) is not None:
            fits = isinstance(values, np.ndarray) and values.shape == (len(data.samples),)
            expect(fits, f"{field} is not an array with one entry for each of {len(data.samples)} samples")


DATASET_FIX = (
    "Return `Dataset(name, samples, labels)`, with samples packed by their kind and labels in an array."
)


class LayoutTrial(FilesTrial):
    needs = ("read",)

    def file_cases(self, files: Mapping[str, bytes]) -> list[Case]:
        return [Case("the example files", (files,))]

    def fit(self, *training: Any) -> Any:
        with _written(*training) as path:
            try:
                self.labelled = True
                data = self.plugin().read(path, ReadOptions(), installed())
            except PalaceError:  # some layouts serve only for predicting
                self.labelled = False
                data = self.plugin().read(path, ReadOptions(labelled=False), installed())
            if isinstance(data, Dataset) and isinstance(data.samples, Batch):
                data.samples = data.samples.load()  # while the files are there
            return data

    def validate(self, outcome: Any, case: Case) -> None:
        _expect_dataset(outcome, self.labelled)

    @check(
        "other-paths",
        "Return None for a path that is not of this layout: every layout is asked about every path.",
        basic=True,
    )
    def other_paths(self) -> None:
        """It leaves alone a file or folder that is not its own."""
        for self.about, files in {
            "an unrelated file": {"notes.unrelated": b"some words"},
            "an unrelated folder": {"one.unrelated": b"some words", "more/two.unrelated": b"\0\xff"},
        }.items():
            expect(self.fit(files) is None, "`read` did not return None")

    @check("valid-dataset", DATASET_FIX, basic=True)
    def valid_dataset(self) -> None:
        """What it reads from the example files has packed samples, and a label for each."""
        self.validate_ordinary()


class DatasetTrial(RunTrial):
    """A data set is loaded only if that needs no download, and its facts say that it is small."""

    needs = ("load",)
    inputs_unchanged = degenerate_input = None  # type: ignore[assignment]  # it has no input

    def cases(self) -> list[Case]:
        if self.overrides("fetch"):
            raise Skipped("loading it may need a download")
        if not 0 < self.cls.facts().get("samples", 0) <= LARGEST_DATASET:
            raise Skipped(f'it is loaded only if `facts()["samples"]` is at most {LARGEST_DATASET}')
        return [Case("", ())]

    def fit(self, *training: Any) -> Any:
        return self.plugin().load()

    def comparable(self, outcome: Any) -> Any:
        return frozen([outcome.samples.load(), outcome.labels, outcome.groups, outcome.ids])

    def validate(self, outcome: Any, case: Case) -> None:
        _expect_dataset(outcome)

    @check(
        "valid-facts", "Return a dictionary of text, numbers and lists from the class method `facts`.", True
    )
    def valid_facts(self) -> None:
        """Its facts are a JSON object."""
        facts = self.cls.facts()
        expect(isinstance(facts, dict), f"`facts` returned a {type(facts).__name__}")
        json.dumps(facts)

    @check("valid-dataset", DATASET_FIX, basic=True)
    def valid_dataset(self) -> None:
        """It has packed samples, and a label for each. A large or downloaded set is not loaded."""
        self.validate_ordinary()

    @check("true-facts", "Correct `facts`: users choose a data set by them.")
    def true_facts(self) -> None:
        """The stated `kind`, `samples` and `classes` are those of the data."""
        data, facts = self.cls().load(), self.cls.facts()
        found = {"kind": data.samples.kind, "samples": len(data.samples), "classes": len(set(data.labels))}
        for fact, value in found.items():
            expect(facts.get(fact, value) == value, f"{fact} is stated as {facts.get(fact)}, and is {value}")


class ExperimentTrial(Trial):
    """An experiment is never run: even its quick form may download data or take minutes."""

    needs = ("run",)
