"""One module for each family of programs. Importing this package registers every reader."""

import importlib
import os

for _name in sorted(os.listdir(__path__[0])):
    if not _name.startswith(("_", ".")):
        importlib.import_module(f"{__name__}.{_name.removesuffix('.py')}")
