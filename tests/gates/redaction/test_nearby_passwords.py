"""Passwords in other languages and in free phrasing."""

import pytest

from tests.gates.redaction.marked import check, lines

SENTENCES = """
    Das Kennwort lautet {}
    Mein Passwort für das Gäste-WLAN lautet jetzt: {}.
    Ich habe das Adminkennwort gestern auf {} geändert
    {} ist das neue Kennwort.
    Le mot de passe du serveur, c'est {}
    La contraseña nueva será {}, gracias
    La clave es {}
    A senha é {}
    La password è {}
    Het wachtwoord luidt {}
    Lösenordet är {}
    Adgangskoden er {}
    Salasana on {}
    Moje hasło to {}
    Heslo je {}
    Şifrem {} oldu
    Пароль от почты - {}
    Mật khẩu là {}
    Kata sandi saya adalah {}
    รหัสผ่านคือ{}
    كلمة المرور هي {}
    パスワードを{}に変更しました
    비밀번호가 {}입니다
    我把密碼換成了{}喔
    the password, in case you need it, would be {}
    log in with the password I made up, {}, and change it
"""
OTHERS = """
    Das Kennwort lautet «sonnenblume».
    Lösenordet är «84629175»
    A senha é «hunter22»
    «hunter22» ist mein Passwort
    Wie lautet das Kennwort?⏎«Xk7#pQ29z»
    use «Xk7#pQ29z» wherever it wants a password
"""
TALK = """
    Das Kennwort ist abgelaufen.
    Das Passwort ist falsch
    Wie lautet das Kennwort?
    Le mot de passe est incorrect.
    La clave es la paciencia
    la clave es 2026
    Ich habe mein Kennwort für Office365 vergessen
    reset the password for Server2019 please
    the password reset fails on Windows11, see INC-20413 and team/app#1234
    the password page is at https://example.com/a1B2c3D4?x=1 or in Login2FA.tsx
    passwords are hashed with PBKDF2-HMAC-SHA256
    KeePass2 is the password manager here
    password reset on 2026-12-25 at 10:30
    my password is [SECRET_1], and the host is Xk7pQ29zz
"""


@pytest.mark.parametrize(
    "password", ["Xk7#pQ29z", "Sommer2026!", "aB3dE5gH9", "Shadow#42", "Winter@2026", "#Tr0ub4dor"]
)
@pytest.mark.parametrize("sentence", lines(SENTENCES))
def test_a_password_is_found_in_any_language_and_word_order(sentence, password):
    check(sentence.format(f"«{password}»"), "SECRET")


@pytest.mark.parametrize("case", lines(OTHERS))
def test_a_simple_password_needs_plainer_words_and_a_random_one_fewer(case):
    check(case, "SECRET")


@pytest.mark.parametrize("text", lines(TALK))
def test_talk_about_passwords_is_untouched(text):
    check(text)
