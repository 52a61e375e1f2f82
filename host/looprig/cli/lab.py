"""The command that runs several rigs from one page."""

from pathlib import Path
from typing import Annotated

import typer

from looprig.cli.experiments import Certificate, Key, Listen, PublicUrl, WebPort
from looprig.cli.output import telling_operator

app = typer.Typer()


@app.command()
def lab(
    file: Annotated[Path, typer.Argument(metavar="LAB.toml", help="The lab file.")],
    headless: Annotated[bool, typer.Option("--headless", help="Open no browser.")] = False,
    listen: Listen = None,
    web_port: WebPort = None,
    certificate: Certificate = None,
    key: Key = None,
    public_url: PublicUrl = None,
) -> None:
    """Start, watch and stop several rigs from one page. Ctrl-C stops them all."""
    from looprig.lab.file import Lab
    from looprig.lab.supervisor import supervise
    from looprig.live.web.site import Hosting

    with telling_operator(as_json=False):
        supervise(Lab.read(file), Hosting(web_port, listen, certificate, key, public_url), headless)
