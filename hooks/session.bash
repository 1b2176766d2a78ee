# shellcheck shell=bash disable=SC1091,SC2034,SC2154
# Fixes, once, what this shell's session is and where its server lives, and hooks its lines.
builtin . "$__sg_hooks/places.bash"
__sg_state=on __sg_caller=unattended __sg_session=()
if [[ ${SHELLGUARD_WRAP-} ]]; then
  [[ ${SHELLGUARD_STATUS-} != yolo ]] || __sg_state=yolo
  # The wrapped command may be a shell that goes on to start the agent, which needs its keys.
  [[ $PPID == "${SHELLGUARD_WRAP_PID-}" ]] || IFS=' ' builtin eval 'unset -v ${SHELLGUARD_WITHHELD-}'
else
  case ${SHELLGUARD_YOLO_MODE-} in 1 | [Tt][Rr][Uu][Ee] | [Yy][Ee][Ss] | [Oo][Nn]) __sg_state=yolo ;; esac
  if { : </dev/tty; } 2>/dev/null; then
    __sg_caller=attended
    [[ ! -t 0 || ${BASH_EXECUTION_STRING+set} ]] || __sg_caller=person
  fi
  export SHELLGUARD_SESSION=$$.$RANDOM$RANDOM SHELLGUARD_SERVER=$__sg_io
  __sg_session=("session=$SHELLGUARD_SESSION" "caller=$__sg_caller" "origin=$PWD"
    "roots=${SHELLGUARD_WRITE_SAFE_ROOT-}" "profile=${SHELLGUARD_PROFILE-}")
fi

if [[ ${BASH_EXECUTION_STRING+set} ]]; then
  __sg_session+=("state=$__sg_state")
  builtin . "$__sg_hooks/command.bash"
else
  # All of it is loaded now, since an update or an uninstall may take the files away.
  builtin . "$__sg_hooks/transport.bash"
  builtin . "$__sg_hooks/dialogue.bash"
  builtin . "$__sg_hooks/history.bash"
  builtin . "$__sg_hooks/interactive.bash"
fi
