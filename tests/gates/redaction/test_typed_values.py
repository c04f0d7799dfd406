import phonenumbers
import pytest
from phonenumbers import PhoneNumberType

from gates.redaction.settings import RedactSettings
from tests.gates.redaction.marked import PEOPLE, check, default_detector, lines

EMAILS = """
    «amy@np.edu.sg», «amy@self.com», «amy@torch.ai» and «amy@3x.com»
    mail «jo@example.com».
    («Jo.O'Neil+tag@mail.example.co.uk»), '«amy@corp.internal»'
    _«amy@example.com»_ *«bo@example.com»* ~«cy@example.com»~ `«di@example.com»`
    <mailto:«amy@example.com»|«amy@example.com»>
    請寄到«amy@example.com.tw»謝謝
    «ａｍｙ＠ｅｘａｍｐｌｅ．ｃｏｍ»
    «amy\u200b@exam\u00adple.com»
    «josé@münchen.de» and «иван@пример.рф»
    https://example.com/reset?user=«amy%40example.com»&next=1
    https://example.com/users/«amy@example.com»/profile
    ?q=mail%20«amy%2540example.com»
    {"to": "«amy\\u0040example.com»", "body": "hi\\n«bo@example.com»"}
    «amy&#64;example.com»
    Amy,«amy@example.com»;«bo@example.com»⇥«cy@example.com»
    invoice for «amy@example.com».pdf
    «amy [at] example [dot] com» or «bo(at)example.com»
    write to «amy at example dot com»
    «amy\\_lee@example.com»:/ oh
    «amy\\.lee\\+news@my\\-mail\\.example\\.com» wrote\\.
    well...«amy@example.com»
    «"amy lee"@example.com»
    «12345678@qq.com»: please reply
    «amy@example.com»-«bo@example.com»
    \x1b[31m«amy@example.com»\x1b[0m
"""
PHONES = """
    Tel. «030 / 901 820 12», mobil «+49 171 / 234 56 78»
    «+49 (0) 89 / 12 34 56 - 78» oder «0049 30/901820»
    «+1 415 555 0134» / «+1 415 555 0135»
    «415-555-0121», «(415) 555-0122», «415.555.0123», «(415)555-0124», «1-800-555-0199»
    it's «415 555 0121» I think
    «415-555-0121» «415-555-0122»
    «555-123-4567»
    «+1 415 555 0121» and «+14155550121» and «+1 (415) 555-0121»
    «+44 (0)20 7946 0958», «+33 6 12 34 56 78», «+49 30 901820», «+86 138 0013 8000», «+55 11 91234-5678»
    «(+886) 912-345-678» / «+886-2-2345-6789» / «+886912345678»
    «0044 20 7946 0958»
    «020 7946 0958» or «07911 123456»
    «0912-345-678»、«0912345678»、«(02) 2345-6789»、«02-23456789»
    我的手機是«0912345678»請回電
    請打«０９１２－３４５－６７８»
    手机号«13800138000»
    «06 12 34 56 78» et «01.42.68.53.00»
    «090-1234-5678»に
    «98765 43210»
    call me on «555-0121»
    Phone: «467 3395»⏎Fax: «4673396»
    Phone:⏎«21 284 698 2548»
    you can reach Amy at «4155550121» after 5
    ring me on my work «555 0121»
    my number is «4155550121»
    text «4155550121» or «415 555 0122»
    «415-555-0121 x204» or «415-555-0121x205» or «415-555-0121 ext. 9»
    «9472 7916» (mobile)
    <tel:«+14155550121»|«415-555-0121»>
    tel«0912345678»
    «0912 345 678» «0922 333 444»
    «030/1234567» or «415/555-0121»
    «415\u2011555\u20110121» _«415\u00a0555\u00a00121»_
    «٤١٥-٥٥٥-٠١٢١»
    2026-01-05 «415-555-0121» 10:30
    room 12 «415-555-0121» 5pm
    call «+1 415 555 0121» 24 hours a day
    {"phoneNumber": "«4155550121»", "id": 4155550122}
    ?phone=«%2B14155550121»&x=1
    Amy («415-555-0121»)
    voicemail_«415-555-0121».ogg
    id,name,phone⏎4155550120,Amy,«4155550121»⏎4155550123,"Lee, Bo","«4155550122»"
    | who | Work Phone |⏎|---|---|⏎| Amy | «4673395» |
    姓名⇥電話⏎小明⇥«23456789»
    name,Phone (mobile),work-phone⏎Amy,«4155550121»,«4155550122»
    phone⏎«4155550121»⏎«4155550122»⏎«4155550123»⏎total⏎4155550124
    name,kind,phone⏎Amy,mobile,⏎Bo,mobile,«4155550122»⏎⏎fax,id⏎«4155550123»,4155550124
"""
CARDS = """
    «4111 1111 1111 1111», «4111-1111-1111-1111», «4111111111111111», «4111.1111.1111.1111»
    «5555 5555 5555 4444» «2223 0031 2200 3222»
    «3782 822463 10005» and «378282246310005» and «3056 930902 5904»
    «6011111111111117» «3530111333300000» «6200000000000005» «6205500000000000004» «4222222222222»
    «4111 1111 1111 1111» 12/27 123
    «4111111111111111» 1227 123
    qty 2 «4111 1111 1111 1111»
    卡號«4111111111111111»到期
    «４１１１　１１１１　１１１１　１１１１»
    «4111\u200b1111\u200b1111\u200b1111»
    _«4111111111111111»_
    «4111 - 1111 - 1111 - 1111»
    «4111  1111  1111  1111»
    «4111 1111⏎1111 1111»
    scan_«4111_1111_1111_1111».png
    7,«4111111111111111»,12.50
    pay?n=«4111%201111%201111%201111»
    my card is «060426070011»
    «4111 1111 1111 1111»²
    «4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1»
    «4111111111111111».pdf
    «4111111111111111»-1227
    cc«4111111111111111»
"""
IBANS = """
    «DE89370400440532013000» and «DE89 3704 0044 0532 0130 00» 2 days from now
    «gb82 west 1234 5698 7654 32» then
    «FR14-2004-1010-0505-0001-3M02-606».
    帳號«NL91ABNA0417164300»謝謝
    «BE68 5390 0754 7034» «NO9386011117947»
    «PT50 0002 0123 1234 5678 9015 4» «QA58DOHB00001234567890ABCDEFG» «MU17BOMM0101101030300200000MUR»
    «PS92PALS000000000400123456702» «SV62CENR00000000000000700025»
    IBAN«DE89370400440532013000»
    at 12 «DE89 3704 0044⏎0532 0130 00»
"""
SSNS = """
    «536-22-8726», «536 22 8726», «536.22.8726»
    SSN «536228726»
    my social security number is «123-45-6789»
    {"ssn":"«536228726»"}
    號碼是«536–22–8726»喔
    name;SSN⏎Amy Lee;«536228726»⏎Bo Chen of the long surname;«536228727»
    name,ssn,salary (USD)⏎Amy,«536228726»,5⏎Bo,«536228727»,6
    name,ssn,⏎Amy,«536228726»,⏎Bo,«536228727»,
    ⇥name⇥ssn⏎0⇥Amy⇥«536228726»
    name,address,ssn⏎Amy,"1 High St⏎Leeds",«536228726»⏎Bo,5" Row,«536228727»⏎Cy,6",«536228728»
"""
TAIWAN_IDS = """
    «A123456789» «f131104093»
    身分證字號«A123456788»請查收
    «Ａ１２３４５６７８９»
    resident «A800000014»
"""
ORDINARY = """
    upgrade to 3.11.4, 10.0.19045.3803, 120.0.6099.109 or 5.15.0-1051-azure
    2026-12-25T09:30:00.123456Z 2026-12-25 09:30:00,123 +0800 25/12/2026 12.25.2026 20261225093000
    ts=1712345678 1712345678901 1712345678.000100 1712345678901234
    <@U024BE7LH> in <#C0123456789> <@80351110224678912> <@&412345678901234569> 1234567890123456785
    https://discord.com/channels/613425648685547541/697138785317814292/1187654321098765432
    550e8400-e29b-41d4-a716-446655440000 00000000-0000-4000-8000-501800000009
    commit 4111111111111111abcdef0123456789abcdef01
    sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    192.168.100.200:8080 10.0.0.0/8 fe80::1 00:1a:2b:3c:4d:5e 08-00-27-12-34-56 203.155.120.101
    git@github.com:team/repo.git ssh://git@example.com/repo deploy@build.example.com:/srv/app
    ssh -p 2222 root@db.example.com
    @pytest.mark.parametrize @app.route("/") x = a@self.weight
    npm i react@18.2.0 @types/node@20.1.0-beta.rc actions/checkout@v4 logo@2x.png getty@tty1.service
    root@ubuntu:~# amy@laptop:~/src$ @amy @here
    order 4155550121 and invoice #415-555-0121 and ticket INC-0912345678
    tracking number 9400 1000 0000 0000 0000 00
    4111 1111 1111 1112 and 1234 5678 9012 3456 and 0000 0000 0000 0000
    DE89 3704 0044 0532 0130 01 and A123456788 and 000-12-3456
    ISBN 978-0-306-40615-7 and CVE-2024-1234567
    pi is 3.141592653589793, or 0.4111111111111111; we are at +37.774929, -122.419416
    $1,234,567.89 and 1 000 000 and 12.345.678 and 2147483647 and 4294967296
    Mem: 8167848 7923456 244392 0 123456 4567890
    ports 8000 8080 8443 9000, years 2019-2024, 1920x1080
    call the API 1000000 times
    the call failed with error 80070005
    the phone costs 1 200 000
    call me on 2026-12-25 at 10:30
    the phone runs 14.2.1234567
    message id 4155550121
    +1 to that, +100500 even; @@ -1234,7 +1234,8 @@
    Dec 25 09:30:01 host sshd[1234567]: Failed password for root from 10.1.2.3 port 52344 ssh2
    [12345.678901] usb 1-1.2: new device
    [EMAIL_ADDRESS_1], call [PHONE_NUMBER_12], card [CREDIT_CARD_1]
    look at example.com, the dot com boom
    會議在2026年12月25日，訂單編號0912345678
    id,count⏎4155550121,4155550122
"""


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        (kind, case)
        for kind, block in {
            "EMAIL_ADDRESS": EMAILS,
            "PHONE_NUMBER": PHONES,
            "CREDIT_CARD": CARDS,
            "IBAN_CODE": IBANS,
            "US_SSN": SSNS,
            "TW_NATIONAL_ID": TAIWAN_IDS,
        }.items()
        for case in lines(block)
    ],
)
def test_a_value_is_found_exactly(kind, case):
    check(case, kind, besides=PEOPLE)


