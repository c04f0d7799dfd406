"""Compiles and evaluates CEL. The library is large, so this module is imported only for the first condition."""

import re
from collections.abc import Mapping
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from gates.rules.slips import LITERAL, fix_for
from gates.rules.variables import VARIABLES, Subject

_MAP = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
_TYPES = {
    "string": cel.Type.STRING,
    "bool": cel.Type.BOOL,
    "timestamp": cel.Type.TIMESTAMP,
    "map": _MAP,
    "list(string)": cel.Type.List(cel.Type.STRING),
    "list(map)": cel.Type.List(_MAP),
}
_ENVIRONMENTS = {
    subject: cel.NewEnv(
        variables={name: _TYPES[kind] for name, kind in variables.items()}, extensions=[ext_strings.ExtStrings()]
    )
    for subject, variables in VARIABLES.items()
}
_LITERAL_CALL = re.compile(rf"\.(matches|get[A-Z]\w+)\(\s*({LITERAL})\s*\)")


class Expression:
    """A compiled expression that gives true or false."""

    def __init__(self, source: str, subject: Subject) -> None:
        """Raises `ValueError`, with what is wrong and where."""
        self._compiled = _compile(source, subject)
        if (result := self._compiled.return_type()) not in (cel.Type.BOOL, cel.Type.DYN):
            raise ValueError(f"it gives a value of type {result.name().lower()}; compare it, to give true or false")
        # CEL looks at a pattern or a time zone only when it runs, and only if the expression gets that far.
        for function, literal in _LITERAL_CALL.findall(source):
            receiver = '""' if function == "matches" else "timestamp(0)"
            probe = _compile(f"{receiver}.{function}({literal})", subject).eval(data={})
            if probe.type() == cel.Type.ERROR:
                raise ValueError(f"{literal}: {str(probe.value()).removeprefix('INVALID_ARGUMENT: ')}")

    def evaluate(self, values: Mapping[str, Any]) -> bool | None:
        """None if it gives no answer."""
        result = self._compiled.eval(data=values)
        # An error comes back as a value, and a truthy one.
        return bool(result.value()) if result.type() == cel.Type.BOOL else None


def _compile(source: str, subject: Subject) -> Any:
    try:
        return _ENVIRONMENTS[subject].compile(source)
    except RuntimeError as error:
        if fix := fix_for(source):
            raise ValueError(fix) from None
        found = re.search(r"<input>:(\d+):(\d+): (.*?)(?: \(in container ''\))?$", str(error), re.MULTILINE)
        problem = f"{found[3]}, at column {found[2]}" if found else str(error).splitlines()[0]
        if found and "\n" in source.strip():
            problem += f" of the condition's line {found[1]}"
        if "undeclared reference" in problem:
            problem += f"; the variables are {', '.join(VARIABLES[subject])}; if it is not one, put a text in quotes"
        elif "escape" in problem.lower():
            problem += '; write a pattern as a raw string, such as r"\\d+"'
        raise ValueError(problem) from None
