# shellcheck shell=bash disable=SC2034
# Older versions of bash set $0 and the arguments only after BASH_ENV is read. This finds them in /proc, if there is one.
# It sets __sg_name as a newer bash would set $0, and the arguments of a -c text, which bash then sets again.
__sg_words=() __sg_name=unknown
if [[ -r /proc/$$/cmdline ]]; then
  while IFS='' builtin read -rd '' __sg_word; do __sg_words+=("$__sg_word"); done <"/proc/$$/cmdline"
  __sg_name=$0 __sg_word=1
  while [[ ${__sg_words[__sg_word]-} == [-+]* ]]; do
    case ${__sg_words[__sg_word]} in --rcfile | --init-file | [-+][oO] | [-+][!-]*[oO]) __sg_word=$((__sg_word + 1)) ;; esac
    __sg_word=$((__sg_word + 1))
  done
  if [[ -z ${BASH_EXECUTION_STRING+set} ]]; then
    __sg_name=${__sg_words[__sg_word]-$0}
  elif ((${#__sg_words[@]} > __sg_word + 2)); then
    set -- "${__sg_words[@]:__sg_word+2}"
  fi
elif [[ ${BASH_EXECUTION_STRING+set} && -z ${SHELLGUARD_GATED-} ]]; then
  __sg_session=(blind=1) # so that $1 is read as unknown, not as unset
fi
unset -v __sg_words __sg_word
