__sg_file=.zshenv; 'builtin' 'source' "${${(%):-%x}:h:h}/startup.zsh"
