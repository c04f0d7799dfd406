"""The slow part of indexing a document: reading it, finding its private values, cutting it up and embedding it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import anyio

from adapters.files.read import UnreadableFileError, extract_text
from gates.redaction.detector import Detector
from gates.redaction.finding import Finding
from gates.redaction.gate import RedactionGate
from gates.redaction.settings import RedactSettings
from gates.sample import Sample
from gates.verdict import Candidate, Facts
from gateway.common.word_search import words_of
from gateway.domain.documents import Passage, PreparedDocument
from gateway.knowledge.embedder import load_embedder
from gateway.knowledge.passages import cut

MAX_CHARACTERS = 3_000_000


class Preparer:
    """Loads the detector and the model, so make and use it in a worker thread or a child process."""

    def __init__(self, redact: RedactSettings, model: str) -> None:
        # Names need no context from the rest of a document, and the gates look for them in each result.
        settings = redact.model_copy(update={"names": False})
        self._redaction = RedactionGate(settings, Detector(settings))
        self._embedder = load_embedder(model)

    def prepare(self, path: str, location: Path) -> PreparedDocument:
        """`path` starts at the collection's folder. A file that cannot be read comes back with its `problem`."""
        try:
            read = partial(extract_text, location.read_bytes(), name=location.name, max_characters=MAX_CHARACTERS)
            return self._prepare_text(path, anyio.run(read).text)
        except UnreadableFileError as error:
            return PreparedDocument(problem=str(error))
        except OSError as error:
            return PreparedDocument(problem=f"it cannot be opened: {error.strerror}")
        except Exception as error:
            return PreparedDocument(problem=f"reading it failed with {type(error).__name__}")

    def _prepare_text(self, path: str, text: str) -> PreparedDocument:
        """Values are sought in the whole text, since one passage may give away a value that another only repeats."""
        candidate = Candidate(message=Sample(text=text).message(), facts=Facts())
        document = _Document(text, self._redaction.with_findings(candidate).findings or ())
        file = PurePosixPath(path)
        cuts = cut(text, document.findings)
        title_span = cuts[0].headings[:1] if text.lstrip().startswith("# ") else ()
        title = document.raw(title_span[0]) if title_span else file.stem
        name = " ".join(file.with_suffix("").parts).replace("_", " ").replace("-", " ")
        passages = []
        searched = []
        for each in cuts:
            spans = [*title_span, *each.headings, each.table_header, each.body]
            passages.append(
                Passage(
                    text=document.raw(each.body),
                    place=" > ".join(document.raw(span) for span in each.headings if span not in title_span),
                    table_header=document.raw(each.table_header),
                    findings=tuple(dict.fromkeys(found for span in spans for found in document.within(span))),
                )
            )
            outside_body = [span for span in dict.fromkeys(spans[:-1]) if span and span.start < each.body.start]
            searched.append("\n".join([name, *map(document.searchable, [*outside_body, each.body])]))
        return PreparedDocument(
            title=title,
            passages=passages,
            words=[sorted(words_of(each)) for each in searched],
            vectors=self._embedder.embed(searched).tobytes(),
        )


@dataclass
class _Document:
    text: str
    findings: Sequence[Finding]
    """In order, and without overlaps."""

    def raw(self, span: range) -> str:
        return self.text[span.start : span.stop]

    def within(self, span: range) -> Sequence[Finding]:
        first = bisect_right(self.findings, span.start, key=lambda each: each.end)
        last = bisect_right(self.findings, span.stop - 1, key=lambda each: each.start)
        return self.findings[first:last] if span else ()

    def searchable(self, span: range) -> str:
        """Without what is hidden for good, so that no search can confirm a guess at a password or a card."""
        pieces = []
        done = span.start
        for finding in self.within(span):
            if finding.treatment not in ("placeholder", "leave"):
                pieces.append(self.text[done : finding.start])
                done = finding.end
        return " ".join([*pieces, self.text[done : span.stop]])
