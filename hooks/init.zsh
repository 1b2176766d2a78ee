# The entry for zsh: from an rc file, which has set __sg_python and __sg_key, or from startup.zsh, which sets __sg_due.
# Aliases are off while our files are parsed, and so are options that would change their meaning.
if [[ ( -o interactive || -n ${__sg_due-} ) && -z ${__sg_run-}${__sg_startup-} ]]; then
  () {
    'builtin' 'emulate' '-L' 'zsh' '-o' 'no_aliases' '+o' 'xtrace'
    'builtin' 'typeset' '-g' '+x' __sg_hooks=${${(%):-%x}:h} __sg_python __sg_key
    'builtin' 'source' $__sg_hooks/transport.zsh
    'builtin' 'source' $__sg_hooks/session.zsh
  }
  if (( ${+ZSH_EXECUTION_STRING} )); then
    if [[ -z ${SHELLGUARD_GATED-} ]]; then
      __sg_require "$ZSH_EXECUTION_STRING" "argument=$ZSH_ARGZERO" "${@/#/argument=}"
    fi
    'builtin' 'unfunction' '-m' '__sg_*'
    'builtin' 'unset' '-m' '__sg_*'
  fi
elif (( ${+functions[__sg_arm]} )); then
  __sg_arm
fi
