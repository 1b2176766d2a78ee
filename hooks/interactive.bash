# shellcheck shell=bash disable=SC2004,SC2015,SC2016,SC2034,SC2154
# Hooks the lines of an interactive bash. PS0 is expanded after a whole line is parsed and before any of it runs, and
# an arithmetic error there discards the line. So __sg_check, in a subshell, prints the start of an expression:
# assignments for this shell, then a name to which PS0 assigns 1. If it prints nothing, that is an error too.
declare -gr stopped_by_shellguard=0 __sg_run=$$.$RANDOM __sg_session __sg_caller __sg_io
declare -gai __sg_gate=()
declare -ga __sg_none=() __sg_pipes=()
# These are arrays of one, which `set -a` does not export.
declare -ga __sg_{lines,count,prompted,open,ran,wary,watched,watched_number,gone,errexit,drop,job,refused}=0 __sg_{verb,text,state}
export -n __sg_python __sg_key
__sg_command_number='\#'
# Bash 5.2 loses a trap that is pending while it parses `$(`, so this has backticks and comes last in PS0.
# Before 5.2, `:=` gives its text and not the number, so that is evaluated once more, up to the comma.
# The first part notes `set -e`, which a subshell cannot see. In a shell that inherits PS0 without the hook, all is empty.
__sg_ps0='${__sg_run+${__sg_none[__sg_errexit=36#0${-//[!e]/},++__sg_lines]-}'
__sg_ps0+='${__sg_none[${__sg_gate[__sg_lines]:=`{ __sg_check "$_"; } 6>&1 5>&2 &>/dev/null`=1},0]-}}'
__sg_prompter=__sg_prompt
# The `case` is a command that leaves $_ alone and can put PIPESTATUS back.
__sg_prompt_command='{ "${__sg_prompter-:}" "$_" && case $((${__sg_pipes[*]-})) in esac; } 5>&2 &>/dev/null'
export SHELLGUARD_RUN=$__sg_run SHELLGUARD_STATUS=$__sg_state

__sg_check() {
  builtin set +aeux
  builtin trap - DEBUG ERR RETURN
  local __sg_entry='' __sg_number __sg_unseen='' __sg_private='' __sg_refusal
  # Under `set -e` the error of a readonly variable would end the shell.
  __sg_refusal=__sg_refused=__sg_lines,stopped_by_shellguard
  ((__sg_errexit)) && __sg_refusal='# stopped by shellguard'
  [[ $__sg_state == off ]] && builtin echo __sg_ran >&6 && return
  __sg_see_line
  [[ $__sg_entry == *PS0* ]] && __sg_wary=1 || __sg_wary=0
  builtin echo -n "__sg_prompted=0,__sg_drop=$__sg_drop,__sg_wary=$__sg_wary," >&6
  # The trap runs in the shell itself, once PS0 is done and before the line starts.
  if ((!__sg_prompted || __sg_drop || __sg_wary)); then builtin kill -URG $$; fi
  builtin trap 'builtin echo "$__sg_refusal" >&6; exit' INT
  __sg_count=$BASHPID __sg_describe=__sg_shell
  __sg_call line typed=1 "line=$__sg_entry" "unseen=$__sg_unseen" "private=$__sg_private" "variable=_=$1" \
    "state=$__sg_state" "${__sg_session[@]}" 2>&5
  case $__sg_verb:$__sg_caller in
    allow:*) __sg_refusal=__sg_open ;;
    join:*) __sg_refusal=__sg_ran ;;
    refuse:*) ;;
    *:person)
      __sg_text="shellguard: this line is NOT checked: $__sg_text" __sg_refusal=__sg_ran
      [[ -x $__sg_python ]] || __sg_text='shellguard is no longer installed; this shell is not guarded' __sg_refusal=__sg_gone
      ;;
    *) __sg_text="shellguard: not run, because it could not be checked: $__sg_text" ;;
  esac
  [[ -z $__sg_text ]] || builtin printf '%s\n' "$__sg_text" >&5
  builtin echo "$__sg_refusal" >&6
}

