"""`gpuca genome`"""

import json

import click

from gpuca import Genome, culture
from gpuca.cli.launch import refuse_a_team
from gpuca.cli.options import device_option, json_option


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="GENOME...")
@click.option("--host", default="0080aaa", metavar="GENOME", help="[default: 0080aaa]")
@click.option("--code", is_flag=True, help="List each one's instructions.")
@click.option("--compare", is_flag=True, help="Show how each differs from the host.")
@device_option
@json_option
def genome(
    sources: tuple[str, ...],
    host: str,
    code: bool,
    compare: bool,
    device: str | None,
    as_json: bool,
) -> None:
    """Culture Tierra genomes, .tie files or built-in names, alone and beside a host.

    \b
    gpuca genome 0045aaa --compare
    gpuca genome results/genebank/soup-0/*.tie
    """
    refuse_a_team("genome")
    guests, ancestor, results = [Genome.load(each) for each in sources], Genome.load(host), []
    for guest, (kind, *trials) in zip(
        guests, culture(guests, ancestor, device=device), strict=True
    ):
        places = dict(zip(("alone", "before_host", "after_host"), trials, strict=True))
        listings = {"listing": guest.disassemble()} if code else {}
        listings |= {"changes": guest.compare(ancestor)} if compare else {}
        facts = {"name": guest.name, "id": guest.id, "kind": kind, **listings}
        results.append(facts | {place: trial.as_json() for place, trial in places.items()})
        if not as_json:
            line = f"{guest.name}: {kind}"
            for first, bits in [(each.first, each.bits) for each in trials if each.first][:1]:
                line += f"; first daughter in {first.instructions} instructions; {bits}"
            click.echo("\n".join([line, *filter(None, listings.values())]))
    if as_json:
        click.echo(json.dumps({"genomes": results}))
