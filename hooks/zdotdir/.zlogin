__sg_file=.zlogin; 'builtin' 'source' "${${(%):-%x}:h:h}/startup.zsh"
