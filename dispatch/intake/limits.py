"""How large a batch may be. Each limit is checked before the work that it bounds."""

from router.errors import TooLarge

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_TASKS = 200_000
MAX_TASK_CHARACTERS = 20_000_000  # a prompt with its history, or one cell
MAX_ATTACHMENT_BYTES = 10 * MEGABYTE  # the files of one task together
MAX_ATTACHMENTS = 100
MAX_DEPTH = 64
MAX_COLUMNS = 1_000
MAX_CELLS = 10_000_000  # of a table, empty ones too; also the values in a JSON file
# A template or a system prompt is written once and sent with every task.
MAX_EXPANDED_CHARACTERS = 2_000_000_000
MAX_OUTPUTS = 100

MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_WORKBOOK_PARTS = 50_000
WORKBOOK_MEMORY = 1536 * MEGABYTE
WORKBOOK_SECONDS = 120


def megabytes(size: int) -> str:
    return f"{-(-size // MEGABYTE):,} MB"


def limit_file(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(
            f"The file is {megabytes(size)}; a batch may be {megabytes(MAX_FILE_BYTES)}. Split it.",
            field="file",
        )


def limit_tasks(count: int) -> None:
    if count > MAX_TASKS:
        raise TooLarge(f"A batch may hold {MAX_TASKS:,} tasks, and this has more. Split it.", field="tasks")


def limit_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise TooLarge(
            f"A batch may have {MAX_COLUMNS:,} columns, and this has more. Remove some.",
            field="tasks",
        )


def limit_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise TooLarge(
            f"A batch may hold {MAX_CELLS:,} cells or values, and this has more. "
            "Split it, or remove the columns that it does not need.",
            field="file",
        )
