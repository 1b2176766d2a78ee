# shellcheck shell=bash disable=SC2034,SC2154
# History is the only place where bash shows a line before it runs. So every line is let in, and one that the user
# keeps out is taken out again before it runs. HISTCONTROL and HISTIGNORE keep their values all the while.
__sg_lent='' __sg_filters='' __sg_mark='' __sg_drop=0

__sg_has_filters() {
  [[ ${HISTCONTROL-} == *ignore[sb]* || ${HISTIGNORE-} ]]
}

# __sg_pretend NAME VALUE makes bash act on VALUE while NAME keeps its own: it misses an assignment through a reference.
__sg_pretend() {
  local -n __sg_variable=$1
  local __sg_value=$__sg_variable
  [[ ${__sg_variable@a} == *r* ]] && return
  builtin printf -v "$1" %s "$2"
  builtin printf -v __sg_variable %s "$__sg_value"
}

# Before each prompt.
__sg_open_history() {
  local __sg_control=''
  builtin shopt -s cmdhist
  if __sg_has_filters; then
    [[ ${HISTCONTROL-} == *ignore[db]* || :${HISTIGNORE-}: == *:\&:* ]] && __sg_control=ignoredups
    [[ ${HISTCONTROL-} == *erasedups* ]] && __sg_control+=:erasedups
    [[ ${HISTCONTROL+set} ]] && __sg_pretend HISTCONTROL "$__sg_control"
    [[ ${HISTIGNORE-} ]] && __sg_pretend HISTIGNORE ''
  fi
  __sg_filters=${HISTCONTROL-}:${HISTIGNORE-}
  if [[ ${HISTSIZE-} == 0 && ${HISTSIZE@a} != *r* ]]; then
    HISTSIZE=1 __sg_lent+=size
  fi
  if [[ ! -o history ]]; then
    # Nothing is loaded from the file now, or saved to it if the shell ends at this prompt.
    [[ ${HISTFILE-} && ${HISTFILE@a} != *r* ]] && __sg_file=$HISTFILE HISTFILE=/dev/null __sg_lent+=,file
    [[ -o histexpand ]] && __sg_lent+=,bang
    builtin set -o history +H
    __sg_lent+=,history
  fi
  __sg_mark=''
  if [[ $__sg_lent ]] || __sg_has_filters; then __sg_count_entries && __sg_mark=$__sg_number; fi
}

# Before the line runs, or else before the next prompt.
__sg_close_history() {
  ((__sg_drop)) && builtin history -d "$__sg_drop"
  [[ $__sg_lent == *size* ]] && HISTSIZE=0
  [[ $__sg_lent == *file* ]] && HISTFILE=$__sg_file
  [[ $__sg_lent == *bang* ]] && builtin set -H
  [[ $__sg_lent == *history* ]] && builtin set +o history
  __sg_drop=0 __sg_lent=''
}

# For `shellguard off`.
__sg_release_history() {
  [[ ${HISTCONTROL-} ]] && __sg_pretend HISTCONTROL "$HISTCONTROL"
  [[ ${HISTIGNORE-} ]] && __sg_pretend HISTIGNORE "$HISTIGNORE"
  __sg_mark=''
}

# A comment, a syntax error and an abandoned line reach history with no check, which would have marked them.
__sg_mark_stray() {
  local __sg_entry
  [[ $__sg_mark ]] && __sg_count_entries && ((__sg_number > __sg_mark)) && __sg_read_entry && __sg_is_private &&
    __sg_drop=$__sg_number
}

__sg_count_entries() {
  local __sg_entry
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)) || [[ -z ${HISTCMD-} ]]; then
    __sg_read_entry || __sg_number=0
  else
    __sg_number=$HISTCMD
  fi
}

# Sets __sg_number and __sg_entry to the newest entry.
__sg_read_entry() {
  __sg_entry=$({ builtin unset -v HISTTIMEFORMAT; builtin history 1 >&6; } 6>&1 >/dev/null)
  __sg_entry=${__sg_entry#"${__sg_entry%%[! ]*}"}
  __sg_number=${__sg_entry%%[!0-9]*}
  __sg_entry=${__sg_entry:${#__sg_number}+2}
  # A readonly HISTTIMEFORMAT is still in force.
  if [[ ${HISTTIMEFORMAT-} && ${HISTTIMEFORMAT@a} == *r* ]]; then
    local __sg_time
    builtin printf -v __sg_time "%($HISTTIMEFORMAT)T" -1
    __sg_entry=${__sg_entry:${#__sg_time}}
  fi
  [[ $__sg_number ]]
}

__sg_is_private() {
  local __sg_first __sg_rest=${HISTIGNORE-}: __sg_pattern
  [[ $__sg_lent || (${HISTCONTROL-} == *ignore[sb]* && ${__sg_entry:0:1} == ' ') ]] && return
  [[ ${HISTIGNORE-} ]] || return
  __sg_first=${__sg_entry%%$'\n'*}
  while [[ $__sg_rest ]]; do
    __sg_pattern+=${__sg_rest%%:*} __sg_rest=${__sg_rest#*:}
    # The colons of [[:space:]] and of \: part nothing.
    if [[ $__sg_rest && ($__sg_pattern == *\\ || ${__sg_pattern##*\]} == *\[*) ]]; then __sg_pattern+=: && continue; fi
    # shellcheck disable=SC2053
    [[ $__sg_pattern && $__sg_first == $__sg_pattern ]] && return
    __sg_pattern=''
  done
  return 1
}

# Sets __sg_unseen if the newest entry may not be the line. It spoils the history, so it runs in a subshell.
__sg_doubt_entry() {
  local __sg_probe __sg_probes __sg_attributes=${HISTCONTROL+${HISTCONTROL@a}}${HISTIGNORE+${HISTIGNORE@a}}
  if [[ ! -o history || ${HISTSIZE-} == 0 ]] || ! builtin shopt -q cmdhist; then
    __sg_unseen='history is off'
  elif ((!__sg_prompted)) || [[ $__sg_filters != "${HISTCONTROL-}:${HISTIGNORE-}" || $__sg_attributes == *r* ]]; then
    # An assignment since the last prompt puts the filters back in force. Try whether they are.
    __sg_has_filters && IFS=: builtin read -ra __sg_probes <<<" :${HISTIGNORE-}"
    for __sg_probe in "${__sg_probes[@]}"; do
      builtin history -c
      builtin history -s -- "${__sg_probe:-x}"
      builtin history -p '!!' || __sg_unseen='HISTCONTROL or HISTIGNORE may hide it'
    done
  fi
}
