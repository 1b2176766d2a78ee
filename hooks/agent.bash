# shellcheck shell=bash disable=SC1091,SC2034,SC2154,SC2317,SC2329
# A connected agent's hook, for bash 3.2 or newer: AGENT PHASE PYTHON KEY [NAME=VALUE...], with the event on stdin.
# The server reads the event and words the answer; see shellguard/server/native.py.
__sg_hooks=${0%/*} __sg_python=$3 __sg_key=$4 __sg_count=0 __sg_describe=__sg_environment __sg_verb='' __sg_text=''
__sg_environment() {
  printf 'cwd=%s\0ppid=%s\0declared=' "$PWD" "$PPID"
  declare -px
  printf '\0'
}
(($# < 5)) || export "${@:5}"
# Without -N, `read` takes a pipe byte by byte. /dev/stdin cannot be opened if it is a socket.
LC_ALL=C
if ((BASH_VERSINFO[0] < 5)); then __sg_event=$(PATH=/usr/bin:/bin:$PATH cat); else read -r -N 40000000 __sg_event; fi
. "$__sg_hooks/places.bash" && . "$__sg_hooks/transport.bash" || return

if [[ $2 != before ]]; then
  # No server, no checkpoint to seal. A failure here must not keep the agent from stopping.
  __sg_send agent "agent=$1" "phase=$2" "event=$__sg_event"
  if [[ $__sg_verb == "done" ]]; then printf '%s\n' "$__sg_text"; else echo '{}'; fi
  exit 0
fi

__sg_fail() {
  local why="shellguard: not run, because it could not be checked: ${1#shellguard: not run: }"
  why=${why//[\\\"[:cntrl:]]/ }
  printf '{"decision":"block","reason":"%s"}\n' "$why"
  printf '%s\n' "$why" >&2
  exit 2
}
trap '__sg_fail "the hook was interrupted"' HUP INT TERM
__sg_call agent "agent=$1" "phase=$2" "event=$__sg_event"
[[ $__sg_verb != allow ]] || { echo '{}' && exit 0; }
[[ $__sg_verb == "done" && $__sg_text == \{*\} ]] || __sg_fail "${__sg_text:-the hook is broken}"
printf '%s\n' "$__sg_text"
exit 0
