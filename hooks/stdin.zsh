# Guards the commands that a zsh without a terminal reads from its stdin. The trap sees each pipeline or compound
# command whole, with its redirections, before any of it runs.
typeset -g __sg_whole= __sg_met=

# __sg_debug CONTEXT LINE_NUMBER COMMAND ARGUMENTS...
__sg_debug() {
  [[ $1 == toplevel:trap && $ZSH_SUBSHELL == 0 ]] || return 0
  local __sg_text=${3//$'\t'/}
  # The trap fires for the parts of a compound command too. They belong to its run, and a loop's are judged once.
  if [[ $__sg_whole == *$'\n'* && $__sg_whole == *"$__sg_text"* ]]; then
    [[ $__sg_met == *$'\0'"$2 $3"$'\0'* ]] && return 0
    __sg_met+=$'\0'"$2 $3"$'\0'
    local __sg_parent=${SHELLGUARD_RUN-} __sg_run=$__sg_run.part
  else
    __sg_whole=$__sg_text __sg_met=
  fi
  __sg_require "$3" "ppid=$PPID" "argument=$ZSH_ARGZERO" "${(@)${@:4}/#/argument=}"
}
unsetopt local_traps
trap '__sg_debug "$ZSH_EVAL_CONTEXT" "${(%):-%I}" "$ZSH_DEBUG_CMD" "$@"' DEBUG
