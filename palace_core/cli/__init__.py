"""The `palace` command. A subcommand's module is imported only when it runs, so help appears at once."""

import sys
import warnings
from importlib import import_module
from typing import Any

import click

from palace_core.errors import PalaceError, PalaceWarning

# name: (module, attribute, summary)
COMMANDS = {
    "run": ("run", "command", "Cross-validate a recipe on a data set."),
    "fit": ("fit", "command", "Fit a model and save it."),
    "predict": ("predict", "command", "Label new samples, and say which labels are certified."),
    "add-class": ("classes", "add", "Teach a saved model one more class."),
    "remove-class": ("classes", "remove", "Drop a class from a saved model."),
    "select": ("select", "command", "Rank filtrations on a data set."),
    "audit": ("audit", "command", "Check the theory's hypotheses on a data set."),
    "reproduce": ("reproduce", "command", "Rerun a published experiment."),
    "datasets": ("datasets", "command", "List, describe and fetch benchmark data."),
    "plugins": ("plugins", "command", "List, create and check plugins."),
    "cache": ("cache", "command", "Show or clear the cache of diagrams."),
}


class _Palace(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute, _ = COMMANDS[cmd_name]
        return getattr(import_module(f"{__name__}.{module}"), attribute)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (*_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", PalaceWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (PalaceError, OSError, MemoryError) as error:
                if ctx.params["traceback"]:
                    raise
                raise click.ClickException(str(error) or "out of memory") from error


def _show_warning(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
    print(f"{'Note' if category is PalaceWarning else category.__name__}: {message}", file=sys.stderr)


@click.group(cls=_Palace, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="palace-tda")
@click.option("--traceback", is_flag=True, help="Show where an error arose, for plugin authors.")
def main(traceback: bool) -> None:
    """Classify point clouds and graphs by their topology, and say which predictions can be trusted."""
