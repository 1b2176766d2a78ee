# shellcheck shell=bash disable=SC1091,SC2154
# The entry for an interactive bash: from an rc file, which has set __sg_python and __sg_key, or from boot.bash.
{ __sg_flags=${-//[!aex]/}; set +aex; } 2>/dev/null
if [[ $- != *i* ]]; then
  :
elif [[ ${BASH_EXECUTION_STRING+set} && ${SHELLGUARD_WRAP-} ]]; then
  # With the shim's words before the text, the check is still to come.
  __sg_again=$__sg_flags
  [[ $BASH_EXECUTION_STRING == ". "*"/boot.bash; "* ]] || \builtin . "${BASH_SOURCE[0]%/*}/env.bash"
  __sg_flags=$__sg_again
elif [[ ${__sg_run-} ]]; then
  __sg_arm
elif [[ -z ${BASH_EXECUTION_STRING+set} ]] && ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)); then
  \builtin echo "shellguard: this shell is NOT guarded: it is bash $BASH_VERSION, and the hook needs 4.4 or newer." \
    "Use zsh or a newer bash (on macOS: brew install bash)." >&2
else
  # The user's aliases must not be expanded in our functions.
  __sg_hooks=${BASH_SOURCE[0]%/*} __sg_again=-u
  \builtin shopt -q expand_aliases && __sg_again=-s
  \builtin shopt -u expand_aliases
  builtin . "$__sg_hooks/session.bash"
  builtin shopt "$__sg_again" expand_aliases
fi
{ [[ -z $__sg_flags ]] || set "-$__sg_flags"; \builtin unset -v __sg_flags __sg_again; } 2>/dev/null
