"""Build output: what a build or an install makes again."""

import os

from shellguard.disk import repos
from shellguard.disk.project import work_tree

# Only tools use these names, so they count outside a repository too.
_TOOL_FOLDERS = frozenset(
    "__pycache__ node_modules .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .ipynb_checkpoints "
    ".next .nuxt .svelte-kit .parcel-cache .turbo .vite .angular .sass-cache .nyc_output .gradle .dart_tool "
    ".stack-work .zig-cache autom4te.cache CMakeFiles .deps .libs bower_components".split()
)
_TOOL_ENDINGS = (".pyc", ".pyo", ".egg-info", ".dist-info", ".tsbuildinfo", ".DS_Store")
# People use these names too, so git must also ignore them.
_FOLDERS = frozenset(
    "build _build builddir dist out target bin obj .build site _site public coverage htmlcov .cache .venv venv "
    ".output .docusaurus .expo .terraform .serverless Pods DerivedData dist-newstyle zig-out elm-stuff deps "
    "cmake-build-debug cmake-build-release storybook-static playwright-report test-results logs".split()
)
_ENDINGS = tuple(
    ".o .obj .a .lo .la .so .dylib .dll .exe .class .jar .war .whl .egg .rlib .wasm .beam .hi .elc .d .gch .gcda "
    ".gcno .map .min.js .min.css .log .tmp .swp .pid .aux .toc .out .prof .test .coverage .eslintcache".split()
)


def is_tool_output(path: str) -> bool:
    """Whether the names in the path alone say so."""
    return any(name in _TOOL_FOLDERS or name.endswith(_TOOL_ENDINGS) for name in path.split("/"))


def is_output(path: str, is_dir: bool) -> bool:
    """Whether this very entry is build output, and with it everything below. Its parents are not looked at."""
    name = path.rpartition("/")[2]
    if name.endswith(_TOOL_ENDINGS):
        return True
    if not is_dir:
        return name.endswith(_ENDINGS) and _is_ignored(path)
    if os.access(path + "/CACHEDIR.TAG", os.F_OK) or os.access(path + "/pyvenv.cfg", os.F_OK):
        # `python -m venv .` marks a project's own root.
        return not os.access(path + "/.git", os.F_OK)
    return name in _TOOL_FOLDERS or (name in _FOLDERS and _is_ignored(path + "/"))


def output_root(path: str, is_dir: bool) -> str | None:
    """The entry at or above `path` that is build output. The search ends at the nearest repository."""
    while len(path) > 1 and not (is_dir and os.access(path + "/.git", os.F_OK)):
        if is_output(path, is_dir):
            return path
        path, is_dir = path.rpartition("/")[0], True
    return None


def _is_ignored(path: str) -> bool:
    tree = work_tree(path.rstrip("/").rpartition("/")[0])
    return tree is not None and repos.is_ignored(tree, path[len(tree) + 1 :])
