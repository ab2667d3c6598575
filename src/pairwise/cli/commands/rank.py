"""`pairwise rank`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from pairwise.cli.commands.column_option import ColumnOption, mapping
from pairwise.cli.terminal.console import DetailOption, JsonOption, emit


def rank(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="CSV, JSON, JSONL, Parquet or xlsx, gzipped or not, with left,right,winner or "
            "model_a,model_b,winner, or judgments of AlpacaEval, Arena-Hard or MT-Bench.",
        ),
    ],
    task_column: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The column that names the task. Intervals are clustered by it.",
            show_default="task_id, question_id or prompt",
        ),
    ] = None,
    control: Annotated[
        Literal["length", "style"] | None,
        typer.Option(help="Rank with length, or length and Markdown formatting, held equal."),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Also rank within each value of this column."),
    ] = None,
    human_column: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="People's votes on a random sample of the rows, blank on the others. "
            "They confirm or refute the judge's ranking.",
        ),
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Rate this candidate 1000, and the others against it."),
    ] = None,
    columns: ColumnOption = None,
    detail: DetailOption = False,
    as_json: JsonOption = False,
) -> None:
    """Rank comparisons that you already have."""
    from pairwise.api.rank import rank as rank_files
    from pairwise.report.outlines.ranking import votes_outline

    ranking = rank_files(
        files,
        task_column=task_column,
        control=control,
        by=by,
        columns=mapping(columns),
        human_column=human_column,
        reference=reference,
    )
    emit(ranking, partial(votes_outline, by=by), as_json, detail=detail)
