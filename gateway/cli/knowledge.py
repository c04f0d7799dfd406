"""`gatehouse knowledge`: the state of the index of documents, and searching it."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.common import AsJson, ConfigFile, configuration, input_lines, say, say_json
from gateway.common.errors import ConfigError, GatehouseError

if TYPE_CHECKING:
    from gateway.config.model import Config
    from gateway.domain.documents import CollectionStatus

RESULTS = 15
"""Enough for five documents, since each gives at most three."""
SHOWN = 5
app = typer.Typer(
    help="Show and search the index of the team's documents.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def status(json: AsJson = False, config: ConfigFile = None) -> None:
    """Show how much of each collection is indexed, and which files could not be read."""
    settings = _with_collections(config)
    from gateway.store.database import Store
    from gateway.store.read_only import reading

    with Store(settings.data_folder, settings.database) as store, reading(store) as tx:
        statuses = [tx.documents.status(name) for name in settings.knowledge]
    for each in statuses:
        if json:
            counts = {key: getattr(each, key) for key in ("name", "indexed", "waiting", "passages", "problem")}
            say_json(counts | {"unreadable": [{"path": file.path, "why": file.problem} for file in each.unreadable]})
        else:
            say(_in_words(each))
    raise typer.Exit(any(each.problem for each in statuses))


@app.command()
def search(
    query: Annotated[str | None, typer.Argument(help="A question or keywords.")] = None,
    jsonl: Annotated[str | None, typer.Option(help='A file with {"query": ...} on each line, or - for stdin.')] = None,
    config: ConfigFile = None,
) -> None:
    """Bring the index up to date, and search every collection. Private values are shown as [hidden]."""
    if (query is None) == (jsonl is None):
        raise ConfigError("Give either a question or --jsonl FILE.")
    settings = _with_collections(config)
    import anyio

    queries = [query] if jsonl is None else _queries(jsonl)
    raise typer.Exit(not anyio.run(_search_all, settings, queries, jsonl is not None))


async def _search_all(config: "Config", queries: Iterable[str | None], as_json: bool) -> bool:
    """False if a line was not a query."""
    from gateway.knowledge.indexer import Indexer
    from gateway.knowledge.library import Library
    from gateway.runtime.live_config import LiveConfig, Snapshot
    from gateway.store.database import Store

    live = LiveConfig(Snapshot.of(config))
    all_read = True
    with Store(config.data_folder, config.database) as store:
        await Indexer(store, live, in_background=False).update()
        library = Library(store, live)
        if problems := [each.problem for each in await library.statuses() if each.problem]:
            raise GatehouseError("\n".join(problems))
        for query in queries:
            if query is None:
                all_read = False
                say_json({"error": 'the line is not a JSON object with a "query"'})
                continue
            results = [vars(each) for each in await library.search_masked(query, RESULTS if as_json else SHOWN)]
            if as_json:
                say_json({"results": results})
            else:
                say("\n\n".join(map(_shown, results)) or "Nothing is indexed.")
    return all_read


def _with_collections(file: Path | None) -> "Config":
    config = configuration(file)
    if not config.knowledge:
        raise ConfigError('No documents are set up. Add a table [knowledge.handbook] with path = "your/folder".')
    return config


def _queries(name: str) -> Iterator[str | None]:
    """None for a line that holds no query."""
    for _, line in input_lines(name):
        try:
            query = json.loads(line)["query"]
        except (ValueError, KeyError, TypeError, RecursionError):
            query = None
        yield query if isinstance(query, str) else None


def _shown(result: dict[str, Any]) -> str:
    return f"{' > '.join(filter(None, [result['collection'], result['path'], result['place']]))}\n{result['text']}"


def _in_words(each: "CollectionStatus") -> str:
    if not each.changed_at:
        return f"{each.name}: not indexed yet. `gatehouse run` indexes it, and so does `gatehouse knowledge search`."
    counts = f"{each.indexed:,} documents in {each.passages:,} passages, {each.waiting:,} waiting"
    lines = [f"{each.name}: {counts}, {len(each.unreadable):,} unreadable", *filter(None, [each.problem])]
    return "\n  ".join([*lines, *(f"{file.path}: {file.problem}" for file in each.unreadable)])
