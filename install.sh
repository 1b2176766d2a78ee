#!/bin/sh
# Installs shellguard for this user, with no root, and hooks bash and zsh. Run it again to install a newer checkout.
set -eu

usage() {
  cat <<'END'
usage: ./install.sh [--with-serve] [SOURCE]

  SOURCE        a checkout, a wheel or a git+ URL (default: the checkout that holds this script)
  --with-serve  also install what `shellguard serve` needs
  PYTHON=path   in the environment, chooses the Python (3.11 or newer)
END
}

fail() {
  printf 'install.sh: %s\n' "$*" >&2
  exit 1
}

find_python() {
  if [ -n "${PYTHON-}" ]; then set -- "$PYTHON"; else set -- python3 python3.15 python3.14 python3.13 python3.12 python3.11 python; fi
  for name; do
    # The interpreter behind a virtual environment or a version manager's shim, since those come and go.
    "$name" -I -c 'import sys, venv; assert sys.version_info >= (3, 11); print(sys._base_executable)' 2>/dev/null && return
  done
  return 1
}

extra='' source=''
for word; do
  case $word in
    --with-serve) extra='[serve]' ;;
    -h | --help) usage && exit ;;
    -*) usage >&2 && exit 64 ;;
    *) source=$word ;;
  esac
done
source=${source:-$(dirname -- "$0")}
case $source in
  git+*) ;;
  *.whl) [ -f "$source" ] || fail "$source does not exist" ;;
  *) [ -f "$source/shellguard/__init__.py" ] || fail "$source is not a shellguard checkout, a wheel or a git+ URL" ;;
esac
[ -d "${HOME-}" ] || fail 'HOME is not a folder'
case ${XDG_DATA_HOME-} in
  /*) root=$XDG_DATA_HOME/shellguard ;;
  *) root=$HOME/.local/share/shellguard ;;
esac
command=$HOME/.local/bin/shellguard
[ -L "$command" ] || [ ! -e "$command" ] || fail "$command exists and is not ours; move it away first"

unset PYTHONPATH PYTHONHOME PYTHONDONTWRITEBYTECODE PIP_USER PIP_TARGET PIP_PREFIX
python=$(find_python) ||
  fail "no Python 3.11 or newer was found${PYTHON:+ at $PYTHON}. Install one, or name it: PYTHON=/path/to/python3 $0"
url=$source
case $source in
  git+file:///*) url=git+file://localhost${source#git+file://} ;; # some versions of pip want a host
  git+*) ;;
  *)
    source=$("$python" -I -c 'import os, sys; print(os.path.abspath(sys.argv[1]))' "$source")
    url=$("$python" -I -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$source")
    ;;
esac
for flask in "$root"/current/lib/python*/site-packages/flask; do
  [ ! -d "$flask" ] || extra='[serve]'
done

# It is built beside the version in use, which stays in use unless every step works.
mkdir -p "$root" "$HOME/.local/bin"
name=venv-$(date +%Y%m%d-%H%M%S)-$$
trap 'rm -rf "${root:?}/$name"' EXIT
trap 'exit 130' INT TERM HUP
echo "Installing shellguard with $python ..."
"$python" -I -m venv "$root/$name" ||
  fail "$python cannot make a virtual environment (on Debian and Ubuntu: apt install python3-venv)"
"$root/$name/bin/python" -m pip install --quiet --disable-pip-version-check --no-user --compile "shellguard$extra @ $url" ||
  fail 'pip could not install it; nothing was changed'
version=$("$root/$name/bin/shellguard" --version) || fail 'the new copy does not start; nothing was changed'

previous=$(readlink "$root/current" || :)
ln -s "$name" "$root/.current-$$"
trap - EXIT
# `mv` would put the new link inside the old one's folder.
"$python" -I -c 'import os, sys; os.replace(*sys.argv[1:])' "$root/.current-$$" "$root/current"
printf '%s\n' "$source" >"$root/source"
ln -sf "$root/current/bin/shellguard" "$command"
# The one before stays, since a running `wrap` may still load code from it.
for old in "$root"/venv-*; do
  case ${old##*/} in "$name" | "${previous##*/}") ;; *) rm -rf "$old" ;; esac
done

echo "Installed $version as $command"
"$root/current/bin/python" -I -m shellguard.upkeep.rc
echo 'Open a new shell, and it is guarded. To guard an agent: shellguard wrap -- AGENT'
