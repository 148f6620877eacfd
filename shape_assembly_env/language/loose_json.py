"""Finding the answer in a reply: JSON as models really write it, among prose, drafts and LaTeX."""

import json
import re
from itertools import islice
from typing import Any

_COMMENT = r"(?://|\#)[^\n]*+|/\*(?s:.*?)(?:\*/|$)"
_STRING = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\\n])*+'|“[^”\n]*+”"""
# A brace and then a name. Bare names count only if they are ours, as mathematics has {x: x > 0}.
_OPENING = re.compile(rf"""\{{(?:\s|{_COMMENT})*+["'“]|\{{[^{{}}]*?\bfragment\W?\s*[:=]""", re.I)
_TOKEN = re.compile(rf"({_COMMENT}|\\)|({_STRING})|([\w.+-]+)|\S")
_LATEX = re.compile(r"\\(?:text|math)\w*\{([^{}:=]*)\}|\\[ ,;]|\\quad")
_ANOTHER_ANSWER = re.compile(r"""\bfragment["']?\s*[:=]\s*\d|\\boxed\{\s*[^\s}]""", re.I)
_WORDS = {"true": "true", "false": "false", "none": "null", "null": "null", "nan": "NaN", "=": ":"}
# A model that is stuck in a loop may open objects without end.
_MOST_TOKENS, _DEEPEST = 500, 8


class BadReply(ValueError):
    """Its message is written for the model."""

    def added_to(self, description: str) -> str:
        return f"{description}\nYour last reply placed nothing. {self} Try again."


def last_object(reply: str) -> dict[str, Any]:
    """If the last is broken, that is the error: an earlier one may be a rejected draft."""
    reply, at = _LATEX.sub(r"\1", reply), 0
    found: dict[str, Any] | str = "It holds no valid JSON object."
    while opening := _OPENING.search(reply, at):
        found, at = _object_at(reply, opening.start())
    if isinstance(found, str):
        raise BadReply(found)
    if _ANOTHER_ANSWER.search(reply, at):
        raise BadReply("It gives another answer after its last JSON object. End with the JSON.")
    return found


def _object_at(reply: str, start: int) -> tuple[dict[str, Any] | str, int]:
    """The object or what is wrong with it, and where to look for the next."""
    tokens: list[str] = []
    ends, depth = [], 0
    for match in islice(_TOKEN.finditer(reply, start), _MOST_TOKENS):
        if match[1]:
            continue
        if match[0] in ("}", "]") and tokens[-1] == ",":
            tokens[-1] = ""
        tokens.append(_as_json(match))
        ends.append(match.end())
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if not 0 < depth <= _DEEPEST:
            break
    try:
        # A token to a line, so that an error's line says which token it is.
        return json.loads("\n".join(tokens)), ends[-1]
    except json.JSONDecodeError as error:
        near = ends[error.lineno - 1]
        fault = f"{error.msg} near {json.dumps(reply[max(start, near - 20) : near])}"
        resume = ends[max(0, error.lineno - 2)] if depth else ends[-1]
        return f"Its last JSON object is {'not closed' if depth else 'broken'}: {fault}.", resume


def _as_json(token: re.Match[str]) -> str:
    if token[2]:
        return json.dumps(token[2][1:-1])
    if token[3] and re.fullmatch(r"[+-]?(\d++\.?\d*+|\.\d+)(e[+-]?\d+)?", token[3], re.I):
        number = float(token[3])
        return json.dumps(int(number) if number.is_integer() else number)
    return _WORDS.get(token[0].lower(), json.dumps(token[3]) if token[3] else token[0])