__sg_prompt() {
  local __sg_status=$? __sg_statuses=("${PIPESTATUS[@]}") __sg_place __sg_describe=__sg_job_left __sg_flags=${-//[!au]/}
  builtin set +au
  __sg_pipes=()
  for __sg_place in "${!__sg_statuses[@]}"; do __sg_pipes+=("PIPESTATUS[$__sg_place]=${__sg_statuses[__sg_place]},"); done
  __sg_pipes+=(0)
  ((__sg_prompted)) && __sg_mark_stray
  # Bash has just complained of the error that stopped the line, which tells a person nothing.
  if ((__sg_refused && __sg_refused == __sg_lines)) && [[ -t 5 && ${TERM:-dumb} != dumb && ${COLUMNS:-0} -gt 50 ]]; then
    builtin printf '\e[A\e[2K' >&5
  fi
  __sg_refused=0
  __sg_drop_private
  if ((__sg_open)); then
    __sg_open=0
    __sg_send end && [[ $__sg_text ]] && builtin printf '%s\n' "$__sg_text" >&5
  fi
  ((__sg_gone)) && __sg_gone=0 && __sg_become off
  __sg_gate=() __sg_job=${!:-} __sg_prompted=1 __sg_wary=0
  __sg_arm_ps0
  [[ $__sg_state == off ]] || __sg_watch_lines
  [[ -z $__sg_flags ]] || builtin set "-$__sg_flags"
  return "$__sg_status"
}

# A job that the line left running or stopped may not have done its damage yet.
__sg_job_left() {
  builtin printf job=
  if ((__sg_status > 144)); then builtin jobs -p %+; elif [[ ${!:-} != "$__sg_job" ]]; then builtin echo "$!"; fi
  builtin printf '\0'
}

__sg_before_line() {
  __sg_drop_private
  __sg_arm
  if ((__sg_wary)) && [[ -z $(builtin trap -p DEBUG) ]]; then
    __sg_watched=$__sg_lines __sg_watched_number=${__sg_command_number@P}
    builtin trap '{ __sg_watch "$_" || :; } 5>&2 2>/dev/null' DEBUG
  fi
}

# A line that names PS0 may clear both it and PROMPT_COMMAND. Then this is what is left to stop the next one.
__sg_watch() {
  local __sg_result
  if [[ $__sg_watched == "$__sg_lines" && ${__sg_command_number@P} == "$__sg_watched_number" ]]; then
    __sg_arm
    return
  fi
  [[ $(builtin trap -p DEBUG) == "trap -- '{ __sg_watch "*"null' DEBUG" ]] && builtin trap - DEBUG
  [[ $__sg_watched == "$__sg_lines" && ${PS0-} != *"$__sg_ps0"* ]] || return
  __sg_arm
  __sg_result=$({ __sg_check "$1"; } 6>&1 &>/dev/null)
  [[ ${__sg_result##*,} == __sg_* ]] && (($__sg_result = 1)) || builtin kill -INT $$
}

__sg_arm_ps0() {
  builtin shopt -s promptvars
  [[ ${PS0-} == *"$__sg_ps0" ]] || PS0=${PS0+${PS0//"$__sg_ps0"/}}$__sg_ps0
}

# Ours comes first: before `history -a` saves a line, and before other hooks take the prompt to be done.
__sg_arm() {
  __sg_arm_ps0
  [[ ${PROMPT_COMMAND[*]-} == *"$__sg_prompt_command"* ]] ||
    PROMPT_COMMAND=$__sg_prompt_command${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
}

__sg_become() {
  __sg_state=$1
  export SHELLGUARD_STATUS=$1
  [[ $1 != off ]] || { __sg_release_history; __sg_capture_enter '' || :; }
}

# Ctrl-X Ctrl-E and vi's `v` would run the edited text with no PS0. This puts it on the line instead.
__sg_edit() {
  local __sg_draft=$__sg_io/line$$.sh
  [[ -d $__sg_io/ ]] || __sg_start
  builtin printf '%s\n' "$READLINE_LINE" >|"$__sg_draft" || return
  READLINE_LINE=''
  builtin eval "${VISUAL:-${EDITOR:-vi}}" '"$__sg_draft"' && IFS='' builtin read -rd '' READLINE_LINE <"$__sg_draft"
  READLINE_LINE=${READLINE_LINE%$'\n'}
  READLINE_POINT=${#READLINE_LINE}
  : >|"$__sg_draft"
}

# `on`, `off` and `yolo` change this shell, which no program can.
shellguard() {
  local __sg_to='' __sg_describe=''
  case ${__sg_run+$*} in
    on | 'yolo off') __sg_to=on ;;
    off) __sg_to=off ;;
    yolo | 'yolo on') __sg_to=yolo ;;
  esac
  if [[ -z $__sg_to || $BASHPID != "$$" ]]; then
    if [[ -x ${__sg_python-} ]] && ! builtin type -P shellguard >/dev/null; then
      "$__sg_python" -EP -m shellguard "$@"
    else
      command shellguard "$@"
    fi
    return
  fi
  __sg_call switch "to=$__sg_to" "cwd=$PWD" "state=$__sg_state" "${__sg_session[@]}" || :
  if [[ $__sg_verb != allow && ($__sg_verb == refuse || $__sg_caller != person) ]]; then
    builtin printf '%s\n' "$__sg_text" >&2
    return 126
  fi
  __sg_become "$__sg_to"
  __sg_announce
}

__sg_announce() {
  case $__sg_state in
    on) builtin echo 'shellguard: on' ;;
    off) builtin echo 'shellguard: OFF in this shell. Nothing is checked or saved until `shellguard on`.' ;;
    yolo) builtin echo 'shellguard: YOLO mode. No prompts; blocks and checkpoints still apply. `shellguard on` ends it.' ;;
  esac >&2
}

builtin declare -ft __sg_before_line __sg_watch # so that they see the DEBUG trap
# With stdout not a terminal, bash-preexec does not take the trap for the user's command.
builtin trap '{ __sg_before_line "$_" || :; } &>/dev/null' URG
__sg_arm
if [[ -o emacs || -o vi ]]; then
  builtin bind -m emacs -x '"\C-x\C-^":__sg_edit'
  builtin bind -m vi-command -x '"\C-x\C-^":__sg_edit'
  builtin bind -m emacs -q edit-and-execute-command && builtin bind -m emacs '"\C-x\C-e":"\C-x\C-^\C-j"'
  builtin bind -m vi-command '"v":"\C-x\C-^\C-j"'
fi &>/dev/null
[[ $__sg_state == on || -z $__sg_folder ]] || __sg_announce
# Started in the background of a subshell, the resident process is no job of this shell.
if [[ $__sg_folder && ! -p $__sg_io/bell ]]; then (__sg_start &>/dev/null &) fi
