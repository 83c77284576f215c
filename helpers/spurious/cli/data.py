"""``spurious data list`` and ``spurious data fetch``."""

from typing import Annotated

import typer

from spurious.cli.options import AsJson, print_json

app = typer.Typer(no_args_is_help=True, help="See which data is here, and download more.")


@app.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """Say what is present, what is missing, and how to get it."""
    from spurious.data.catalog import inventory
    from spurious.data.sources.folders import user_folder
    from spurious.files import cache_folder

    sources = inventory()
    if as_json:
        print_json({"sources": sources})
        return
    print(f"SPURIOUS_DATA: {user_folder() or 'not set'}\nCache: {cache_folder()}")
    for source in sources:
        print(f"\n{source['name']}: {source['state']} (for {', '.join(source['datasets'])})")
        print(f"  {source['detail']}")


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="A source, or a data set built from it.")],
) -> None:
    """Download a source into the cache, and verify its checksums."""
    from spurious.data.catalog import sources_for

    for source in sources_for(name):
        if source.status()[0] != "present":
            source.fetch()
        print(f"{source.name} is in {source.locate()}")
