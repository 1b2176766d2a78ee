# shellcheck shell=bash disable=SC2154
# The rest of shim.bash: reads bash's options, and makes the shell that they ask for load the hooks.
__sg_options=() __sg_letters=''
# A bash that runs a script, as this one does, drops the prompts from its environment.
if [[ -r /proc/$$/environ ]]; then
  while IFS='' read -rd '' __sg_word; do
    [[ $__sg_word != PS[12]=* ]] || export "${__sg_word?}"
  done <"/proc/$$/environ"
fi
while [[ ${1-} == [-+]* ]]; do
  __sg_options+=("$1")
  case $1 in
    - | --) shift && break ;;
    --rcfile | --init-file) __sg_rc=${2-} && unset '__sg_options[${#__sg_options[@]}-1]' && shift ;;
    --login | --norc) __sg_letters+=l ;;
    --posix) __sg_letters+=p ;;
    --*) ;;
    *[oO]*) __sg_letters+=$1 && __sg_options+=("${@:2:1}") && shift && [[ $1 == p[or]* ]] && __sg_letters+=p ;;
    *) __sg_letters+=$1 ;;
  esac
  shift
done
if [[ $__sg_letters == *c* && $__sg_letters == *[ip]* && $# != 0 && -z ${SHELLGUARD_GATED-} ]]; then
  printf -v __sg_boot '. %q; ' "$__sg_hooks/boot.bash"
  set -- "$__sg_boot$1" "${@:2}"
elif [[ $__sg_letters != *[clp]* ]]; then
  # The exported PROMPT_COMMAND would do, but an rc file may overwrite it.
  export SHELLGUARD_BASHRC=${__sg_rc-~/.bashrc}
  __sg_rc=$__sg_hooks/rc.bash
fi
exec -a bash "$BASH" ${__sg_rc+--rcfile "$__sg_rc"} ${__sg_options[@]+"${__sg_options[@]}"} "$@"
