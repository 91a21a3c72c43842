"""What all commands have in common: help in sections with an example, and errors that name flags."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from pannier.cli.wording import say
from pannier.model.errors import PannierError, PannierWarning
from pannier.model.mentions import for_command

Sections = Mapping[str, Sequence[click.Option]]


class Command(click.Command):
    """`examples` are whole command lines, to be run in order beside the generated shop.csv."""

    def __init__(
        self,
        function: Callable[..., None],
        arguments: Sequence[click.Argument],
        sections: Sections,
        examples: Sequence[str],
    ) -> None:
        options = [option for section in sections.values() for option in section]
        super().__init__(
            function.__name__, callback=function, params=[*arguments, *options], help=function.__doc__
        )
        self.sections, self.examples = sections, examples

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        options, *arguments = super().collect_usage_pieces(ctx)
        return [*arguments, options]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write("".join(f"  {line}\n" for line in self.examples))
        for title, options in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([record for each in options if (record := each.get_help_record(ctx))])

    def invoke(self, ctx: click.Context) -> Any:
        flags = [flag for each in self.params for flag in each.opts + each.secondary_opts]

        def show(message: Warning | str, *_: object, **__: object) -> None:
            say(f"warning: {for_command(getattr(message, 'wording', str(message)), flags)}")

        try:
            with warnings.catch_warnings(action="always", category=PannierWarning):
                warnings.showwarning = show
                return super().invoke(ctx)
        except PannierError as error:
            error.args = (for_command(error.wording, flags),)
            raise


def command(
    arguments: Sequence[click.Argument], sections: Sections, *examples: str
) -> Callable[[Callable[..., None]], Command]:
    """Make a function the command of its name. Its docstring is the help."""
    return lambda function: Command(function, arguments, sections, examples)
