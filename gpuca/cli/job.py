"""A command that describes a job, runs it, and prints its result."""

from typing import Any

import click

from gpuca.cli.launch import team_of
from gpuca.cli.options import DURATION, PATH, device_option, json_option
from gpuca.cli.terminal import Show, Terminal
from gpuca.errors import OptionError
from gpuca.jobs import Job


class JobCommand(click.Command):
    """Its callback turns its own options into a job, and is told whether JSON is wanted."""

    def __init__(self, *arguments: Any, show: Show, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.show = show
        every = click.option(
            "--checkpoint-every", type=DURATION, metavar="TIME", help="[default: 10m]"
        )
        checkpoint = click.option(
            "--checkpoint",
            type=PATH,
            metavar="FILE",
            help="Save the job now and then, and on Ctrl-C or SIGTERM, for `gpuca resume FILE`.",
        )
        for add_to in device_option, json_option, checkpoint, every:
            add_to(self)

    def job_of(self, context: click.Context) -> Job[Any]:
        assert self.callback is not None
        apart = "device", "checkpoint", "checkpoint_every"
        job: Job[Any] = self.callback(**{n: v for n, v in context.params.items() if n not in apart})
        return job

    def invoke(self, ctx: click.Context) -> None:
        given, team = ctx.params, team_of(ctx)
        terminal = Terminal(team, self.show, given["as_json"])
        try:
            result = ctx.invoke(self.job_of, ctx).run(
                given["checkpoint"],
                checkpoint_every=given["checkpoint_every"],
                device=given["device"],
                comm=team.comm,
                progress=terminal,
            )
        except OptionError as error:
            raise click.UsageError(str(error), ctx) from error
        terminal.show(result)
