"""Options that several commands share."""

from typing import Annotated

from typer import Option

Scheduler = Annotated[str | None, Option(help="A Dask scheduler's address, over whose workers the work is spread.")]
Device = Annotated[str, Option(help="cpu or cuda.")]
Threads = Annotated[int | None, Option(help="By default, one for each core.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress bar.")]
