"""``python -m spurious`` is the ``spurious`` command."""

from spurious.cli import main

if __name__ == "__main__":
    main()
