# Guards the commands that a zsh without a terminal reads from its stdin. The trap sees each pipeline or compound
# command whole, with its redirections, before any of it runs.
__sg_debug() {
  [[ $1 != toplevel:trap || $ZSH_SUBSHELL != 0 ]] ||
    __sg_require "$2" "ppid=$PPID" "argument=$ZSH_ARGZERO" "${(@)${(@)argv[3,-1]}/#/argument=}"
}
trap '__sg_debug "$ZSH_EVAL_CONTEXT" "$ZSH_DEBUG_CMD" "$@"' DEBUG
