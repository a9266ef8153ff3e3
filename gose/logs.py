"""The service's log: one line for each event on standard error, with no sequences."""

import logging
import re
import sys

import structlog

# Nothing logs a sequence on purpose, but the text of an exception can quote one.
_RESIDUES = re.compile(r"[A-Z]{15,}")


def without_sequences(text: str) -> str:
    """
    >>> without_sequences("KeyError: 'MKTAYIAKQRQISFVKSHFSRQ'")
    "KeyError: '[sequence]'"
    """
    return _RESIDUES.sub("[sequence]", text)


class _Formatter(structlog.stdlib.ProcessorFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_sequences(super().format(record))


def start_logging(style: str) -> None:
    """`auto` is text on a terminal, and JSON anywhere else."""
    as_text = style == "text" or (style == "auto" and sys.stderr.isatty())
    # The default for text would print each frame's variables.
    text = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Formatter(
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                structlog.processors.format_exc_info,
                _Formatter.remove_processors_meta,
                text if as_text else structlog.processors.JSONRenderer(),
            ]
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("gose").setLevel(logging.INFO)
    logging.captureWarnings(True)
    structlog.configure(
        processors=[_Formatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("gose"),
        cache_logger_on_first_use=True,
    )
