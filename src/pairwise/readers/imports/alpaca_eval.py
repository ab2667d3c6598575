"""AlpacaEval's outputs, which name their task only by its instruction."""

from pairwise.readers.formats.tables import read_rows
from pairwise.readers.imports.collected import Gathered

_COLUMNS = ("instruction", "input", "output", "generator", "dataset")


def gather(gathered: Gathered) -> None:
    for source in gathered.need("outputs", "a model's model_outputs.json"):
        unnamed = source.path.absolute().parent.name if source.stem == "model_outputs" else None
        for row in read_rows(source.path, _COLUMNS):
            prompt = "\n\n".join(row.text(name) or "" for name in _COLUMNS[:2] if row.label(name))
            tags = tuple(filter(None, [row.label("dataset")]))
            task = gathered.add_task(None, prompt, row.place, tags=tags)
            run = gathered.run(row.label("generator") or unnamed, source)
            if (text := row.text("output")) is None:
                run.errors[task, 0] = "the output is null"
            else:
                run.add(row.place, task_id=task, text=text)
