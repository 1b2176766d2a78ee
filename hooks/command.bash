# shellcheck shell=bash disable=SC2154,SC2317,SC2329
# Judges the text of `bash -c`, once and as a whole. The caller passes the shell's arguments on.
# shellcheck source=hooks/transport.bash
builtin . "$__sg_hooks/transport.bash"

__sg_fresh_shell() {
  builtin printf 'argument=%s\0' "$0" "${__sg_arguments[@]:1}"
  __sg_shell
  __sg_defined
}

__sg_run=$$.$RANDOM __sg_count=0 __sg_arguments=("" "$@") __sg_describe=__sg_fresh_shell
__sg_call line "line=${__sg_line-$BASH_EXECUTION_STRING}" "parent=${SHELLGUARD_RUN-}" "${__sg_session[@]-}" || :
case $__sg_verb in
  allow) export SHELLGUARD_RUN=$__sg_run ;;
  join | refuse) ;;
  *) __sg_text="shellguard: not run, because it could not be checked: ${__sg_text:-the hook is broken}" ;;
esac
[[ -z $__sg_text ]] || builtin printf '%s\n' "$__sg_text" >&2 || :
[[ $__sg_verb == allow || $__sg_verb == join ]] || builtin exit 126
unset -f __sg_call __sg_send __sg_talk __sg_dialogue __sg_shell __sg_defined __sg_fresh_shell \
  __sg_listen __sg_tell __sg_resume __sg_start __sg_retry
unset -v __sg_run __sg_count __sg_arguments __sg_describe __sg_verb __sg_text __sg_line __sg_session
