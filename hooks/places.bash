# shellcheck shell=bash disable=SC2034
# Where this shell's server is: __sg_io, and for the resident process __sg_folder and the variables to start it with.
# There is one for each state folder, host, user, installation (__sg_key) and config folder.
__sg_locate() {
  local home=${SHELLGUARD_HOME-} config=${XDG_CONFIG_HOME-} state=${XDG_STATE_HOME-} user=${HOME:-~}
  __sg_io=${SHELLGUARD_WRAP-} __sg_folder=''
  [[ -z $__sg_io ]] || return 0
  [[ $home != \~* ]] || home=$user${home#?}
  [[ -z $home || $home == /* ]] || home=$PWD/$home
  [[ -z $home && $config == /* && $config != "$user/.config" ]] || config=''
  [[ $state == /* ]] || state=$user/.local/state
  __sg_places=("HOME=$user" "SHELLGUARD_HOME=$home" "XDG_CONFIG_HOME=$config" "XDG_STATE_HOME=$state")
  config=${config//\//-}
  ((${#config} < 100)) || config=${config: -100}
  __sg_folder=${home:-$state/shellguard}/run/${HOSTNAME-}-$UID-${__sg_key-}$config
  __sg_io=$__sg_folder/io
}
__sg_locate
unset -f __sg_locate
