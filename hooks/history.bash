# shellcheck shell=bash disable=SC2016,SC2034,SC2128,SC2154,SC2178
# How the line is seen. History is the only place where bash shows it whole before it runs. So a line that the user
# keeps out is let in, and taken out again before it runs; HISTCONTROL and HISTIGNORE keep their values all the while.
# With no history to read, the text is taken from the line editor when Enter is pressed.
__sg_filters='' __sg_mark='' __sg_capturing=''
declare -ga __sg_typed='' __sg_typed_at=''

__sg_has_filters() {
  [[ ${HISTCONTROL-} == *ignore[sb]* || ${HISTIGNORE-} ]]
}

__sg_lacks_history() {
  [[ ! -o history || ${HISTSIZE-} == 0 || (${HISTIGNORE-} && ${HISTIGNORE@a} == *r*) ||
    (${HISTCONTROL-} == *ignore[sb]* && ${HISTCONTROL@a} == *r*) ]]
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
__sg_watch_lines() {
  local __sg_control=''
  __sg_filters=${HISTCONTROL-}:${HISTIGNORE-} __sg_mark='' __sg_typed_at=''
  if __sg_lacks_history; then
    __sg_release_history
    __sg_capture_enter 1
    return
  fi
  __sg_capture_enter ''
  builtin shopt -s cmdhist
  __sg_has_filters || return
  # A repeated line may stay out, since the newest entry is then the same.
  [[ ${HISTCONTROL-} == *ignore[db]* ]] && __sg_control=ignoredups
  [[ ${HISTCONTROL-} == *erasedups* ]] && __sg_control+=:erasedups
  [[ ${HISTCONTROL+set} ]] && __sg_pretend HISTCONTROL "$__sg_control"
  if [[ :${HISTIGNORE-}: == *:\&:* ]]; then __sg_pretend HISTIGNORE '&'; elif [[ ${HISTIGNORE-} ]]; then __sg_pretend HISTIGNORE ''; fi
  __sg_count_entries
  __sg_mark=$__sg_number
}

# Before the line runs, or else before the next prompt.
__sg_drop_private() {
  ((__sg_drop)) && builtin history -d "$__sg_drop"
  __sg_drop=0
}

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
  local __sg_time='' __sg_file=$__sg_io/entry$$
  if [[ ${HISTTIMEFORMAT-} && ${HISTTIMEFORMAT@a} == *r* ]]; then
    builtin printf -v __sg_time "%($HISTTIMEFORMAT)T" -1
  elif [[ ${HISTTIMEFORMAT-} ]]; then
    local HISTTIMEFORMAT=''
  fi
  # A file in the server's folder saves a fork. That folder can be replaced at any moment.
  __sg_entry=''
  if [[ -O $__sg_io/bell ]] && builtin history 1 >|"$__sg_file"; then
    IFS='' builtin read -rd '' __sg_entry <"$__sg_file"
    : >|"$__sg_file"
  fi
  if [[ $__sg_entry ]]; then
    __sg_entry=${__sg_entry:0:-1}
  else
    __sg_entry=$({ builtin history 1 >&6; } 6>&1 >/dev/null)
  fi
  # Patterns are slow on a long text, so only its start is searched.
  __sg_number=${__sg_entry:0:12}
  __sg_number=${__sg_number%%[0-9][ \*]*}
  __sg_number=${__sg_entry:0:${#__sg_number}+1}
  __sg_entry=${__sg_entry:${#__sg_number}+2+${#__sg_time}}
  __sg_number=${__sg_number// /}
  [[ $__sg_number ]]
}

__sg_is_private() {
  local __sg_first __sg_rest=${HISTIGNORE-}: __sg_pattern=''
  [[ ${HISTCONTROL-} == *ignore[sb]* && ${__sg_entry:0:1} == ' ' ]] && return
  [[ ${HISTIGNORE-} ]] || return
  __sg_first=${__sg_entry:0:4096}
  __sg_first=${__sg_first%%$'\n'*}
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

# Sets __sg_entry and __sg_private, or else __sg_unseen. It may spoil the history, so it runs in a subshell.
__sg_see_line() {
  local __sg_probe __sg_probes=()
  if [[ $__sg_capturing && $__sg_typed ]]; then
    __sg_entry=${__sg_typed%$'\n'} __sg_private=1
    return
  elif __sg_lacks_history || ! builtin shopt -q cmdhist || ! __sg_read_entry; then
    __sg_unseen='it is not in the history'
    return
  fi
  if ((!__sg_prompted)) || [[ $__sg_filters != "${HISTCONTROL-}:${HISTIGNORE-}" ]]; then
    # An assignment since the last prompt puts the filters back in force. Try whether they are.
    __sg_has_filters && IFS=: builtin read -ra __sg_probes <<<" :${HISTIGNORE-}"
  fi
  for __sg_probe in "${__sg_probes[@]}"; do
    builtin history -c
    builtin history -s -- "${__sg_probe:-x}"
    builtin history -p '!!' || { __sg_unseen='HISTCONTROL or HISTIGNORE may hide it' && return; }
  done
  __sg_is_private && __sg_private=1 __sg_drop=$__sg_number
}

# With 1, each key that accepts a line first calls __sg_capture. With nothing, the keys are put back.
__sg_capture_enter() {
  local __sg_map __sg_action=accept-line __sg_next=operate-and-get-next
  [[ $1 != "$__sg_capturing" && (-o emacs || -o vi) ]] || return
  __sg_capturing=$1 __sg_typed=''
  [[ $1 ]] && __sg_action='"\C-x\C-]\C-x\C-m"' __sg_next=$__sg_action
  for __sg_map in emacs vi-insert vi-command; do
    builtin bind -m "$__sg_map" -x '"\C-x\C-]":__sg_capture "$_" 2>/dev/null'
    builtin bind -m "$__sg_map" '"\C-x\C-m":accept-line' "\"\\C-m\":$__sg_action" "\"\\C-j\":$__sg_action"
  done
  builtin bind -m emacs "\"\\C-o\":$__sg_next"
}

# Lines add up until a command is checked or a new prompt is shown. The commands of one paste are each judged by it all.
__sg_capture() {
  [[ $__sg_typed_at == "$__sg_lines" ]] || __sg_typed='' __sg_typed_at=$__sg_lines
  __sg_typed+=$READLINE_LINE$'\n'
}
