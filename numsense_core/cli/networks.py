"""The command that lists a network's layers."""

from typing import Annotated

import typer

from numsense_core.cli.common import Csv, allow_factories, note, show


def layers(
    network: Annotated[str, typer.Argument(help="As after --network in `numsense study`.")],
    csv: Csv = False,
) -> None:
    """List every layer of a network, with its module's path, its shape and its kind."""
    from numsense_core.networks import listing

    allow_factories([network])
    table = listing.layers(network)
    show(
        table if csv else table.assign(default=table["default"].map({True: "yes", False: ""})),
        csv=csv,
    )
    if not csv:
        note(
            "A shape is rows × columns × channels. Give any of these to --layers. Add /mean for "
            "each channel's mean over positions, or /class for a class token."
        )
