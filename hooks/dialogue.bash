# shellcheck shell=bash disable=SC2015,SC2154
# The rest of transport.bash: questions from the server, a slow server, and a missing one.

# Reads replies until the last. The request file is on stdout, the bell on 8 and the replies on 7.
__sg_listen() {
  local __sg_part __sg_silence=0 __sg_status=1
  while :; do
    if [[ $__sg_reply != *$'\n' ]]; then
      # Old versions give the same status for a time-out and for the end of the file.
      ((__sg_status > 128 || SECONDS != __sg_since)) || { __sg_verb=down && return; }
      ((++__sg_silence < 8)) || { __sg_verb=fail __sg_text='its server does not answer' && return; }
      __sg_resume
      builtin printf %b "\\x$__sg_slot" >&8
    else
      [[ $__sg_reply == "$__sg_nonce "* ]] || { __sg_verb=down && return; }
      __sg_reply=${__sg_reply#* } __sg_silence=0
      __sg_verb=${__sg_reply%% *} __sg_reply=${__sg_reply#* } __sg_text=
      [[ $__sg_reply == $'\n' ]] || builtin printf -v __sg_text %b "${__sg_reply%$'\n'}"
      __sg_reply=
      case $__sg_verb in
        wait) ;;
        note) builtin printf '%s\n' "$__sg_text" >/dev/tty ;;
        need) __sg_tell "$__sg_text" && builtin printf %b "\\x$__sg_slot" >&8 || { __sg_verb=down && return; } ;;
        ask)
          "$__sg_python" -EP -m shellguard prompt "$__sg_text" </dev/tty >/dev/tty 2>&1 7<&- 8<&- ||
            { __sg_verb=refuse __sg_text='shellguard: not run: the prompt was not answered' && return; }
          ;;
        *) return 0 ;;
      esac
    fi
    __sg_since=$SECONDS __sg_status=0 __sg_part=
    IFS='' builtin read -r -t 1 -u 7 __sg_part && __sg_part+=$'\n' || __sg_status=$?
    __sg_reply+=$__sg_part
  done
}

# Adds variables ($name), functions and aliases to the request.
__sg_tell() {
  local __sg_name __sg_names __sg_rest="$1 "
  __sg_names=()
  builtin printf 'asked=%s\0' "$1"
  while [[ $__sg_rest ]]; do
    __sg_name=${__sg_rest%% *} __sg_rest=${__sg_rest#* }
    case $__sg_name in
      \$*) __sg_names+=("${__sg_name#?}") ;;
      \*) __sg_defined ;;
      *)
        builtin printf 'function=%s=' "$__sg_name"
        builtin declare -f -- "$__sg_name"
        builtin printf '\0'
        if [[ ${BASHOPTS-} == *expand_aliases* && $__sg_name != @ && ${BASH_ALIASES[$__sg_name]+set} ]]; then
          builtin printf 'alias=%s=%s\0' "$__sg_name" "${BASH_ALIASES[$__sg_name]}"
        fi
        ;;
    esac
  done
  builtin printf declared=
  [[ ${__sg_names[0]-} ]] && builtin declare -p -- "${__sg_names[@]}"
  builtin printf '\0end=\0'
}

# A resident process that was stopped goes on. The supervisor of `wrap` is not ours to wake.
__sg_resume() {
  local __sg_pid
  [[ ${__sg_folder-} ]] && IFS='' builtin read -r __sg_pid <"$__sg_folder/pid" && builtin kill -CONT "$__sg_pid"
}

# Returns once a resident process is listening, or says why none is.
__sg_start() {
  [[ ${__sg_folder-} && -x $__sg_python ]] || return
  # shellcheck disable=SC2086
  command env "${__sg_places[@]}" "$__sg_python" -EP -X utf8 -m shellguard.server.resident "$__sg_folder" </dev/null >&2
}

__sg_retry() {
  local __sg_starts=0 __sg_until=$((SECONDS + 30)) __sg_nothing
  while ((__sg_starts < 5 && SECONDS < __sg_until)); do
    if [[ $__sg_verb == full && -w $__sg_io/ ]]; then
      # Any other byte makes the server free the slots of shells that died.
      { builtin printf '\1' 1<>"$__sg_io/bell" && builtin read -r -t 1 __sg_nothing <>"$__sg_io/quiet"; } 2>/dev/null
    elif ((++__sg_starts)) && [[ ${__sg_folder-} ]]; then
      __sg_start || break
    fi
    __sg_send "$@" && return
  done
  __sg_verb=fail __sg_text='its server cannot be reached'
}
