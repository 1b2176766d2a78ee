# Says where zsh looks for .zshrc once .zshenv has run. The NUL parts it from whatever that file printed.
builtin printf '\0%s' "${ZDOTDIR:-$HOME}"
