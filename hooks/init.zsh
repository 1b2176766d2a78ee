# The entry for zsh, from an rc file or from zdotdir/. The rc file has set __sg_python and __sg_key.
# Aliases are off while our files are parsed, and so are options that would change their meaning.
'builtin' 'typeset' '-g' __sg_hooks="${${(%):-%x}:h}"
if [[ -n ${SHELLGUARD_WRAP-} || -n ${__sg_python-} ]] && [[ -z ${__sg_run-}${__sg_startup-} ]]; then
  () {
    'builtin' 'emulate' '-L' 'zsh' '-o' 'no_aliases' '+o' 'xtrace'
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
fi
