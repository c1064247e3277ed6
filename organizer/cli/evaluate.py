import re
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from organizer.cli.options import EncodingOption, JsonOption, read_settings
from organizer.cli.output import note, print_json, print_table, progress_bar
from organizer.settings import KERNEL_PATTERN, Dictionary, Inference, Likelihood, Measure, Method
from organizer.text import plural

_PAPER_MEASURES = ["mfcc-emd", "fluctuation", "histogram"]


def _several(name: str, *choices: str, pattern: str = "", help: str = "") -> Any:
    """An option that may be repeated or hold a list with commas."""
    shown = help or f"{', '.join(choices)}."

    def split(given: list[str] | None) -> list[str]:
        values = [value.strip().lower() for each in given or () for value in each.split(",")]
        for value in values:
            if not (re.fullmatch(pattern, value) if pattern else value in choices):
                raise typer.BadParameter(f"'{value}' is not among: {shown}")
        return list(dict.fromkeys(values))

    return Annotated[list[str] | None, typer.Option(name, metavar="LIST", callback=split, help=shown)]


_Methods: Any = _several("--method", *dict.fromkeys(["default", *get_args(Method), "laprls-all", "svr"]))
_Features: Any = _several("--features", "scan", "marsyas", "52", "68", "260", "388")
_Measures: Any = _several("--measure", *get_args(Measure), "fused")
_Kernels: Any = _several("--kernel", pattern=KERNEL_PATTERN, help="lin, se, rq, mat3, or sums such as se+rq.")
_Likelihoods: Any = _several("--likelihood", *get_args(Likelihood))
_Inferences: Any = _several("--inference", *get_args(Inference))
_Dictionaries: Any = _several("--dictionary", *get_args(Dictionary))
_Sizes: Any = _several("--per-genre", pattern="[1-9][0-9]{0,5}", help="labels per genre, such as 1,2,5,10,20,50.")


def command(
    ctx: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Audio with a folder per genre, or named in --csv.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Audio files as path,genre or path,valence,arousal.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV of features, with genre or with valence and arousal.")
    ] = None,
    encoding: EncodingOption = None,
    mood: Annotated[bool, typer.Option("--mood", help="Score valence and arousal instead of genre.")] = False,
    method: _Methods = None,
    features: _Features = None,
    measure: _Measures = None,
    kernel: _Kernels = None,
    likelihood: _Likelihoods = None,
    inference: _Inferences = None,
    dictionary: _Dictionaries = None,
    folds: Annotated[int, typer.Option(min=2, max=1000, metavar="N", help="Folds of cross-validation.")] = 10,
    curves: Annotated[bool, typer.Option("--curves", help="Learning curves instead of cross-validation.")] = False,
    per_genre: _Sizes = None,
    draws: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Random draws for each curve.")] = 50,
    by_artist: Annotated[bool, typer.Option("--by-artist", help="Never train and test on one artist.")] = False,
    sample: Annotated[int | None, typer.Option(min=4, metavar="N", help="Use only N of the examples.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="For folds, draws and samples.")] = 0,
    cache: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the analysis of DIR or --csv here, for the next run.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write scores, predictions and plots here.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compare methods on your labels, a data set or a feature table.

    Every combination of the lists, which take commas, is scored on the same splits. No label or file is changed.
    """
    if table and (folder or csv or features or measure):
        ctx.fail("--table brings its own features: it does not go with DIR, --csv, --features or --measure.")
    if cache and not (folder or csv):
        ctx.fail("--cache is for DIR or --csv.")
    if encoding and not (csv or table):
        ctx.fail("--encoding is for --csv or --table.")
    if mood and folder and not csv:
        ctx.fail("Folders tell genres only. Give the moods with --csv FILE.")
    if per_genre and not curves:
        ctx.fail("--per-genre is for --curves.")
    from organizer.cli import evaluate_input as source
    from organizer.evaluation import report
    from organizer.evaluation.curves import PER_GENRE, learning_curves
    from organizer.evaluation.folds import cross_validate
    from organizer.evaluation.tables import read_answers, read_feature_table
    from organizer.evaluation.variants import DISTANCE_METHODS, choose_methods, make_contest

    settings, sheet, feature_table = read_settings(ctx), None, None
    if table:
        feature_table = read_feature_table(table, mood=mood, encoding=encoding)
        mood = feature_table.examples.moods is not None
    elif csv:
        sheet, mood = read_answers(csv, mood=mood, encoding=encoding)
    named = list(dict.fromkeys(name.replace("marsyas", "388") for name in features or ()))
    vectors = named or ([] if measure else [settings.learn.features.replace("marsyas", "388")])
    given = {"kernel": kernel, "likelihood": likelihood, "inference": inference, "dictionary": dictionary}
    options = [name for name, values in given.items() if values]
    methods = choose_methods(
        method or (), options, mood=mood, curves=curves, features=bool(vectors), measures=bool(measure)
    )
    if out:
        out.mkdir(parents=True, exist_ok=True)

    if feature_table:
        examples, sounds = source.from_table(feature_table, sample=sample, seed=seed)
    else:
        if folder or csv:
            kinds = ["marsyas"] * bool(set(vectors) - {"scan"}) + ["deep"] * ("deep" in (measure or ()))
            library, known = source.open_data_set(ctx, folder, sheet, cache, kinds, mood=mood)
        else:
            library, known = source.open_user_library(ctx, mood=mood)
        if curves and not (named or measure) and set(methods) - {"default"} <= set(DISTANCE_METHODS):
            measure = _PAPER_MEASURES if methods != ["default"] else None
        examples, sounds = source.from_library(
            library, known, vectors, measure or (), mood=mood, sample=sample, seed=seed
        )

    if not mood and (lone := examples.lone_classes()):
        note(f"These genres have one track each, which is bound to be guessed wrong: {', '.join(lone)}.")
    choices = {name: values or [getattr(settings.learn, name)] for name, values in given.items()}
    if mood:
        choices["kernel"] = kernel or [settings.mood.kernel]
    contest = make_contest(sounds, methods, choices, mood=mood)
    shared: dict[str, Any] = {"seed": seed, "by_artist": by_artist}
    results: list[Any]
    with progress_bar("Evaluating") as progress:
        if curves:
            sizes = [int(size) for size in per_genre or PER_GENRE]
            results = learning_curves(examples, contest, per_genre=sizes, draws=draws, progress=progress, **shared)
        else:
            results = cross_validate(examples, contest, folds=folds, progress=progress, **shared)

    rounds = len(results[0].predictions)
    protocol = {"protocol": "curves" if curves else "folds", "draws" if curves else "folds": rounds, **shared}
    what = "R²" if mood and not curves else "Right quadrant in per cent" if mood else "Accuracy in per cent"
    if examples.several or examples.nested:
        what = "Scores in per cent"
    over = plural(rounds, "draw" if curves else "fold")
    note(f"{what} on {plural(len(examples), 'track')}: mean ± deviation of {over}.")
    if as_json:
        print_json(report.as_json(examples, results, protocol))
    else:
        print_table(*report.as_table(results))
    if out:
        note(f"Wrote {', '.join(map(str, report.write_report(out, examples, results, protocol)))}.")
