# shellcheck shell=bash disable=SC1090,SC1091,SC2086
# BASH_ENV below `shellguard wrap`: every bash that is not interactive reads this before its commands.
{
  __sg_last=$_ __sg_name=$0
  [[ $BASH_VERSION != [34].* && ($BASH_VERSION != 5.[01].* || ${BASH_EXECUTION_STRING+set}) ]] ||
    . "${BASH_SOURCE[0]%/*}/arguments.bash"
  # In the shim; the shell itself comes next.
  [[ $__sg_name == "${SHELLGUARD_WRAP:-?}"/*/bash ]] && unset -v __sg_last __sg_name && return
  __sg_flags=${-//[!ax]/}
  set +ax
} 2>/dev/null
if [[ ${SHELLGUARD_BASH_ENV-} && $- != *[ip]* ]]; then
  __sg_hooks=$SHELLGUARD_BASH_ENV
  [[ $__sg_hooks != *[\$\`]* ]] || __sg_hooks=${__sg_hooks@P}
  [[ ! -r $__sg_hooks ]] || builtin . "$__sg_hooks"
fi
# A command, or commands on stdin; not a script, whose name would be in $0.
if [[ ${SHELLGUARD_WRAP-} && (${BASH_EXECUTION_STRING+set} || $- == *s* ||
  ($# == 0 && (${__sg_name#-} == "${BASH##*/}" || ${__sg_name#-} -ef $BASH))) ]]; then
  __sg_hooks=${BASH_SOURCE[0]%/*} __sg_io=$SHELLGUARD_WRAP
  # The wrapped command may be a shell that goes on to start the agent, which needs its keys.
  [[ $PPID == "${SHELLGUARD_WRAP_PID-}" ]] || IFS=' ' builtin eval 'unset -v ${SHELLGUARD_WITHHELD-}' || :
  if [[ -z ${BASH_EXECUTION_STRING+set} ]]; then
    . "$__sg_hooks/stdin.bash"
  elif [[ -z ${SHELLGUARD_GATED-} ]]; then
    builtin . "$__sg_hooks/command.bash"
  fi
fi
# A function's last argument is left in $_.
__sg_leave() { unset -v __sg_last __sg_name __sg_flags __sg_hooks __sg_io; unset -f __sg_leave; [[ -z $1 ]] || set "-$1"; }
{ __sg_leave "$__sg_flags" "$__sg_last"; } 2>/dev/null
