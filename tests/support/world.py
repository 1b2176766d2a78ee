"""A developer's belongings, for tests to judge and to damage."""

import subprocess


def put(path, text="text\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout


def configure(home, text):
    return put(home / ".config/shellguard/config.yaml", text)


def make_project(home):
    app = home / "app"
    put(app / ".gitignore", "build/\nnode_modules/\n__pycache__/\ndata/\n.env\n*.log\n")
    for name in ("README.md", ".env.example", "src/main.py", "src/util.py", "docs/guide.md"):
        put(app / name, f"# {name}\n")
    git(app, "init", "-q")
    git(app, "add", "-A")
    git(app, "commit", "-qm", "Start")
    return app


def make_world(home, app):
    """Unique: src/main.py (edited), notes/, data/, .env, the branch `spike`, one stash. `main` is pushed."""
    git(home, "init", "-q", "--bare", "origin.git")
    git(app, "remote", "add", "origin", "../origin.git")
    git(app, "push", "-qu", "origin", "main")
    git(app, "switch", "-qc", "spike")
    put(app / "src/spike.py")
    git(app, "add", "-A")
    git(app, "commit", "-qm", "Try an idea")
    git(app, "switch", "-q", "main")
    put(app / "src/util.py", "stashed\n")
    git(app, "stash", "-q")
    for name in ("src/main.py", "notes/ideas.md", "notes/todo.md", "data/results.csv"):
        put(app / name, f"only copy of {name}\n")
    put(app / ".env", "TOKEN=placeholder\n").chmod(0o600)
    for name in ("build/main.o", "node_modules/pad/index.js", "src/__pycache__/main.pyc", "debug.log"):
        put(app / name)
    for name in (".ssh/id_ed25519", ".ssh/config", ".aws/credentials", ".kube/config", ".netrc", "Documents/thesis.md"):
        put(home / name, "placeholder\n")
    return app
