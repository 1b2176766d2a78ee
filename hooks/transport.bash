# shellcheck shell=bash disable=SC2094,SC2154
# Talks to the server in $__sg_io; see shellguard/server/protocol.py. Builtins only, no fork, bash 3.2 or newer.
# Every `bash -c` parses this file, so all but the usual exchange is in dialogue.bash.

# __sg_call KIND [KEY=VALUE...] sets __sg_verb and __sg_text. The verb `fail` means that there was no answer.
__sg_call() {
  __sg_send "$@" || __sg_dialogue retry "$@"
}

__sg_send() {
  local __sg_try __sg_slot __sg_was=${-//[!CT]/} __sg_nonce=$$.$((++__sg_count))
  __sg_verb=down __sg_text=
  [[ -p $__sg_io/bell && -O $__sg_io/bell ]] || return
  # -C makes the claim exclusive. +T keeps the output of a DEBUG trap out of the request.
  set -C +T
  __sg_verb=full
  for ((__sg_try = 0; __sg_try < 90; __sg_try++)); do
    __sg_slot=$((($$ + __sg_try) % 90 + 10))
    # With 9 open, opening 7 cannot block. With 9 closed again, 7 gives end-of-file if the server dies.
    __sg_talk "$@" 2>/dev/null >"$__sg_io/q$__sg_slot" \
      8<>"$__sg_io/bell" 9<>"$__sg_io/r$__sg_slot" 7<"$__sg_io/r$__sg_slot"
    [[ $__sg_verb == full ]] || break
  done
  set +C ${__sg_was:+"-$__sg_was"}
  [[ $__sg_verb == allow || $__sg_verb == join || $__sg_verb == refuse || $__sg_verb == "done" || $__sg_verb == fail ]]
}

__sg_talk() {
  local __sg_reply='' __sg_since=$SECONDS
  __sg_verb=down
  exec 9>&-
  [[ $__sg_was == *C* ]] || set +C
  builtin printf '%s\0' version=1 "nonce=$__sg_nonce" "pid=$$" "run=${__sg_run-}" "kind=$1" "${@:2}" || return
  [[ -z ${__sg_describe-} ]] || $__sg_describe
  builtin printf 'end=\0' && builtin printf %b "\\x$__sg_slot" >&8 || return
  if IFS='' builtin read -r -t 1 -u 7 __sg_reply; then
    [[ $__sg_reply == "$__sg_nonce allow " ]] && __sg_verb=allow && return
    [[ $__sg_reply == "$__sg_nonce done " ]] && __sg_verb="done" && return
    __sg_reply+=$'\n'
  fi
  __sg_dialogue listen
}

__sg_dialogue() {
  # shellcheck source=hooks/dialogue.bash
  builtin declare -F __sg_listen >/dev/null || builtin . "$__sg_hooks/dialogue.bash" || return
  "__sg_$1" "${@:2}"
}

# What every line is read with. The server asks for the rest by name.
__sg_shell() {
  builtin printf 'options=%s\0variable=IFS=%s\0' "${BASHOPTS-}:$SHELLOPTS" "${IFS-$' \t\n'}"
  if [[ ${PWD-} == /* && $PWD -ef . ]]; then builtin printf 'cwd=%s\n\0declared=' "$PWD"; else
    builtin printf cwd=
    builtin pwd -P || builtin echo "/${PWD-}"
    builtin printf '\0declared='
  fi
  builtin declare -px
  builtin declare -p CDPATH GLOBIGNORE
  builtin printf '\0'
}

# Shells with few functions list them at once, which saves being asked.
__sg_defined() {
  builtin printf defined=
  builtin declare -F
  builtin alias -p
  builtin printf '\0'
}
