# shellcheck shell=bash disable=SC1090,SC1091
# The rc file of an interactive bash that the shim started: the user's own, then the hook.
__sg_rc=$SHELLGUARD_BASHRC
unset -v SHELLGUARD_BASHRC
[[ ! -r $__sg_rc ]] || . "$__sg_rc"
unset -v __sg_rc
[[ ${BASH_EXECUTION_STRING+set} ]] || . "${BASH_SOURCE[0]%/*}/init.bash"
