# shellcheck shell=sh
# The far end of the ssh backend. Arguments: a folder, the path of shellguard, then those of wrap.
folder=${1#\~/} program=${2#\~/}
shift 2
cd || exit 125
if [ -z "$program" ]; then
  program=$(command -v shellguard) || program=.local/bin/shellguard
fi
case $program in /*) ;; *) program=$HOME/$program ;; esac
if [ ! -x "$program" ]; then
  echo "shellguard: $(uname -n) has no shellguard, so nothing was run." >&2
  echo "Copy a checkout of shellguard there and run ./install.sh in it, or set terminal.ssh.shellguard to its path." >&2
  exit 125
fi
case $folder in "" | \~) ;; *) cd -- "$folder" || exit 125 ;; esac
SHELLGUARD_OVER_SSH=1 exec "$program" wrap "$@"
