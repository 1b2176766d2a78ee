# shellcheck shell=bash disable=SC1091
# Below `shellguard wrap`, loads the hook where bash skips BASH_ENV: from the exported PROMPT_COMMAND, or from the
# words that the shim puts before the text of `bash -ic`.
if [[ ${BASH_EXECUTION_STRING-} == ". "*"/boot.bash; "* ]]; then
  BASH_EXECUTION_STRING=${BASH_EXECUTION_STRING#*/boot.bash; }
  SHELLGUARD_BASH_ENV='' builtin . "${BASH_SOURCE[0]%/*}/env.bash"
elif [[ -z ${__sg_run-} && ${SHELLGUARD_WRAP-} ]]; then
  builtin . "${BASH_SOURCE[0]%/*}/init.bash"
fi
