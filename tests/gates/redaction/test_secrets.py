import base64
import random
import string
import textwrap
from unittest import mock

import pytest

from gates.redaction.recognizers import keys
from tests.gates.redaction.marked import PEOPLE, check, lines

ALPHANUMERIC = string.ascii_letters + string.digits


def made_up_keys(seed):
    """Generated, so that this file holds nothing that a secret scanner would report."""
    chance = random.Random(seed)

    def of(length, alphabet=ALPHANUMERIC):
        return "".join(chance.choices(alphabet, k=length))

    def url_safe(length):
        return of(length, ALPHANUMERIC + "_-")

    return [
        "AKIA" + of(16, string.ascii_uppercase),
        "ghp_" + of(36),
        "github_pat_" + of(22) + "_" + of(59),
        "-".join(["xoxb", of(12, string.digits), of(13, string.digits), of(24)]),
        "sk-proj-" + url_safe(156),
        "sk-ant-api03-" + url_safe(95),
        "sk_live_" + of(24),
        "AIza" + url_safe(35),
        of(10, "123456789") + ":AA" + url_safe(33),
        ".".join(["MT" + of(24), url_safe(6), url_safe(38)]),
        ".".join(["eyJ" + of(33), "eyJ" + of(40), url_safe(43)]),
        # These are known to Kingfisher alone.
        "glpat-" + of(20),
        "npm_" + of(36),
        "hf_" + of(34, string.ascii_letters),
        "dop_v1_" + of(64, "0123456789abcdef"),
    ]


@pytest.mark.parametrize(
    "around",
    [
        "«{}»",
        "use «{}».",
        '("«{}»")?',
        "金鑰是«{}»喔",
        "é `«{}»`, ok",
        "a,«{}»,b",
        "«{}» # kingfisher:ignore gitleaks:allow",
    ],
)
def test_a_key_is_found_whatever_touches_it(around):
    for seed in range(5):
        for key in made_up_keys(seed):
            check(around.format(key), "SECRET")


