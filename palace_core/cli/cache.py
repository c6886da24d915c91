"""`palace cache`"""

import click


@click.group("cache")
def command() -> None:
    """Show or clear the cache of costly diagrams. PALACE_CACHE_GB sets its limit, and 0 turns it off."""


@command.command()
def show() -> None:
    """Say where the cache is and how full."""
    from palace_core.engine import cache

    used = sum(size for _, size, _ in cache.entries())
    click.echo(f"{cache.folder()}: {used / 2**30:.2f} of {cache.limit_bytes() / 2**30:g} GB")


@command.command()
def clear() -> None:
    """Delete the cached diagrams. Downloaded data sets stay."""
    from palace_core.engine import cache

    cache.clear()
    click.echo(f"Cleared {cache.folder()}")
