# Fixes, once, what this shell's session is, and hooks its lines.
typeset -g __sg_run=$$.$RANDOM __sg_parent=$SHELLGUARD_RUN __sg_state=on __sg_caller=unattended __sg_io __sg_folder
typeset -gi __sg_count
typeset -ga __sg_session __sg_places

if [[ -n $SHELLGUARD_WRAP ]]; then
  __sg_io=$SHELLGUARD_WRAP __sg_state=${SHELLGUARD_STATUS:-on}
  [[ $__sg_state == yolo ]] || __sg_state=on
  # The wrapped command may be a shell that goes on to start the agent, which needs its keys.
  [[ $PPID == "$SHELLGUARD_WRAP_PID" || -z $SHELLGUARD_WITHHELD ]] || unset ${(s: :)SHELLGUARD_WITHHELD}
else
  local __sg_home=${SHELLGUARD_HOME/#\~/$HOME} __sg_config=${(M)XDG_CONFIG_HOME:#/*} __sg_base=${(M)XDG_STATE_HOME:#/*}
  [[ -z $__sg_home || $__sg_home == /* ]] || __sg_home=$PWD/$__sg_home
  [[ -z $__sg_home && $__sg_config != $HOME/.config ]] || __sg_config=
  __sg_places=("HOME=$HOME" "SHELLGUARD_HOME=$__sg_home" "XDG_CONFIG_HOME=$__sg_config" "XDG_STATE_HOME=$__sg_base")
  __sg_config=${__sg_config//\//-}
  ((${#__sg_config} < 100)) || __sg_config=${__sg_config[-100,-1]}
  __sg_folder=${__sg_home:-${__sg_base:-$HOME/.local/state}/shellguard}/run/$HOST-$UID-$__sg_key$__sg_config
  __sg_io=$__sg_folder/io
  [[ ${(L)SHELLGUARD_YOLO_MODE} != (1|true|yes|on) ]] || __sg_state=yolo
  if { : </dev/tty } 2>/dev/null; then
    __sg_caller=attended
    [[ -o interactive && -t 0 ]] && ((!${+ZSH_EXECUTION_STRING})) && __sg_caller=person
  fi
  export SHELLGUARD_SESSION=$__sg_run.$RANDOM SHELLGUARD_SERVER=$__sg_io
  __sg_session=("session=$SHELLGUARD_SESSION" "caller=$__sg_caller" "origin=$PWD"
    "roots=$SHELLGUARD_WRITE_SAFE_ROOT" "profile=$SHELLGUARD_PROFILE")
fi

if ((${+ZSH_EXECUTION_STRING})); then
  __sg_session+=("state=$__sg_state")
elif [[ -o interactive ]]; then
  source $__sg_hooks/interactive.zsh
else
  source $__sg_hooks/stdin.zsh
fi
