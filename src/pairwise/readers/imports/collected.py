"""What an import has found so far: tasks, each file's runs, and all that it left out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from pairwise.errors import InputError
from pairwise.readers.formats.cells import as_label
from pairwise.readers.inputs.conversations import asked_in
from pairwise.readers.inputs.outputs import Slot
from pairwise.readers.inputs.tasks import prompt_key, read_tasks
from pairwise.readers.problems import count, short, some
from pairwise.records.files.formats import ImportFormat
from pairwise.records.inputs.tasks import Output, Task, Turn

Model = TypeVar("Model", bound=BaseModel)


class Shape(BaseModel):
    """Keys that are not named here are dropped, so no answer can slip through to a judge."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True, protected_namespaces=())


def shaped(model: type[Model], value: Any, place: str) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        key = short(".".join(map(str, problem["loc"]))) or "the record"
        raise InputError(
            f"{place}: `{key}` is not as the tool writes it ({problem['msg']}).\n"
            "Use the file unchanged, or correct this record."
        ) from None


@dataclass(frozen=True)
class Source:
    path: Path
    shown: str
    """The path from the folder that all sources share."""
    format: ImportFormat
    role: str

    @property
    def stem(self) -> str:
        return Path(self.path.name.removesuffix(".gz")).stem


@dataclass
class Run:
    """One candidate's outputs."""

    name: str
    sources: list[Source]
    outputs: dict[Slot, Output] = field(default_factory=dict)
    errors: dict[Slot, str] = field(default_factory=dict)
    """Why there is no output, where the provider or the harness was at fault."""
    replaced: list[str] = field(default_factory=list)
    reasoned: list[str] = field(default_factory=list)
    """The tasks of outputs that had the model's reasoning before the answer."""
    missing: Literal["skip", "lose"] = "skip"

    def add(self, place: str, **fields: Any) -> None:
        """The tools append when they run a task again, and then use the last."""
        output = shaped(Output, {k: v for k, v in fields.items() if v is not None}, place)
        if (slot := (output.task_id, output.trial)) in self.outputs:
            self.replaced.append(output.task_id)
        self.outputs[slot] = output


class Gathered:
    def __init__(self, sources: Sequence[Source], unread: list[str], notes: list[str]) -> None:
        self.sources, self.unread, self.notes = sources, unread, notes
        self.tasks: dict[str, Task] = {}
        self.runs: dict[tuple[str, Path], Run] = {}
        self.tables: dict[str, list[dict[str, Any]]] = {}
        """Files to write in place of a tournament, by name."""
        self._tallies: dict[tuple[str, str], list[str]] = defaultdict(list)

    def files(self, *roles: str) -> list[Source]:
        return [source for source in self.sources if source.role in roles]

    def run(self, name: str | None, source: Source) -> Run:
        name = short(as_label(name) or source.stem, 120)
        return self.runs.setdefault((name, source.path), Run(name, [source]))

    def add_task(self, id: str | None, asked: str | list[Turn], place: str, **more: Any) -> str:
        """Returns the task's id, which gets an ending where another task has it already."""
        turns = [] if isinstance(asked, str) else list(asked)
        while turns and turns[-1].role == "assistant":
            turns.pop()
        prompt = asked if isinstance(asked, str) else asked_in(turns)
        if not prompt.strip():
            raise InputError(f"{place}: the prompt is empty.\nRemove the record.")
        key = prompt_key(prompt)
        id = as_label(id) or key[:12]
        if id in self.tasks and prompt_key(self.tasks[id].prompt) != key:
            self.tally("Gave new ids to {} whose ids others have", "task", id)
            id = f"{id}-{key[:8]}"
        fields = {"id": id, "prompt": prompt, "turns": turns if len(turns) > 1 else (), **more}
        self.tasks.setdefault(id, shaped(Task, fields, place))
        return id

    def read_task_files(self, what: str) -> None:
        """For tools whose outputs name their task only by its id."""
        for source in self.need("tasks", what):
            for task in read_tasks(str(source.path), Path()).chosen.values():
                if self.tasks.setdefault(task.id, task).prompt != task.prompt:
                    raise InputError(
                        f'{source.path}: another file has a different task "{short(task.id)}".\n'
                        "Import one benchmark at a time."
                    )

    def need(self, role: str, what: str) -> list[Source]:
        if not (found := self.files(role)):
            given = some([source.shown for source in self.sources])
            judged = " Judgments go to `pairwise rank`." * bool(self.files("judgments"))
            raise InputError(f"{given} cannot be imported without {what}.\nName that too.{judged}")
        return found

    def tally(self, sentence: str, noun: str, *items: str) -> None:
        """Add to a note such as "Left out {} with an image", which gets a count and examples."""
        self._tallies[sentence, noun] += items

    def all_notes(self) -> list[str]:
        return self.notes + [
            count(len(items), noun).join(sentence.rsplit("{}", 1))
            + f" ({some(dict.fromkeys(items), 4)})."
            for (sentence, noun), items in self._tallies.items()
            if items
        ]
