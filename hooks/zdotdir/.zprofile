__sg_file=.zprofile; 'builtin' 'source' "${${(%):-%x}:h:h}/startup.zsh"
