# shellcheck shell=bash
# Stands in for bash below `shellguard wrap`, for the kinds of shell that do not read BASH_ENV.
# The copy gets a first line that names the real bash.
[[ (${1-} == -c || ${1-} == -lc) && ${2-} != [-+]* || ${1--} != [-+]* ]] && exec -a bash "$BASH" "$@"
__sg_hooks=${0%/*}/hooks
# shellcheck source=hooks/launch.bash
. "$__sg_hooks/launch.bash"
