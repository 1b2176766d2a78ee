# Below `shellguard wrap`, each file in zdotdir/ sets __sg_file to its own name and sources this. It reads the user's
# file of that name, with the user's ZDOTDIR, and loads the hook after the last one that zsh is going to read.
__sg_ours=$ZDOTDIR
if (( ${+SHELLGUARD_ZDOTDIR} )); then ZDOTDIR=$SHELLGUARD_ZDOTDIR; else 'builtin' 'unset' ZDOTDIR; fi
[[ ${HISTFILE-} != "$__sg_ours"/* ]] || HISTFILE=${ZDOTDIR-$HOME}/${HISTFILE##*/}
__sg_startup=1
[[ ! -r ${ZDOTDIR-$HOME}/$__sg_file ]] || 'builtin' 'source' "${ZDOTDIR-$HOME}/$__sg_file"
(( ! ${+ZDOTDIR} )) || 'builtin' 'export' SHELLGUARD_ZDOTDIR="$ZDOTDIR"
'builtin' 'export' ZDOTDIR="$__sg_ours"
if [[ -o login ]]; then __sg_ours=.zlogin; elif [[ -o interactive ]]; then __sg_ours=.zshrc; else __sg_ours=.zshenv; fi
if [[ ( $__sg_file == "$__sg_ours" || ! -o rcs ) && -z ${ZSH_SCRIPT-} && -n ${SHELLGUARD_WRAP-} ]]; then
  __sg_startup= __sg_due=1
  'builtin' 'source' "${ZDOTDIR%/*}/init.zsh"
fi
'builtin' 'unset' __sg_file __sg_ours __sg_startup __sg_due
