"""``python -m albench``."""

from albench.cli import main

main(prog_name="albench")
