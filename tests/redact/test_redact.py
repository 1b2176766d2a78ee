import json
import random
import sysconfig
from pathlib import Path

import pytest

from shellguard.redact import Filter, is_secret_name, redact, redact_words
from shellguard.redact.tokens import PROVIDERS
from tests.support.command_line import shellguard
from tests.support.planted import GITHUB, HEX, PASSWORD, RUN, private_key

PREFIXES = """sk- sk-proj- sk-ant-api03- ghp_ gho_ github_pat_ glpat- xoxb- xapp-1- AIza ya29. GOCSPX- sk_live_ sk_test_
rk_live_ whsec_ sk_ pplx- fal_ fc- hf_ r8_ gsk_ xai- nvapi- tvly- pcsk_ lsv2_ bb_live_ npm_ pypi- dckr_pat_ dop_v1_
shpat_ sq0atp- ATATT lin_api_ ntn_ figd_ PMAK- dp.st. hvs. glsa_ sntrys_ sbp_ pscale_tkn_ nfp_ tskey- ops_eyJ"""
TOKENS = [
    *(prefix + RUN for prefix in PREFIXES.split()),
    *(prefix + HEX for prefix in ("SK", "key-", "dapi", "rubygems_")),
    *(prefix + RUN.upper() for prefix in ("NRAK-", "AGE-SECRET-KEY-1")),
    "AKIA" + RUN.upper()[:16],
    "pul-" + HEX + HEX[:8],
    f"SG.{RUN}.{RUN}",
    f"eyJ{RUN}.eyJ{RUN}.{RUN}",
    f"1234567890:AA{RUN}",
]

# @ is where the secret goes.
PLACES = r"""
deploy --password @ --verbose
deploy --password='@'
deploy --api-key "@"
deploy --client-secret=@
mysql -u root -p@ shop
docker exec db mysqldump -uroot -p'@' shop
ssh db.invalid "mysql -p@ -e 'select 1'"
ssh a.invalid "mysql -p@" && ssh b.invalid "mysql -p@"
mysql -h $(cat host) 2>&1 < dump.sql -p@
curl -s -u admin:@ https://api.invalid
curl -sSu 'admin:@' https://api.invalid
curl --user=admin:@ https://api.invalid
sshpass -p @ ssh -p 22 host.invalid
sshpass -p'@' ssh host.invalid
/usr/bin/sshpass -v -p @ ssh host.invalid
TOKEN=@ make deploy
export DB_PASSWORD="@"; run
export db_password=@
env PGPASSWORD=@ psql
docker run -e MYSQL_PWD=@ -e A=b image
DB_PASS=@ run
aws configure set aws_secret_access_key @
aws configure set profile.dev.aws_session_token @
npm config set //registry.invalid/:_authToken @
npm config set //registry.invalid/:_authToken=@
gh secret set API_TOKEN --body @
echo @ | docker login -u me --password-stdin
printf '%s' "@" | helm registry login --password-stdin r.invalid
docker login --password-stdin <<< @
docker login -u me -p @ r.invalid
echo @ | sudo -S true
redis-cli -h cache -a @ ping
openssl enc -aes256 -pass pass:@ -in a
zip -P @ out.zip a
htpasswd -bc users alice @
java -Ddb.password=@ -jar a.jar
helm install x --set auth.password=@
kubectl create secret generic x --from-literal=password=@
psql -c "ALTER USER a WITH PASSWORD '@'"
psql "host=db password=@ user=a"
sqlcmd "Server=a;Pwd=@;"
curl 'https://api.invalid/v1?a=1&api_key=@&b=2'
curl https://api.invalid/v1?token=@
curl -d 'user=a&client_secret=@' api.invalid
curl -d "password=@" api.invalid
curl -H 'Authorization: Bearer @' api.invalid
curl -H "authorization: Basic @" api.invalid
curl -H "Authorization: @" api.invalid
curl -H 'X-Api-Key: @' api.invalid
curl -H 'PRIVATE-TOKEN: @' api.invalid
curl -H 'Cookie: sid=@' api.invalid
curl -d '{"password": "@", "user": "a"}' api.invalid
curl -d "{\"access_token\":\"@\"}" api.invalid
{"token": "@"}
{'refresh_token': '@'}
  password: @
aws_secret_access_key = @
API_KEY = "@"
connect(password='@')
os.environ["API_TOKEN"] = "@"
+DATABASE_PASSWORD=@
machine api.invalid login me password @
""".strip().splitlines()