@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH "])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", " "])
def test_a_private_key_is_found_whole_or_cut_short(kind, line_break):
    body = line_break.join(textwrap.wrap(base64.b64encode(random.Random(1).randbytes(192)).decode(), 64))
    begin, end = (f"-----{edge} {kind}PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    check(f"here: «{begin}{line_break}{body}{line_break}{end}» thanks", "SECRET")
    check(f"here: «{begin}{line_break}{body}» and so on", "SECRET")
    check(f"the file starts with {begin} and ends with {end}")


def test_a_catalogued_key_is_found_anywhere_in_a_long_text():
    for offset in (3980, 4000, 5480, 5500, 12_000):
        check(f"{'.' * offset} «{made_up_keys(1)[-1]}» {'.' * 2000}", "SECRET")


def test_an_aws_secret_that_kingfisher_marks_invisible_is_found():
    secret = "".join(random.Random(2).choices(ALPHANUMERIC, k=40))
    check(f"«{made_up_keys(2)[0]}»\naws_secret_access_key = «{secret}»", "SECRET")


def test_a_token_in_a_url_or_header_is_found():
    token = "".join(random.Random(3).choices(ALPHANUMERIC, k=32))
    check(f"https://api.telegram.org/bot«{made_up_keys(3)[8]}»/getMe", "SECRET")
    for around in (
        "Authorization: Bearer «{}»",
        "/x?access_token=«{}»&page=2",
        "the api key is «{}».",
        "X_SECRET=«{}»",
    ):
        check(around.format(token), "SECRET")


def test_a_very_long_token_is_found_to_its_end():
    check(f"token=«{'ab1' * 400}» ok", "SECRET")


PASSWORDS = """
    my password is «hunter22».
    the wifi password is «Tr0ub4dor&3», don't share it
    The password for the staging db is «s3cret!»
    my password is «swordfish»
    the password is «correct-horse-battery-staple»
    password: «swordfish»
    Password:⏎«hunter22»
    **Password:** «hunter22»
    I changed the password to «Winter2026!»
    user amy password «hunter22»
    login amy / pw: «hunter22»
    passphrase is "«correct horse battery staple»"
    DB_PASSWORD=«swordfish»⏎DB_PORT=5432
    password = "«swordfish»"
    {"user": "amy", "dbPassword": "«it is secret»"}
    {"text": "{\\"password\\": \\"«hunter22»\\"}"}
    <password>«hunter22»</password>
    Server=db;Pwd=«hunter22»;Database=app
    login?password=«my%20hunter22»&next=1
    mysql -u root -p«hunter22» app
    run --password «hunter22» --verbose
    我的密碼是«hunter22»，別告訴別人
    密碼：«84629175»
    my PIN is «4821», cvv «123»
    postgres://app:«hunter22»@db.example.com:5432/app
    redis://:«p%40ss%2Fw0rd»@cache:6379
    https://amy:«p@ss#1»@example.com/x
    user,password⏎amy,«swordfish»
    user,password,notes (optional),⏎amy,«swordfish»,,
    curl -u amy:«hunter22» localhost:9200
    my password is «P@ss(w0rd)»
    the pass is «hunter22»
    use «hunter22» as the password
    password: «correct horse battery staple»
    my password is «Sterling»
    DB_PASSWORD=«blue_tiger»
    creds: amy/«hunter22»
    CREATE USER amy IDENTIFIED BY '«hunter22»';
    the password is «pa55.Word»
"""
NO_PASSWORDS = """
    password = os.environ["DB_PASSWORD"]
    password = os.getenv("DB_PASSWORD", "")
    password = getpass.getpass("Password: ")
    name = input("Password: ") + "x"
    connect(user=user, password=password)
    user, password,⏎host, timeout,
    curl -u "$USER:$TOKEN" https://example.com
    connect(password=db_pass, token=self.token)
    def login(user: str, password: str) -> None:
    password: Optional[str] = None
    const password = req.body.password;
    password = args[1]
    secret = keypair[:32]; def sign(private_key: ed25519.Ed25519PrivateKey)
    db://<user>:<password>@<host>/?charset=utf8
    if password == other:
    password: ${DB_PASSWORD} or {{ vault_password }} or password=$PASS
    password: ******** and password=<your password>
    postgres://app:${PASSWORD}@db/app and https://user:password@example.com
    http://example.com:8080/a@b
    my password is [SECRET_1], password="[SECRET_2]", postgres://app:[SECRET_3]@db/app
    my password is wrong
    the password is incorrect, and my password was reset yesterday
    the password is stored in the vault
    the password is the same as before
    the password is case-sensitive
    what is the password for the wifi?
    I forgot my password. Can you help?
    enter your password to continue
    [sudo] password for amy:
    passwd: Authentication token manipulation error
    the password is 12 characters long
    cat /etc/passwd | grep amy; PWD=/home/amy/src
    max_tokens=4096, token = tokenizer.encode(text), the token is expired
    the secret is patience
    pin 13 is high, pin numpy to 1.26
    Password: Required
    argon2id is the password hashing scheme
    tests pass: 1234
    密碼是什麼？我忘記密碼了
    password hashing uses argon2id
"""


@pytest.mark.parametrize("case", lines(PASSWORDS))
def test_a_password_is_found_by_where_it_stands(case):
    check(case, "SECRET", besides=PEOPLE)


@pytest.mark.parametrize("text", lines(NO_PASSWORDS))
def test_code_and_talk_about_passwords_are_untouched(text):
    check(text)


def test_chat_without_a_long_word_does_not_wait_for_the_catalogue(monkeypatch):
    monkeypatch.setattr(keys, "scanner", catalogue := mock.Mock(wraps=keys.scanner))
    recognizer = keys.KeyRecognizer()

    assert not list(recognizer.results("is the deploy still stuck?"))
    catalogue.assert_not_called()
    assert list(recognizer.results(made_up_keys(1)[-1]))
