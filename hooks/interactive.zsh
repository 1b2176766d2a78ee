# Hooks the lines of an interactive zsh. `preexec` gets the whole line, with aliases expanded, but cannot stop it.
# A DEBUG trap that returns non-zero can, so a refusal sets one for a single use.
typeset -gr __sg_run __sg_session __sg_caller __sg_io
typeset -g __sg_open= __sg_job=
export SHELLGUARD_RUN=$__sg_run SHELLGUARD_STATUS=$__sg_state

# Messages go to descriptor 5, since stderr is hidden from `set -x`.
__sg_preexec() {
  {
    builtin setopt no_local_options no_local_traps
    builtin local -a __sg_allowed
    { __sg_judge "$@" } always { [[ -n ${__sg_allowed[*]} ]] || __sg_refuse }
    __sg_arm
  } 5>&2 2>/dev/null
}

__sg_judge() {
  builtin setopt local_options no_xtrace no_all_export
  [[ $__sg_state == off ]] && __sg_allowed=(1) && return
  local __sg_private=
  [[ -o hist_ignore_space && $1 == ' '* ]] && __sg_private=1
  [[ -n ${HISTORY_IGNORE-} && $1 == ${~HISTORY_IGNORE} ]] && __sg_private=1
  __sg_line "$3" typed=1 "private=$__sg_private" "state=$__sg_state" "unknown=_" 2>&5
  case $__sg_verb:$__sg_caller in
    allow:*) __sg_open=1 __sg_allowed=(1) ;;
    join:*) __sg_allowed=(1) ;;
    refuse:*) ;;
    *:person)
      __sg_text="shellguard: this line is NOT checked: $__sg_text" __sg_allowed=(1)
      [[ -x $__sg_python ]] || { __sg_text='shellguard is no longer installed; this shell is not guarded'; __sg_become off }
      ;;
    *) __sg_text="shellguard: not run, because it could not be checked: $__sg_text" ;;
  esac
  [[ -z $__sg_text ]] || builtin print -ru5 -- "$__sg_text"
}

# What it must change is put back before the next prompt.
__sg_refuse() {
  typeset -ga __sg_put_back
  [[ -o err_exit ]] && __sg_put_back+=('setopt err_exit')
  [[ -o debug_before_cmd ]] || __sg_put_back+=('setopt no_debug_before_cmd')
  builtin setopt no_local_options no_local_traps no_err_exit debug_before_cmd
  () {
    builtin emulate -L zsh
    builtin trap >|$1
    local -a words=(${(z)"$(<$1)"})
    __sg_put_back+=('trap - DEBUG')
    if (( ${+functions[TRAPDEBUG]} )); then
      __sg_put_back+=("functions[TRAPDEBUG]=${(q)functions[TRAPDEBUG]}")
    elif (( $words[(I)DEBUG] )); then
      __sg_put_back+=("trap -- $words[$words[(I)DEBUG]-1] DEBUG")
    fi
  } =(:)
  TRAPDEBUG() {
    (( ${#funcstack[@]} > 1 )) && return 0
    builtin setopt no_local_options no_local_traps
    builtin unfunction TRAPDEBUG
    # Zsh takes this option, set in the trap, as the order to skip the command, and unsets it.
    builtin setopt err_exit
    return 126
  }
}

__sg_precmd() {
  {
    builtin local __sg_status=$?
    if [[ -n ${__sg_put_back-} ]]; then
      builtin setopt no_local_options no_local_traps
      builtin eval "${(F)__sg_put_back[@]}"
      __sg_put_back=()
    fi
    __sg_report_end
    __sg_arm
  } 5>&2 2>/dev/null
}

__sg_report_end() {
  builtin emulate -L zsh
  # A job that the line left running or stopped may not have done its damage yet.
  local __sg_left=$!
  [[ $__sg_left != "$__sg_job" ]] || __sg_left=
  (( __sg_status > 144 )) && __sg_left=${${${(M)${(v)jobstates}:#suspended:+:*}#*:*:}%%=*}
  __sg_job=$!
  [[ -n $__sg_open ]] && __sg_open= && __sg_send end job=$__sg_left && [[ -n $__sg_text ]] &&
    builtin print -ru5 -- $__sg_text
  return 0
}

# Each hook puts the others back, should a plugin replace a list.
__sg_arm() {
  builtin emulate -L zsh
  typeset -ga preexec_functions precmd_functions zshaddhistory_functions
  (( $zshaddhistory_functions[(I)__sg_keep] )) || zshaddhistory_functions+=(__sg_keep)
  [[ $preexec_functions[-1] == __sg_preexec ]] || preexec_functions=(${preexec_functions:#__sg_preexec} __sg_preexec)
  (( $precmd_functions[(I)__sg_precmd] )) || precmd_functions=(__sg_precmd $precmd_functions)
}

__sg_keep() {
  { __sg_arm; return 0 } 2>/dev/null
}

__sg_become() {
  __sg_state=$1
  export SHELLGUARD_STATUS=$1
}

# `on`, `off` and `yolo` change this shell, which no program can.
shellguard() {
  builtin emulate -L zsh
  local __sg_to=
  case ${__sg_run+$*} in
    on|'yolo off') __sg_to=on ;;
    off) __sg_to=off ;;
    yolo|'yolo on') __sg_to=yolo ;;
  esac
  if [[ -z $__sg_to || $ZSH_SUBSHELL != 0 ]]; then
    if [[ -x $__sg_python ]] && ! builtin whence -p shellguard >/dev/null; then
      $__sg_python -EP -m shellguard "$@"
    else
      command shellguard "$@"
    fi
    return
  fi
  __sg_call switch to=$__sg_to cwd=$PWD state=$__sg_state "$__sg_session[@]"
  if [[ $__sg_verb != allow && ( $__sg_verb == refuse || $__sg_caller != person ) ]]; then
    builtin print -ru2 -- $__sg_text
    return 126
  fi
  __sg_become $__sg_to
  __sg_announce
}

__sg_announce() {
  case $__sg_state in
    on) builtin print -r 'shellguard: on' ;;
    off) builtin print -r 'shellguard: OFF in this shell. Nothing is checked or saved until `shellguard on`.' ;;
    yolo) builtin print -r 'shellguard: YOLO mode. No prompts; blocks and checkpoints still apply. `shellguard on` ends it.' ;;
  esac >&2
}

__sg_arm
[[ $__sg_state == on || -z $__sg_folder ]] || __sg_announce
# Started in the background of a subshell, the resident process is no job of this shell.
if [[ -n $__sg_folder && ! -p $__sg_io/bell ]]; then (__sg_start &>/dev/null &) fi
