"""What all plugins have in common: a name, options, and fitted state that is plain data."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, dataclass_transform

from palace_core.environment import missing_package
from palace_core.errors import PalaceError

INTERFACE = 1


@dataclass_transform(eq_default=False)
class Plugin:
    """A subclass is a dataclass. Its annotated fields, all with defaults, are its options.

    What it learns goes in attributes whose names end in `_`, as in scikit-learn. They are saved with the
    model, so they hold arrays, JSON values, `Record`s or plugins. The docstring's first line is the summary
    that `palace plugins list` shows.
    """

    name: ClassVar[str]
    role: ClassVar[str]
    interface: ClassVar[int] = 1
    """The version of these contracts that the plugin needs."""
    requires: ClassVar[dict[str, str | None]] = {}
    """Optional modules that it imports, each with the extra that installs it."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclass(eq=False)(cls)
        if "name" not in vars(cls):
            # Never inherited: a model file or cache entry would then pass for the parent's.
            cls.name = cls.__name__
        # The catalog reads these of every plugin, so a slip has to stop this plugin's module alone.
        for attribute, needed in (("name", str), ("interface", int), ("requires", dict)):
            if not isinstance(value := getattr(cls, attribute), needed):
                raise TypeError(
                    f"{cls.__name__}.{attribute} must be of type {needed.__name__}, not {value!r}"
                )

    def __post_init__(self) -> None:
        """Check the options, with `require`."""

    def require(self, option: str, holds: bool, allowed: str) -> None:
        """Refuse an option's value unless `holds`."""
        if not holds:
            raise PalaceError(
                f"{self.role} {self.name!r}: {option} must be {allowed}, not {getattr(self, option)!r}"
            )

    @classmethod
    def unavailable(cls) -> str | None:
        """Why the plugin cannot run here, if it cannot."""
        if cls.interface > INTERFACE:
            return (
                f"it needs plugin interface {cls.interface} and this PALACE has {INTERFACE}; upgrade PALACE"
            )
        missing = (missing_package(module.partition(".")[0], extra) for module, extra in cls.requires.items())
        return next(filter(None, missing), None)

    @classmethod
    def summary(cls) -> str:
        first = (cls.__doc__ or "").strip().partition("\n")[0]
        return "" if first.startswith(f"{cls.__name__}(") else first  # a dataclass makes one up

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {field.name: field.default for field in fields(cls)}  # type: ignore[arg-type]

    def options(self) -> dict[str, Any]:
        return {option: getattr(self, option) for option in self.defaults()}

    def state(self) -> dict[str, Any]:
        """What `fit` learnt."""
        return {key: value for key, value in vars(self).items() if key.endswith("_") and key[0] != "_"}

    def fresh(self, **changes: Any) -> Self:
        """An unfitted copy, with some options changed."""
        return replace(self, **changes)  # type: ignore[type-var]

    def spec(self) -> str:
        """The text that stands for this plugin on the command line."""
        defaults = self.defaults()
        changed = [
            f"{option}={spelled(value)}"
            for option, value in self.options().items()
            if repr(value) != repr(defaults[option])
        ]
        return f"{self.name}:{','.join(changed)}" if changed else self.name


def spelled(value: Any) -> str:
    """An option's value as a spec writes it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
