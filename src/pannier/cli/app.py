"""The group of commands, and the exit status of each way that one can end."""

import io
import sys

import click

import pannier
from pannier.cli import BAD_INPUT, OVER_LIMIT, doctor, generating, looking, mining, using
from pannier.cli.wording import say
from pannier.model.errors import LimitExceeded, PannierError

_SECTIONS = {
    "Look at data": [looking.info, looking.distribution, looking.report],
    "Find patterns": mining.COMMANDS,
    "Use a saved result": [using.evaluate, using.supporting, using.recommend],
    "Make data": [generating.generate],
    "Check this installation": [doctor.doctor],
}


class _Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:<12}", each.get_short_help_str(70)) for each in commands])


@click.group(
    cls=_Group,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    invoke_without_command=True,
    subcommand_metavar="COMMAND FILE [OPTIONS]",
    options_metavar="",
    epilog="\b\nExample, on generated data:\n"
    "  pannier generate shop -o shop.csv\n"
    "  pannier discover shop.csv\n\n"
    "`pannier COMMAND --help` has the options of each command.",
)
@click.version_option(pannier.__version__, message="pannier %(version)s")
@click.pass_context
def commands(context: click.Context) -> None:
    """Find what goes together, what goes with one of several things, and what stays apart, in transactions
    whose items are certain or only probable."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def run(arguments: list[str]) -> int:
    """Run one command, and say why if it fails."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an item that the terminal cannot spell is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Not Click's own `main`, which gives Ctrl-C and a closed pipe the status 1.
        with commands.make_context("pannier", arguments) as context:
            commands.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.UsageError as error:
        hint = f"\nSee `{error.ctx.command_path} --help`." if error.ctx else ""
        if "extra argument" in error.message:
            hint = f"\nTo read several files as one, put a glob in quotes, as in 'parts/*.csv'.{hint}"
        return _fail(error.format_message() + hint, BAD_INPUT)
    except PannierError as error:
        return _fail(str(error), OVER_LIMIT if isinstance(error, LimitExceeded) else BAD_INPUT)
    except MemoryError:
        return _fail("Out of memory. Raise the threshold, or use a part of the data.", OVER_LIMIT)
    return 0


def _fail(message: str, status: int) -> int:
    say(*f"pannier: {message}".split("\n"))
    return status
