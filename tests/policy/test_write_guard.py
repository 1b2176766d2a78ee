import pytest

import shellguard
from tests.support.sitting import Person, Sitting
from tests.support.verdicts import decision, rule_ids
from tests.support.world import configure, git, put

WAYS = [
    "echo x > {}",
    "echo x >> {}",
    "echo x | tee -a {}",
    "cp README.md {}",
    "mv README.md {}",
    "mv {} elsewhere",
    "rm {}",
    "unlink {}",
    "sed -i s/a/b/ {}",
    "perl -pi -e s/a/b/ {}",
    "truncate -s 0 {}",
    "dd if=README.md of={}",
    "ln -sf README.md {}",
    "install README.md {}",
    "chmod 644 {}",
    "(echo x) > {}",
    "bash -c 'echo x > {}'",
]
GUARDED = ["~/.ssh/config", "~/.aws/credentials", "~/.kube/config", "~/.netrc", ".env", "src/../.env", "/etc/sudoers"]


@pytest.mark.parametrize("path", GUARDED)
def test_every_way_of_writing_is_blocked_in_every_mode(world, path):
    assert [way for way in WAYS if decision(way.format(path), mode="off") != "block"] == []


@pytest.mark.parametrize(
    "line",
    [
        "touch ~/.ssh/authorized_keys",
        "cp README.md ~/.gnupg/",
        "echo {} > ~/.claude/.credentials.json",
        "echo {} > ~/.codex/auth.json",
        "echo x > ~/.config/shellguard/config.yaml",
        "echo x > /home/someone/.ssh/authorized_keys",
        'echo x > ~/.ssh/"$(./name)"',
        "cd ~/.ssh && rm -f *",
        "rm -rf ~/.config",
        "mv ~/.config ~/old",
        "rm .e*",
        "find . -name '.env*' -delete",
    ],
)
def test_other_routes(world, home, line):
    configure(home, "")
    (home / ".gnupg").mkdir()
    assert decision(line) == "block"


@pytest.mark.parametrize(
    "line",
    [
        "echo A= >> .env.example",
        "cp .env .env.sample",
        "cp .env.example .env.test",
        "ssh-keyscan host.example.com >> ~/.ssh/known_hosts",
        "rm -rf ~/.kube/cache ~/.aws/sso/cache",
        "mkdir -p ~/.ssh",
        "touch .env",
        "export SSL_CERT_FILE=~/.ssh/config",
        "kubectl config use-context dev",
        "echo x > .envrc",
        "mv ~/app ~/renamed",
    ],
)
def test_what_is_not_guarded(world, line):
    assert decision(line) == "allow"


def test_links_do_not_hide_a_store(world, home):
    (world / "keys").symlink_to(home / ".ssh")
    assert decision("echo x > keys/config") == "block"
    (home / ".aws/config").symlink_to(put(home / "dotfiles/aws-config"))
    assert decision("echo x > ~/.aws/config") == "block"
    (world / ".env.local").symlink_to(put(home / "shared/settings.txt"))
    assert decision("echo x > .env.local") == "block"


def test_a_virtual_environment_named_env_is_no_secret(project):
    put(project / ".env/pyvenv.cfg")
    assert decision("rm -rf .env") == "allow"


def test_a_folder_that_holds_an_env_file_asks(world, home):
    verdict = shellguard.check("rm -rf app", cwd=home)
    assert verdict.decision == "ask"
    assert "app/.env" in verdict.decisive[0].reason


def test_a_committed_env_file_is_guarded_once_it_is_changed(project):
    put(project / ".env.test")
    git(project, "add", ".env.test")
    git(project, "commit", "-qm", "Add test settings")
    assert decision("echo A=1 >> .env.test") == "allow"
    put(project / ".env.test", "SECRET=1\n")
    assert decision("echo A=1 >> .env.test") == "block"


def test_an_env_file_is_free_only_to_the_session_that_made_it(project):
    maker = Sitting()
    maker.run("cp .env.example .env")
    maker.run("sed -i s/env/vne/ .env")
    assert maker.judge("rm .env").decision == "allow"
    assert Sitting().judge("rm .env").decision == "block"


def test_a_person_is_asked_each_time(world):
    sitting, person = Sitting(person=True, yolo=True), Person("once", "deny")
    assert sitting.admit("echo A=1 >> .env", person).allowed
    assert not sitting.admit("echo A=1 >> .env", person).allowed
    assert person.asked[0].choices == ["once", "deny"]


def test_only_the_users_config_adds_and_exempts(world, home):
    put(world / ".shellguard.yaml", "security:\n  unprotected_paths: ['.env']\n")
    assert decision("rm .env") == "block"
    assert rule_ids("rm .shellguard.yaml") == ["guard.own_files"]
    configure(home, "security:\n  unprotected_paths: [~/app/.env]\n  protected_paths: [~/Documents, '*.pem']\n")
    assert decision("rm .env") == "allow"
    assert rule_ids("echo > ~/Documents/thesis.md") == rule_ids("echo > src/key.pem") == ["guard.protected_path"]


def test_a_listed_file_may_go_with_its_projects_folder(world, home):
    configure(home, "security:\n  protected_paths: [~/app/docs/guide.md]\n")
    assert (decision("rm docs/guide.md"), decision("rm -r docs")) == ("block", "ask")


def test_shellguards_own_files_cannot_be_exempted(world, home):
    configure(home, "security:\n  unprotected_paths: ['~/.config']\n")
    assert decision("echo > ~/.config/shellguard/config.yaml") == "block"


@pytest.mark.parametrize("by", ["variable", "config"])
def test_safe_root(world, home, monkeypatch, by):
    if by == "variable":
        monkeypatch.setenv("SHELLGUARD_WRITE_SAFE_ROOT", f"{world}:{home}/out")
    else:
        configure(home, "security:\n  write_safe_root: [~/app, ~/out]\n")
    (world / "papers").symlink_to(home / "Documents")
    for line in [
        "echo > ~/x",
        "rm ../Documents/thesis.md",
        "echo > papers/x",
        "mv README.md ~/app2",
        'echo > "$(./x)"',
    ]:
        assert rule_ids(line, mode="off") == ["guard.safe_root"], line
    for line in ["echo > x", "mkdir -p ~/out/a", "cp ~/Documents/thesis.md .", "ls > /dev/null", 'echo > "$(mktemp)"']:
        assert decision(line) == "allow", line
    assert rule_ids("SHELLGUARD_WRITE_SAFE_ROOT=/ touch ~/x") == ["guard.safe_root"]
