# Talks to the server in $__sg_io; see shellguard/server/protocol.py. Builtins only, and no fork.

# __sg_call KIND [KEY=VALUE...] sets __sg_verb and __sg_text. The verb `fail` means that there was no answer.
__sg_call() {
  emulate -L zsh
  setopt no_xtrace no_multios no_clobber
  integer __sg_starts __sg_pauses
  local __sg_nothing
  until __sg_send "$@"; do
    if [[ $__sg_verb == full && -w $__sg_io/ ]] && ((++__sg_pauses < 300)); then
      # Any other byte makes the server free the slots of shells that died.
      { builtin print -n '\1' 1<>$__sg_io/bell && builtin read -r -t 0.1 -u 7 __sg_nothing 7<>$__sg_io/quiet } 2>/dev/null
    elif ((++__sg_starts > 5)) || { [[ -n $__sg_folder ]] && ! __sg_start }; then
      typeset -g __sg_verb=fail __sg_text='its server cannot be reached'
      break
    fi
  done
  return 0
}

__sg_send() {
  emulate -L zsh
  setopt no_multios no_clobber
  local __sg_try __sg_slot __sg_nonce=$$.$((++__sg_count))
  typeset -g __sg_verb=down __sg_text=
  [[ -p $__sg_io/bell && -O $__sg_io/bell ]] || return
  __sg_verb=full
  for __sg_try in {0..89}; do
    __sg_slot=$((($$ + __sg_try) % 90 + 10))
    # Opened like this, the reply FIFO never blocks, and gives end-of-file if the server dies.
    { __sg_talk "$@" || : } >$__sg_io/q$__sg_slot \
      8<>$__sg_io/bell 9<>$__sg_io/r$__sg_slot 7<$__sg_io/r$__sg_slot 9>&- && break
  done 2>/dev/null
  [[ $__sg_verb == (allow|join|refuse|done|fail) ]]
}

# The request file is on stdout, the bell on 8 and the replies on 7.
__sg_talk() {
  local __sg_reply __sg_pid __sg_silence=0
  __sg_verb=down
  builtin print -rN -- version=1 nonce=$__sg_nonce pid=$$ run=$__sg_run kind=$1 "${(@)argv[2,-1]}" end= || return
  builtin print -nu8 "\\x$__sg_slot"
  local -F SECONDS
  while SECONDS=0; do
    if ! IFS= builtin read -r -t 1 -u 7 __sg_reply; then
      # The status is the same for a time-out and for the end of the file.
      ((SECONDS > 0.5)) || { __sg_verb=down; return }
      ((++__sg_silence < 8)) || { __sg_verb=fail __sg_text='its server does not answer'; return }
      # A resident process that was stopped goes on. The supervisor of `wrap` is not ours to wake.
      [[ -n $__sg_folder ]] && builtin read -r __sg_pid <$__sg_folder/pid && builtin kill -CONT $__sg_pid
      builtin print -nu8 "\\x$__sg_slot"
      continue
    fi
    [[ $__sg_reply == "$__sg_nonce "* ]] || { __sg_verb=down; return }
    __sg_reply=${__sg_reply#* } __sg_silence=0
    __sg_verb=${__sg_reply%% *} __sg_text=${(g::)${__sg_reply#* }}
    case $__sg_verb in
      wait) ;;
      note) builtin print -r -- $__sg_text >/dev/tty ;;
      need) __sg_tell $__sg_text && builtin print -nu8 "\\x$__sg_slot" || { __sg_verb=down; return } ;;
      ask)
        $__sg_python -EP -m shellguard prompt $__sg_text </dev/tty >/dev/tty 2>&1 7<&- 8<&- ||
          { __sg_verb=refuse __sg_text='shellguard: not run: the prompt was not answered'; return }
        ;;
      *) return 0 ;;
    esac
  done
}

# Adds variables ($name), functions and aliases to the request.
__sg_tell() {
  local __sg_name __sg_fields=("asked=$1")
  for __sg_name in ${(s: :)1}; do
    if [[ $__sg_name == \$* ]]; then
      __sg_variable ${__sg_name#?}
    elif [[ $__sg_name == \* ]]; then
      __sg_fields+=("defined=${(kF)functions}"$'\n'"${(kF)aliases}")
    else
      ((${+aliases[$__sg_name]})) && __sg_fields+=("alias=$__sg_name=$aliases[$__sg_name]")
      # A function that is still to be autoloaded is as unknown as a program.
      ((${+functions[$__sg_name]})) && [[ $functions[$__sg_name] != 'builtin autoload -X'* ]] &&
        __sg_fields+=("function=$__sg_name=$__sg_name () {"$'\n'"$functions[$__sg_name]"$'\n}')
    fi
  done
  builtin print -rN -- "$__sg_fields[@]" end=
}

__sg_variable() {
  case ${(Pt)1} in
    '') ;;
    array*) __sg_fields+=("array=$1" "item=$1="${(@P)^1}) ;;
    association*) __sg_fields+=("unknown=$1") ;;
    *) __sg_fields+=("variable=$1=${(P)1}") ;;
  esac
}

# __sg_line TEXT [KEY=VALUE...] has a line judged. It must be called with the user's options still set.
__sg_line() {
  builtin local __sg_name __sg_options=
  for __sg_name in dotglob nullglob noglob nocaseglob autocd physical errexit nounset noclobber pipefail shwordsplit; do
    [[ ! -o $__sg_name ]] || __sg_options+=:$__sg_name
  done
  [[ ! -o extendedglob ]] || __sg_options+=:extglob
  builtin emulate -L zsh
  local __sg_cwd=$PWD __sg_fields=()
  [[ $PWD == /* && $PWD -ef . ]] || __sg_cwd=$(builtin pwd -P 2>/dev/null)
  for __sg_name in ${${(k)parameters[(R)*export*]}:#RANDOM} IFS CDPATH; do
    __sg_fields+=("variable=$__sg_name=${(P)__sg_name}")
  done
  __sg_call line "line=$1" "${(@)argv[2,-1]}" "$__sg_session[@]" shell=zsh "cwd=${__sg_cwd:-$PWD}"$'\n' \
    "options=globstar:expand_aliases$__sg_options" "$__sg_fields[@]"
}

# Returns once a resident process is listening, or says why none is.
__sg_start() {
  [[ -x $__sg_python ]] &&
    command env $__sg_places $__sg_python -EP -X utf8 -m shellguard.server.resident $__sg_folder </dev/null >&2
}

# For a shell at which nobody types: returns only if the text may run.
__sg_require() {
  __sg_line "$@" "parent=$__sg_parent"
  builtin emulate -L zsh
  [[ $__sg_verb == (allow|join|refuse) ]] ||
    __sg_text="shellguard: not run, because it could not be checked: ${__sg_text:-the hook is broken}"
  [[ -z $__sg_text ]] || builtin print -ru2 -- $__sg_text
  [[ $__sg_verb == allow ]] && export SHELLGUARD_RUN=$__sg_run
  [[ $__sg_verb == (allow|join) ]] || builtin exit 126
}