@pytest.mark.parametrize("text", lines(ORDINARY))
def test_code_and_ordinary_chat_are_untouched(text):
    check(text)


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        ("jo@example.com", ["Jo@Example.com", "ｊｏ@example.com", "jo%40example.com", "jo [at] example [dot] com"]),
        ("+14155550121", ["415-555-0121", "(415) 555 0121", "+1 415 555 0121", "call 4155550121", "1.415.555.0121"]),
        ("+886912345678", ["0912345678", "0912-345-678", "+886 912 345 678"]),
        ("+442079460958", ["020 7946 0958", "+44 (0)20 7946 0958", "0044 20 7946 0958"]),
        ("4111111111111111", ["4111 1111 1111 1111", "4111-1111-1111-1111"]),
        ("DE89370400440532013000", ["de89 3704 0044 0532 0130 00"]),
    ],
)
def test_spellings_of_one_value_agree(value, spellings):
    assert [finding.value for text in spellings for finding in default_detector().find(text)] == [value] * len(
        spellings
    )


@pytest.mark.parametrize("kind", [PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE])
def test_every_countrys_example_number_is_found(kind):
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        if number := phonenumbers.example_number_for_type(region, kind):
            e164, international, national = (phonenumbers.format_number(number, form) for form in range(3))
            if len(e164) > 7:
                check(f"try «{e164}» or else «{international}».", "PHONE_NUMBER")
            if sum(map(str.isdigit, national)) > 6:
                check(f"Phone: «{national}»", "PHONE_NUMBER")
            if region in RedactSettings().phone_regions:
                check(f"try «{national}».", "PHONE_NUMBER")
