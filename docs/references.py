"""Rewrites the generated end of command.md and hooks.md from the code. Run `python docs/references.py`."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import click

from palace_core import contracts, hookspecs
from palace_core.catalog import HOOKS
from palace_core.cli import main
from palace_core.cli.options import column_options, recipe_options
from palace_core.conformance import TRIALS
from palace_core.conformance.trial import SampleTrial

MARKER = "<!-- The rest of this page is written by docs/references.py. -->\n"
SHARED_OPTIONS = {
    title: add_options(click.Command(title)).params[::-1]
    for title, add_options in (("Column options", column_options), ("Recipe options", recipe_options))
}
SHARED_CHECKS = {check.name: check.method.__doc__ for check in SampleTrial.checks()}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "&#124;") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def option_sections() -> Iterator[str]:
    for title, group in SHARED_OPTIONS.items():
        yield f"## {title}"
        yield table(["Option", "Meaning"], map(option_row, group))


def command_sections(command: click.Command, context: click.Context) -> Iterator[str]:
    arguments = [
        one.metavar or one.human_readable_name for one in command.params if type(one) is click.Argument
    ]
    children = command.list_commands(context) if isinstance(command, click.Group) else []
    options = [one for one in command.params if isinstance(one, click.Option) and not one.hidden]
    yield f"{'###' if context.parent and context.parent.parent else '##'} {context.command_path}"
    usage = [context.command_path, *["[OPTIONS]"] * bool(options), *arguments, *["COMMAND"] * bool(children)]
    yield f"```text\n{' '.join(usage)}\n```"
    yield inspect.cleandoc(command.help or "")
    rows = list(map(option_row, options))
    for title, group in SHARED_OPTIONS.items():
        if (shared := set(map(option_row, group))) <= set(rows):
            link = f"[{title}](#{title.lower().replace(' ', '-')})"
            rows = [*(row for row in rows if row not in shared), (link, "As above.")]
    if rows:
        yield table(["Option", "Meaning"], rows)
    for name in children:
        child = command.get_command(context, name)
        yield from command_sections(child, click.Context(child, context, name))


def option_row(option: click.Option) -> tuple[str, str]:
    value = "" if option.is_flag else f" {option.metavar or option.type.name.upper()}"
    names = ", ".join(f"`{name}`" for name in [*option.opts, *option.secondary_opts])
    default = f" Default: {option.default}." if option.show_default else ""
    return names + value, (option.help or "") + default + " Required." * option.required


def hook_sections() -> Iterator[str]:
    yield "### Shared checks"
    yield table(["Check", "Rule"], ((f"`{name}`", rule) for name, rule in SHARED_CHECKS.items()))
    yield "## Roles"
    yield table(
        ["Role", "Hook", "Base class", "Purpose"],
        (
            (f"[{one.role}](#{one.role})", f"`{hook}`", f"`{one.__name__}`", getattr(hookspecs, hook).__doc__)
            for hook, one in HOOKS.items()
        ),
    )
    for contract in HOOKS.values():
        yield f"### {contract.role}"
        yield from members(contract)
        for extension in contract.__subclasses__():
            if extension.__module__ == contracts.__name__:
                yield f"#### {extension.__name__}"
                yield from members(extension)
        rules = {check.name: check.method.__doc__ for check in TRIALS[contract.role].checks()}
        shared = [name for name, rule in rules.items() if SHARED_CHECKS.get(name) == rule]
        if rows := [(f"`{name}`", rule) for name, rule in rules.items() if name not in shared]:
            yield table(["Check", "Rule"], rows)
        yield f"[Shared checks](#shared-checks): {', '.join(f'`{name}`' for name in shared)}."


def members(contract: type) -> Iterator[str]:
    """A contract's docstring, and a table of its attributes and methods."""
    [definition] = ast.parse(inspect.getsource(contract)).body
    rows = []
    for node, following in pairwise([*definition.body, None]):
        if isinstance(node, ast.AnnAssign):
            note = following.value.value if isinstance(following, ast.Expr) else ""
            if choices := re.findall(r"'\w+'", ast.unparse(node.annotation)):
                note = f"`{'` or `'.join(choices)}`. {note}"
            rows.append((f"`{node.target.id} = {ast.unparse(node.value)}`", note))
        elif isinstance(node, ast.FunctionDef):
            arguments = ", ".join(argument.arg for argument in node.args.args[1:])
            returned = re.sub("['\"]", "", ast.unparse(node.returns)).replace(" | ", " or ")
            needed = "**Write this.** " * (node.name in TRIALS[contract.role].needs)
            needed += "A class method. " * bool(node.decorator_list)
            rows.append(
                (f"`{node.name}({arguments}) -> {returned}`", needed + (ast.get_docstring(node) or ""))
            )
    yield ast.get_docstring(definition)
    yield table(["Member", "Meaning"], rows)


def pages() -> dict[Path, str]:
    """What each page should hold."""
    commands = command_sections(main, click.Context(main, info_name="palace"))
    sections = {
        Path(__file__).with_name("command.md"): [*option_sections(), *commands],
        Path(__file__).with_name("hooks.md"): hook_sections(),
    }
    return {
        path: "\n\n".join([path.read_text("utf-8").partition(MARKER)[0] + MARKER.strip(), *parts]) + "\n"
        for path, parts in sections.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
