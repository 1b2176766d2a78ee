# shellcheck shell=bash disable=SC1091,SC2016,SC2034,SC2154
# Guards the commands that a bash without a terminal reads from its stdin. A DEBUG trap would miss the redirections of
# groups and loops and see no pipeline whole. So bash is given one line to read, a loop, which takes whole commands
# from the real stdin, has each judged, and runs it. Like bash itself, it reads no further than the command's end.
builtin . "$__sg_hooks/transport.bash"
__sg_kept=("$__sg_hooks" "$__sg_io")
__sg_run=$$.$RANDOM __sg_parent=${SHELLGUARD_RUN-} __sg_count=0 __sg_status=0 __sg_verb=''

__sg_fresh_shell() {
  builtin printf 'argument=%s\0' "$0" "${__sg_arguments[@]:1}"
  __sg_shell
}

# Reads a whole command into __sg_command. Bash is asked whether it is whole, in a subshell that runs nothing.
__sg_read_command() {
  local __sg_line __sg_until='' __sg_error __sg_slashes
  __sg_command=''
  while IFS='' builtin read -r __sg_line || [[ $__sg_line ]]; do
    __sg_command+=$__sg_line$'\n'
    [[ $__sg_until && $__sg_line != *"$__sg_until" ]] && continue
    __sg_slashes=${__sg_line##*[!\\]} __sg_until=''
    ((${#__sg_slashes} % 2)) && [[ $__sg_command != \#* ]] && continue
    __sg_error=$(LC_ALL=C && builtin trap - ERR && builtin eval $'builtin set +evx -n\n'"$__sg_command" 2>&1) &&
      [[ $__sg_error != *end-of-file* ]] && return
    case $__sg_error in
      *"delimited by end-of-file (wanted \`"*) __sg_until=${__sg_error#*"(wanted \`"} __sg_until=${__sg_until%%"')"*} ;;
      *'unexpected end of file'* | *'unexpected EOF'* | *"unexpected token \`EOF'"*) ;;
      *) builtin printf '%s\n' "$__sg_error" >&5 && builtin exit 2 ;;
    esac
  done
  [[ $__sg_command ]]
}

__sg_next() {
  local __sg_hooks=${__sg_kept[0]} __sg_io=${__sg_kept[1]} __sg_describe='' __sg_arguments=("" "$@")
  [[ $__sg_verb != allow ]] || __sg_send end
  while __sg_read_command || return; do
    __sg_text=${__sg_command#"${__sg_command%%[![:space:]]*}"}
    [[ $__sg_text && ($__sg_text != \#* || $__sg_text == *$'\n'?*) ]] && break
  done
  __sg_describe=__sg_fresh_shell
  __sg_call line "line=${__sg_command%$'\n'}" "parent=$__sg_parent" "ppid=$PPID" "variable=_=$__sg_argument"
  case $__sg_verb in
    allow) export SHELLGUARD_RUN=$__sg_run ;;
    join | refuse) ;;
    *) __sg_text="shellguard: not run, because it could not be checked: $__sg_text" ;;
  esac
  [[ -z $__sg_text ]] || builtin printf '%s\n' "$__sg_text" >&5
  [[ $__sg_verb == allow || $__sg_verb == join ]] || builtin exit 126
}

# The command sees the $? and $_ of the one before, and `set -e` sees the command and not the `eval`.
__sg_restore() { return "$__sg_status"; }
__sg_argument=$__sg_last
__sg_before='{ __sg_restore "$__sg_argument" && : "$__sg_argument"; } 2>/dev/null; '
__sg_after='{ __sg_status=$? __sg_argument=$_; } 2>/dev/null'
exec 99<&0 <<'LOOP'
{ while { __sg_next "$@"; } 5>&2 2>/dev/null; do builtin eval "$__sg_before$__sg_command$__sg_after"; done; exit "$__sg_status"; } <&99 99<&-
LOOP
