"""Specs: `name`, `name:key=value,key=value`, and `key=1/10/100` for several plugins at once."""

from itertools import product
from math import prod
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from palace_core.errors import PalaceError
from palace_core.plugin import Plugin

MAX_VARIANTS = 1000
_WORDS = {"none": None, "true": True, "false": False}


def instantiate(cls: type[Plugin], settings: str) -> list[Any]:
    """One plugin for each combination of values. A value without a key sets the plugin's first option."""
    known, hints = cls.defaults(), get_type_hints(cls) if settings else {}
    choices: dict[str, list[Any]] = {}
    for setting in filter(None, map(str.strip, settings.split(","))):
        key, keyed, text = (part.strip() for part in setting.partition("="))
        if not keyed and not choices and known and key not in known:
            key, text = next(iter(known)), key
        key = key.replace("-", "_")
        if key not in known:
            offered = f"its options are {', '.join(known)}" if known else "it has no options"
            raise PalaceError(f"{cls.role} {cls.name!r} has no option {key!r}; {offered}")
        if key in choices:
            raise PalaceError(f"{cls.role} {cls.name!r}: {key} is given twice; list values as {key}=1/2")
        choices[key] = [_value(cls, key, word.strip(), hints[key]) for word in text.split("/")]
    if (count := prod(map(len, choices.values()))) > MAX_VARIANTS:
        raise PalaceError(f"{cls.role} {cls.name!r}: {count} combinations; the limit is {MAX_VARIANTS}")
    return [cls(**dict(zip(choices, values, strict=True))) for values in product(*choices.values())]


def with_option(spec: str, setting: str) -> str:
    """The spec with one more `key=value`, which each member of `a+b` gets."""
    return "+".join(f"{one}{',' if ':' in one else ':'}{setting}" for one in spec.split("+"))


def _alternatives(hint: Any) -> list[Any]:
    """The types and literal values that an annotation allows, and that a spec can write."""
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    if get_origin(hint) in (Union, UnionType):
        return [one for part in get_args(hint) for one in _alternatives(part)]
    return [hint] if hint in (int, float, str, bool, NoneType) else []


def _value(cls: type[Plugin], key: str, word: str, hint: Any) -> Any:
    allowed = _alternatives(hint)
    if not allowed:
        raise PalaceError(f"{cls.role} {cls.name!r}: {key} can be set only in Python, on a plugin object")
    for literal in allowed:
        if not isinstance(literal, type) and str(literal) == word:
            return literal
    if word.lower() in _WORDS and type(_WORDS[word.lower()]) in allowed:
        return _WORDS[word.lower()]
    for convert in (int, float, str):
        if convert in allowed:
            try:
                return convert(word)
            except ValueError:
                continue
    names = {int: "a whole number", float: "a number", bool: "true or false", NoneType: "none"}
    expected = " or ".join(names.get(one, str(one)) for one in allowed)
    raise PalaceError(f"{cls.role} {cls.name!r}: {key} must be {expected}, not {word!r}")
