__sg_file=.zshrc; 'builtin' 'source' "${${(%):-%x}:h:h}/startup.zsh"
