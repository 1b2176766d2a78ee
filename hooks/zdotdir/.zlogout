__sg_file=.zlogout; 'builtin' 'source' "${${(%):-%x}:h:h}/startup.zsh"
