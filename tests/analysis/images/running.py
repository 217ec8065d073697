from click.testing import CliRunner

from analysis.images.cli import main


def run(*arguments, status=0, answer=None):
    result = CliRunner().invoke(main, arguments, input=answer, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output
