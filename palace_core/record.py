"""Plain data that a model file may hold."""

from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform


@dataclass_transform(eq_default=False)
class Record:
    """A dataclass that can be saved: its fields hold arrays, JSON values, plugins and other records.

    The class's name and its fields' names are part of the model format.
    """

    types: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclass(eq=False, repr=False)(cls)
        Record.types[cls.type_name()] = cls

    @classmethod
    def type_name(cls) -> str:
        return f"{cls.__module__.partition('.')[0]}.{cls.__name__}"