ORDINARY = r"""
needsApiKey: true
token = get_token()
echo $TOKEN "${API_KEY}"
max_tokens=100
TOKEN=$(cat token.txt) make
export API_KEY="$OTHER_KEY"
export API_KEY=${API_KEY:-}
API_KEY=
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" api.invalid
headers = {"Authorization": f"Bearer {token}"}
self.password = password
connect(user=user, password=password)
connect(user=user, password=settings.DB_PASSWORD, port=1)
        api_key=api_key,
def login(password: str, token: Token | None = None):
    password: SecretStr
    token: string;
  password: form.password,
API_KEY = os.environ["API_KEY"]
const apiKey = process.env.API_KEY;
token := lexer.Next()
if token == "name": pass
token = "name"
token = tokens[0]
password = input("Password: ") or getpass("Password: ")
PASSWORD_FIELD = "password"
{"password": "Password", "token_type": "bearer", "max_tokens": 100, "key": "value"}
TOKENIZERS_PARALLELISM=false SORT_KEY=name PASSWORD_FILE=/run/secrets/db run
GOOGLE_APPLICATION_CREDENTIALS=~/key.json run
docker login --password-stdin < file
docker build --secret id=npm,src=.npmrc .
mysql -p shop
mysql -h db -P 3306 -e "select 1 -p2"
mkdir -p a/b && ssh -p 22 host && docker run -p 80:80 -u 1000:1000 image
sshpass -f file ssh -p 22 host
git clone ssh://git@host.invalid:22/a.git http://host.invalid:8080/a@b
git checkout 9f3a7c1e5b8d2046af93c7e15b8d20469f3a7c1e
pip install scikit-learn task-runner-for-python3 disk-usage-analyzer
<div class="sk-toggleable-label-1">
git commit -m "Add the --token flag and fix password: reset flow"
    # --password suffers from the same problem
raise Error("can not set password for a file")
usage: sign --private-key KEY
print(f"password={password!r}")
print("lexer: token=EOF")
fetch(url, {credentials: "include"})
  id-token: write
if line.startswith("-----BEGIN RSA PRIVATE KEY-----"):
""".strip().splitlines()


def test_thirty_providers_or_more():
    assert len(PROVIDERS) >= 30


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_a_long_token_keeps_its_ends(token):
    for form in ("{}", "echo '{}' > a", "https://host.invalid/bot/{}?a", "a\\n{}", "a%20{} b"):
        assert redact(form.format(token)) == form.format(f"{token[:6]}...{token[-4:]}")


@pytest.mark.parametrize("line", PLACES)
def test_a_short_secret_is_hidden_and_nothing_else(line):
    assert redact(line.replace("@", PASSWORD)) == line.replace("@", "***")


@pytest.mark.parametrize("line", PLACES)
def test_a_long_secret_is_masked_once(line):
    once = redact(line.replace("@", RUN))
    assert RUN[6:-4] not in once
    assert redact(once) == once


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (f"API_TOKEN={RUN[:17]}", "API_TOKEN=***"),
        (f"API_TOKEN={RUN[:18]}", f"API_TOKEN={RUN[:6]}...{RUN[14:18]}"),
        (f"PASSWORD={RUN}", "PASSWORD=***"),
        (f"STRIPE_KEY={RUN[:14]}", "STRIPE_KEY=***"),
        ("PASSWORD='correct horse battery' run", "PASSWORD='***' run"),
        ("PASSWORD='$ecret!9' run --password '$uper'", "PASSWORD='***' run --password '***'"),
        ("PASSWORD=it\\'s\\ mine run", "PASSWORD=*** run"),
        ("PASSWORD='it'\"'\"'s' run", "PASSWORD='***' run"),
        ("PASSWORD='two\nlines' run", "PASSWORD='***' run"),
        ("run --password \\\n  swordfish", "run --password \\\n  ***"),
        ("API_KEY=${API_KEY:-abc123xyz} run", "API_KEY=${API_KEY:-***} run"),
        ('["run", "--password", "swordfish"]', '["run", "--password", "***"]'),
        (f"psql postgres://me:{RUN}@db.invalid/a", "psql postgres://me:***@db.invalid/a"),
        ("redis://:p@ss@cache.invalid:6379", "redis://:***@cache.invalid:6379"),
        ("postgres://me:ab/cd@db.invalid/a", "postgres://me:***@db.invalid/a"),
        (f"git clone https://{HEX}@host.invalid/a", f"git clone https://{HEX[:6]}...{HEX[-4:]}@host.invalid/a"),
        (f"curl -u {HEX}: api.invalid", "curl -u ***: api.invalid"),
        (f"https://hooks.slack.com/services/T0/B0/{RUN}", "https://hooks.slack.com/services/***"),
        (f"\x1b[31mTOKEN\x1b[m\x1b[K={PASSWORD}\x1b[0m", "\x1b[31mTOKEN\x1b[m\x1b[K=***\x1b[0m"),
        (f"\x1b[5;1H{GITHUB}", f"\x1b[5;1H{GITHUB[:6]}...{GITHUB[-4:]}"),
    ],
)
def test_what_is_shown(line, shown):
    assert redact(line) == shown


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_code_is_left_alone(line):
    assert redact(line) == line


