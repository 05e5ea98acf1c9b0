"""Messages about the work in hand. They go to stderr, so that stdout holds results alone."""

from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