@pytest.mark.parametrize("module", ["tokenize", "netrc", "ftplib", "getpass", "shlex", "secrets", "http/cookies"])
def test_library_code_about_tokens_and_passwords_is_left_alone(module):
    code = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text()
    assert redact(code) == code


@pytest.mark.parametrize("end", ["\n", "\r\n", "\\n", " ", "\n+", "\n    ", "\n  12\t", "\nkey.pem:3:"])
@pytest.mark.parametrize("kind", ["", "OPENSSH "])
def test_private_keys(kind, end):
    key, body = private_key(kind, end)
    shown = redact(f"before\n{key}\nafter")
    assert not any(line[1:] in shown for line in body)
    assert shown.startswith("before\n-----BEGIN") and shown.endswith("KEY-----\nafter")


def test_a_key_that_is_cut_short_does_not_swallow_what_follows():
    key, body = private_key()
    assert redact(key[: key.index(body[2])] + f"the next command\n{HEX}\n").endswith(f"***\nthe next command\n{HEX}\n")


def test_arguments_are_read_together():
    words = ["curl", "-u", "me:two words", "--token", PASSWORD, f"a?token={PASSWORD}", "-s"]
    assert redact_words(words) == ["curl", "-u", "***", "--token", "***", "a?token=***", "-s"]


def test_secret_names():
    secret = (
        "GITHUB_TOKEN PGPASSWORD MYSQL_PWD AWS_ACCESS_KEY_ID STRIPE_KEY DB_PASS SECRET_KEY_BASE apiKey TOKEN_2 GH_PAT"
    )
    plain = "PWD OLDPWD PATH SSH_AUTH_SOCK TOKENIZERS_PARALLELISM MAX_TOKENS PASSWORD_FILE SSH_ASKPASS XAUTHORITY key"
    assert [name for name in f"{secret} {plain}".split() if is_secret_name(name)] == secret.split()


@pytest.mark.parametrize(
    "unit",
    ["a", "sk-", "eyJ-", "token=", "token='", 'token="', "token: ", "://a:", "://a:b", "curl ", 'curl \\"', "echo a|",
     "mysql -p", "password ", "authorization:", "\\", "\x1b[1m", "1:AA", "--token ", "set ", "htpasswd -b ",
     "BEGIN PRIVATE KEY-----", "chpasswd |", "token=${", "echo ' chpasswd|"],
)  # fmt: skip
def test_repetition_does_not_hang(unit):
    """Quadratic time would take far longer than the suite's time limit."""
    text = unit * (200_000 // len(unit)) + f"\n\n\n@ {GITHUB}"
    assert GITHUB not in redact(text)


def test_a_stream_gives_the_same_bytes_wherever_it_is_cut():
    rng = random.Random(7)
    lines = (
        [line.replace("@", RUN) for line in PLACES]
        + ORDINARY[:-1]
        + TOKENS
        + [private_key()[0], "caf\xe9 \udcff\x00"] * 3
    )
    for _ in range(30):
        text = rng.choice(["\n", "\r\n"]).join(rng.sample(lines, 30))
        data, masker, out = text.encode(errors="surrogateescape"), Filter(), b""
        while data:
            size = rng.choice([1, 3, 20, 500])
            out, data = out + masker.feed(data[:size]), data[size:]
        assert out + masker.flush() == redact(text).encode(errors="surrogateescape")


def test_a_prompt_can_be_flushed_and_what_follows_is_still_masked():
    masker = Filter()
    assert masker.feed(b"ok\nexport TOKEN=") == b"ok\n"
    assert masker.pending
    assert masker.flush() == b"export TOKEN="
    assert masker.feed(PASSWORD.encode() + b" && go\n") == b"*** && go\n"


def test_the_command_filters_a_stream():
    noise = random.Random(3).randbytes(200_000)
    secret = json.dumps({"password": PASSWORD}).encode()
    assert shellguard("redact", input=noise + b"\n" + secret, text=False).stdout == noise + b'\n{"password": "***"}'
